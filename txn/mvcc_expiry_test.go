package txn

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

func expiryOf(steps ...step) func(*DB) error {
	return func(db *DB) error {
		return db.Update(ctx, TxOptions{Expires: true}, func(tx *Tx) error { return run(tx, steps...) })
	}
}

// Writers race with expiries, merges and each other. One loses only to a writer that has changed the same row.
func TestNoWriterLosesToAnExpiry(t *testing.T) {
	type writer struct {
		*Tx
		base, rows map[int]stampedRow
	}
	revived, lost := 0, 0
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		db := open(t, "db", Options{fs: vfs.NewMem(), groupRows: 64})
		must(t, exec(db, create(pairs("t", false))))
		committed, replaced, stamp, end := map[int]stampedRow{}, map[int]bool{}, 0, 0
		values := func(rows map[int]stampedRow) (all []row) {
			for _, id := range slices.Sorted(maps.Keys(rows)) {
				all = append(all, rows[id].values)
			}
			return all
		}
		var writers []*writer
		for range 300 {
			first := end - r.IntN(300)
			last := first + []int{0, 5, 100}[r.IntN(3)]
			inRange := func(id int, _ stampedRow) bool { return first <= id && id <= last }
			switch n := r.IntN(20); {
			case n < 2:
				added := series(end, end+[]int{3, 64, 130}[r.IntN(3)])
				must(t, exec(db, insert("t", added...)))
				for _, values := range added {
					stamp++
					committed[end], end = stampedRow{values, stamp}, end+1
				}
			case n < 5:
				must(t, expiryOf(remove("t", first, last))(db))
				maps.DeleteFunc(committed, inRange)
			case n < 7:
				must(t, db.Checkpoint(ctx))
			case n < 10 && len(writers) < 4 || len(writers) == 0:
				writers = append(writers, &writer{begin(t, db, TxOptions{}), maps.Clone(committed), maps.Clone(committed)})
			case n < 12:
				w := writers[r.IntN(len(writers))]
				must(t, run(w.Tx, remove("t", first, last)))
				maps.DeleteFunc(w.rows, inRange)
			case n < 17:
				w := writers[r.IntN(len(writers))]
				must(t, run(w.Tx, negate("t", first, last)))
				for id, old := range w.rows {
					if inRange(id, old) {
						stamp++
						w.rows[id] = stampedRow{row{old.values[0], num(int(-old.values[1].Int())), text(old.values[2].Text() + "!")}, stamp}
					}
				}
			default:
				i := r.IntN(len(writers))
				w, changed, loses := writers[i], []int(nil), false
				writers = slices.Delete(writers, i, i+1)
				for id, old := range w.base {
					if w.rows[id].stamp != old.stamp {
						changed, loses = append(changed, id), loses || replaced[old.stamp]
					}
				}
				err := w.Commit(ctx)
				if _, conflict := errors.AsType[*ConflictError](err); conflict != loses || err != nil && !conflict {
					t.Fatalf("seed %d: Commit returns %v, and should lose: %v", seed, err, loses)
				}
				if loses {
					lost++
					continue
				}
				for _, id := range changed {
					if _, live := committed[id]; !live {
						revived++
					}
					replaced[w.base[id].stamp] = true
					if committed[id] = w.rows[id]; w.rows[id].values == nil {
						delete(committed, id)
					}
				}
				reader := begin(t, db, TxOptions{ReadOnly: true})
				rows, err := scanRows(reader, "t")
				reader.Rollback()
				slices.SortFunc(rows, func(a, b row) int { return column.Compare(a[0], b[0]) })
				if must(t, err); format(rows) != format(values(committed)) {
					t.Fatalf("seed %d: the table differs from its model", seed)
				}
			}
		}
		for _, w := range writers {
			w.Rollback()
		}
		must(t, exec(db, apply(catalog.Drop{Object: catalog.ObjectTable, Name: "t"})))
		must(t, db.Vacuum(ctx))
		if marks := db.main.moves.expired; len(marks) > 0 {
			t.Errorf("seed %d: the marks of %d parts outlast them", seed, len(marks))
		}
	}
	if revived == 0 || lost == 0 {
		t.Errorf("%d expired rows were written, and %d writers lost", revived, lost)
	}
}

func TestExpiryThatAddsRowsYields(t *testing.T) {
	db := open(t, "db", Options{fs: vfs.NewMem()})
	must(t, exec(db, create(pairs("t", true)), create(pairs("totals", false)), insert("t", series(0, 10)...)))
	writer := begin(t, db, TxOptions{})
	must(t, run(writer, negate("t", 3, 3)))
	expire := expiryOf(remove("t", 0, 5), insert("totals", pair(0, 6)))
	if err := expire(db); !errors.Is(err, ErrExpiryYields) {
		t.Fatalf("the expiry returns %v", err)
	}
	must(t, writer.Commit(ctx))
	must(t, expire(db))
	wantRows(t, db, "t", series(6, 10)...)
}

func TestExpiryLosesToAChangedDefinition(t *testing.T) {
	db := open(t, "db", Options{fs: vfs.NewMem()})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 10)...)))
	expiry := begin(t, db, TxOptions{Expires: true})
	must(t, run(expiry, remove("t", 0, 5)))
	longer := pairs("t", true)
	longer.Columns[0].NotNull, longer.TTL.Text = true, "v + INTERVAL 2 YEAR"
	must(t, exec(db, apply(catalog.AmendTable{Def: longer})))
	if _, lost := errors.AsType[*ConflictError](expiry.Commit(ctx)); !lost {
		t.Error("an expiry has committed under a TTL that it did not see")
	}
}
