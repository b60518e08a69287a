package txn

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

const sessionBytes = 96 + 8 // as a dictionary counts one

func session(n int) column.Value {
	var s string
	for i := range 6 {
		s += fmt.Sprintf("%016x", mix(uint64(6*n+i)))
	}
	return text(s)
}

// visits returns pairs whose notes repeat four times and then never again, but for some NULLs.
func visits(first, end int) (rows []row) {
	for id := first; id < end; id++ {
		note := column.NullOf(column.Varchar)
		if id%41 != 0 {
			note = session(id / 4)
		}
		rows = append(rows, row{num(id), num(id), note})
	}
	return rows
}

// createVisits makes table a with a dictionary of its own, and b and c with a shared one.
func createVisits() []step {
	steps := []step{apply(catalog.CreateDictionary{Name: "notes"}), create(pairs("a", true))}
	for _, name := range []string{"b", "c"} {
		def := pairs(name, true)
		def.Columns[2].Dictionary = "notes"
		steps = append(steps, create(def))
	}
	return steps
}

// storedEntries returns the length of each generation that has records.
func storedEntries(t *testing.T, db *DB) (lengths []int) {
	must(t, db.store.Each(store.Prefix([]byte{lengthRecord}), func(_, value []byte) error {
		lengths = append(lengths, int(newParser(value).Uint()))
		return nil
	}))
	return lengths
}

func dictionaryOf(db *DB, table string) *dictionary {
	visible := db.main.visible.Load()
	return visible.tables.get(visible.names.get(table).table).schema.columns[2].dictionary
}

// shedEagerly lets the smallest dictionary be renewed.
func shedEagerly(l *limits) { l.leastDeadBytes = 1 }

// starve also leaves no room for a dictionary or a segment, so that all reads go by page or by block.
func starve(l *limits) { l.leastDeadBytes, l.allDictionaryBytes, l.cacheBytes = 1, 1, 1 }

// hasRenewed reports whether a row group has codes of a generation that is not its dictionary's first.
func hasRenewed(db *DB) bool {
	for _, use := range db.main.visible.Load().dictionaries() {
		for _, g := range use.codedSegments {
			if g.id != g.of.id {
				return true
			}
		}
	}
	return false
}

func TestDictionariesShedDeadEntriesUnattended(t *testing.T) {
	const kept, step, rounds = 2000, 500, 24
	options := Options{fs: vfs.NewMem(), groupRows: 1024}
	db := open(t, "db", options)
	must(t, exec(db, createVisits()...))
	var idle *Tx
	for round := range rounds {
		end := (round + 1) * step
		rows := visits(end-step, end)
		for _, name := range []string{"a", "b", "c"} {
			// Unlike exec, this is not run again after a conflict.
			tx := begin(t, db, TxOptions{Serializable: true})
			must(t, run(tx, insert(name, rows...), remove(name, -1, end-kept-1)))
			must(t, tx.Commit(ctx))
		}
		if round == 3 {
			idle = begin(t, db, TxOptions{ReadOnly: true})
		}
	}
	live := visits(rounds*step-kept, rounds*step)
	eventually(t, "only the current generations and those of the idle reader are stored, and they are mostly live", func() bool {
		lengths := storedEntries(t, db)
		return len(lengths) <= 4 && dictionaryOf(db, "a").current().Len() <= 3*kept/4 && dictionaryOf(db, "b").current().Len() <= 3*kept/4
	})
	wantSeen(t, idle, "a", visits(0, kept))
	wantSeen(t, idle, "c", visits(0, kept))
	idle.Rollback()
	eventually(t, "the old generations are erased", func() bool { return len(storedEntries(t, db)) == 2 })
	must(t, db.Close())

	db = open(t, "db", options)
	for _, name := range []string{"a", "b", "c"} {
		wantRows(t, db, name, live...)
	}
	if stored := dictionaryOf(db, "b").current().Stored(); stored < kept/4 {
		t.Errorf("the shared dictionary has only %d entries", stored)
	}
}

func TestRenewalFailsNoLoadAndNoChangeOfDefinition(t *testing.T) {
	options := Options{fs: vfs.NewMem(), groupRows: 1024}
	db := open(t, "db", options)
	must(t, exec(db, append(createVisits(), insert("a", visits(0, 400)...), insert("b", visits(0, 400)...))...))
	early, late, altering := begin(t, db, TxOptions{}), begin(t, db, TxOptions{}), begin(t, db, TxOptions{})
	must(t, run(early, insert("a", visits(400, 800)...), insert("c", visits(400, 800)...)))
	must(t, run(altering, apply(catalog.RenameTable{Table: "b", To: "d"})))
	must(t, exec(db, remove("a", 0, 299), remove("b", 0, 299)))
	must(t, db.Vacuum(ctx))
	must(t, run(late, insert("a", visits(800, 1200)...), insert("c", visits(800, 1200)...)))
	must(t, errors.Join(early.Commit(ctx), late.Commit(ctx), altering.Commit(ctx)))
	wantRows(t, db, "a", visits(300, 1200)...)
	eventually(t, "the late row groups are drained", func() bool { return slices.Equal(storedEntries(t, db), []int{225, 225}) })
	must(t, db.Close())
	db = open(t, "db", options)
	wantRows(t, db, "c", visits(400, 1200)...)
	wantRows(t, db, "d", visits(300, 400)...)
}

func TestOldGenerationsOutlastReopening(t *testing.T) {
	options := Options{fs: vfs.NewMem(), groupRows: 1024, noMerges: true}
	db := open(t, "db", options)
	must(t, exec(db, create(pairs("a", true)), insert("a", visits(0, 400)...)))
	dictionaryOf(db, "a").renew()
	must(t, exec(db, insert("a", visits(400, 1200)...)))
	must(t, db.Close())

	options.noMerges = false
	db = open(t, "db", options)
	wantRows(t, db, "a", visits(0, 1200)...)
	if lengths := storedEntries(t, db); !slices.Equal(lengths, []int{100, 200}) {
		t.Errorf("the generations have %v entries", lengths)
	}
	must(t, db.Checkpoint(ctx))
	if lengths := storedEntries(t, db); !slices.Equal(lengths, []int{300}) {
		t.Errorf("after the drain the generations have %v entries", lengths)
	}
	wantRows(t, db, "a", visits(0, 1200)...)
}

func TestGenerationsInCopies(t *testing.T) {
	disk := vfs.NewMem()
	db := open(t, "db", Options{fs: disk, groupRows: 256, noMerges: true})
	must(t, exec(db, append(createVisits(), insert("a", visits(0, 512)...), insert("b", visits(0, 256)...))...))
	first := dictionaryOf(db, "a").current()
	dictionaryOf(db, "a").renew()
	dictionaryOf(db, "b").renew()
	// One revision shares its codes with the row group before it, and one has those of the new generation.
	rows := visits(0, 768)
	must(t, exec(db, update("a", 0, 255, []int{1}, slices.Clone), insert("a", rows[512:]...), insert("c", rows[:256]...)))
	must(t, exec(db, update("a", 256, 511, []int{2}, slices.Clone)))
	must(t, db.Backup(ctx, "backup"))
	must(t, db.Close())
	report, err := Salvage(ctx, "db", "salvaged", Options{fs: disk, groupRows: 256, noMerges: true})
	if must(t, err); len(report.Lost) > 0 {
		t.Errorf("salvage loses %q", report.Lost)
	}
	for _, path := range []string{"backup", "salvaged"} {
		for _, adjust := range []func(*limits){starve, nil, nil} {
			db := open(t, path, Options{fs: disk, groupRows: 256, adjust: adjust, noMerges: adjust != nil})
			wantRows(t, db, "a", rows...)
			wantRows(t, db, "b", rows[:256]...)
			wantRows(t, db, "c", rows[:256]...)
			must(t, errors.Join(db.Check(ctx), db.Vacuum(ctx)))
			if lengths := storedEntries(t, db); adjust == nil && !slices.Equal(lengths, []int{192, 64}) {
				t.Errorf("after VACUUM the generations of %s have %v entries", path, lengths)
			}
			must(t, db.Close())
		}
	}

	db = open(t, "db", Options{fs: disk, noMerges: true})
	var b store.Batch
	b.DeleteSpan(chunksOf(first.id))
	must(t, db.store.Commit(&b))
	if err := db.Check(ctx); !errors.Is(err, dict.ErrDamaged) {
		t.Errorf("an old generation is lost, and Check gives %v", err)
	}
	must(t, db.Close())
	if report, err = Salvage(ctx, "db", "rest", Options{fs: disk}); err != nil || report.Rows["a"] != 512 || len(report.Lost) != 1 {
		t.Errorf("salvage without an old generation gives %v, %v", report, err)
	}
}

func TestDictionariesOfFormat1AreReadByPageAndRenewed(t *testing.T) {
	disk := imageOf(t, vfs.Default, "../testdata/format1").onDisk(t)
	var contents []string
	for _, adjust := range []func(*limits){starve, shedEagerly, starve} {
		db := open(t, sweptPath, Options{fs: disk, adjust: adjust})
		if len(contents) == 1 {
			for _, use := range db.main.visible.Load().dictionaries() {
				old := use.dictionary.current()
				use.dictionary.renew()
				db.merger.reviewLater(old)
			}
			must(t, db.Vacuum(ctx))
		}
		state, err := dump(db)
		must(t, errors.Join(err, db.Check(ctx)))
		if contents = append(contents, state); state != contents[0] || hasRenewed(db) != (len(contents) > 1) {
			t.Errorf("opening %d has renewed dictionaries: %v, and the contents\n%.600s", len(contents), hasRenewed(db), state)
		}
		must(t, db.Close())
	}
}

func TestDroppedColumnLetsASharedDictionaryShrink(t *testing.T) {
	db := open(t, InMemory, Options{groupRows: 1024})
	must(t, exec(db, append(createVisits(), insert("b", visits(0, 2000)...), insert("c", visits(0, 400)...))...))
	must(t, exec(db, apply(catalog.DropColumn{Table: "b", Column: 2})))
	eventually(t, "only the entries of c are stored", func() bool { return slices.Equal(storedEntries(t, db), []int{100}) })
	wantRows(t, db, "c", visits(0, 400)...)
}

func TestFailedLoadsFreeTheirEntries(t *testing.T) {
	db := open(t, InMemory, Options{groupRows: 1024})
	must(t, exec(db, append(createVisits(), insert("a", visits(0, 400)...), insert("b", visits(0, 400)...))...))
	before := db.dictionaryMemory.Used()
	for i, name := range slices.Repeat([]string{"a", "b"}, 3) {
		first := 2000 * (i + 1)
		wantError(t, exec(db, insert(name, append(visits(first, first+2000), pair(0, 0))...)), "duplicate key")
		if used, entries := db.dictionaryMemory.Used(), dictionaryOf(db, name).current().Len(); used > before || entries != 100 {
			t.Fatalf("after load %d there are %d entries in %d bytes, and there were 100 in %d", i, entries, used, before)
		}
	}

	// A transaction that has read the entries of a failed load must not take their codes for its own.
	failing, reading := begin(t, db, TxOptions{}), begin(t, db, TxOptions{})
	must(t, run(failing, insert("a", visits(2000, 2400)...)))
	wantSeen(t, reading, "a", visits(0, 400))
	failing.Rollback()
	must(t, run(reading, insert("a", visits(400, 800)...), func(tx *Tx) error {
		g := dictionaryOf(db, "a").current()
		snapshot, err := tx.dictSnapshots.of(g, 100)
		if err == nil && string(snapshot.Entries().Bytes(100)) != session(100).Text() {
			err = fmt.Errorf("code 100 is %q", snapshot.Entries().Bytes(100))
		}
		return err
	}))

	// Nor may it lose them when another load fails beside it.
	wantError(t, exec(db, insert("a", append(visits(4000, 4400), pair(0, 0))...)), "duplicate key")
	must(t, reading.Commit(ctx))
	wantRows(t, db, "a", visits(0, 800)...)
	if entries := dictionaryOf(db, "a").current().Len(); entries != 200 {
		t.Errorf("%d entries", entries)
	}
}

func TestLargeDictionariesAreReadByPage(t *testing.T) {
	const count, limit = 60_000, 4 << 20
	disk, rows := vfs.NewMem(), visits(0, count)
	db := open(t, "db", Options{fs: disk, groupRows: 8192})
	must(t, exec(db, append(createVisits(), insert("a", rows...))...))
	must(t, db.Close())
	noteIs := func(n int) column.Filter { return between(2, session(n), session(n)) }

	db = open(t, "db", Options{fs: disk, groupRows: 8192})
	tx, g := begin(t, db, TxOptions{ReadOnly: true}), dictionaryOf(db, "a").current()
	for _, id := range []int{41_000, 59_999, 30_001} {
		wantSeen(t, tx, "a", rows[id:id+1], between(0, num(id), num(id)))
	}
	wantSeen(t, tx, "a", rows[20_000:20_003], between(1, num(20_000), num(20_002)))
	if used := db.dictionaryMemory.Used(); used > count/4*sessionBytes/10 {
		t.Errorf("a few rows took %d bytes of the dictionary", used)
	}
	if wantSeen(t, tx, "a", rows); !g.Resident() || db.dictionaryMemory.Used() != g.Footprint() {
		t.Error("a scan with ample memory did not replace the pages by the whole")
	}
	must(t, db.Close())

	db = open(t, "db", Options{fs: disk, groupRows: 8192, Memory: resource.NewAccount(limit)})
	tx, g = begin(t, db, TxOptions{ReadOnly: true}), dictionaryOf(db, "a").current()
	wantSeen(t, tx, "a", rows)
	wantSeen(t, tx, "a", rows[50_000:50_004], noteIs(12_500))
	wantSeen(t, tx, "a", nil, noteIs(count))
	must(t, exec(db, insert("a", visits(count, count+1)...)))
	must(t, db.Checkpoint(ctx))
	must(t, db.Check(ctx))
	wantRows(t, db, "a", append(rows, visits(count, count+1)...)...)
	if used := db.dictionaryMemory.Used(); g.Resident() || used > limit/4 {
		t.Errorf("the dictionary takes %d bytes", used)
	}

	var b store.Batch
	b.DeleteSpan(store.Span{Start: chunkKey(g.id, 5000, 0), End: chunkKey(g.id, 5200, 0)})
	must(t, db.store.Commit(&b))
	must(t, db.Close())
	db = open(t, "db", Options{fs: disk, Memory: resource.NewAccount(limit)})
	tx = begin(t, db, TxOptions{ReadOnly: true})
	for _, filters := range [][]column.Filter{nil, {noteIs(5150)}, {between(2, session(1), column.NullOf(column.Varchar))}, {between(0, num(20_600), num(20_600))}} {
		if _, err := scanRows(tx, "a", filters...); !errors.Is(err, dict.ErrDamaged) {
			t.Errorf("reading a lost page with %d filters gives %v", len(filters), err)
		}
	}
	must(t, db.Close())
}
