package txn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/testhook"
	"github.com/cairn/cairn/txn/internal/store"
)

// update gives some columns of the rows with ids from first to last the values that change makes, as the executor would.
func update(name string, first, last int, columns []int, change func(old row) row) step {
	return onTable(name, func(table catalog.Table) error {
		request := columntest.All(table)
		request.Columns, request.Filters = append(request.Columns, catalog.RowID), []column.Filter{between(0, num(first), num(last))}
		found, err := columntest.Scan(ctx, table, request)
		if err != nil {
			return err
		}
		slices.Reverse(found)
		ids, rows := map[int64][]int64{}, map[int64][]row{}
		for _, r := range found {
			id := r[len(r)-1].Int()
			group := catalog.RowGroupOf(id)
			ids[group], rows[group] = append(ids[group], id), append(rows[group], change(r[:len(r)-1]))
		}
		reviser := table.Revise(columns)
		var firsts []int64
		for _, group := range ids {
			firsts = append(firsts, group[0])
		}
		reviser.Foresee(firsts)
		var moved []row
		for _, group := range slices.Sorted(maps.Keys(ids)) {
			values := new(column.Batch)
			values.Project(columntest.Batch(table.Schema(), rows[group]), columns)
			written, err := reviser.Write(ctx, ids[group], column.Chunk{values})
			if !written && err == nil {
				moved = append(moved, rows[group]...)
				_, err = table.Delete(ctx, ids[group])
			}
			if err != nil {
				return err
			}
		}
		sink, err := table.Append(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(columntest.Write(ctx, sink, table.Schema(), moved), reviser.Finish())
	})
}

func negate(name string, first, last int) step {
	return update(name, first, last, []int{1, 2}, func(old row) row {
		return slices.Concat(row{old[0], num(int(-old[1].Int())), text(old[2].Text() + "!")}, old[3:])
	})
}

// A stampedRow says which write gave a row its values.
type stampedRow struct {
	values row
	stamp  int
}

type revisionTx struct {
	*Tx
	base, rows map[int]stampedRow
	savepoints []revisionSavepoint
	// retypings is the run's when it began, and retyped says that it has made one itself.
	retypings int
	retyped   bool
}

type revisionSavepoint struct {
	rows    map[int]stampedRow
	retyped bool
}

// retyped returns a row as a change of the third column's type leaves it.
func (r stampedRow) retyped() stampedRow {
	r.values = slices.Clone(r.values)
	r.values[2] = spelled(r.values[1])
	return r
}

// A revisionRun interleaves bulk updates with other writes, savepoints, changes of type, merges and backups, and predicts every conflict.
type revisionRun struct {
	*testing.T
	*rand.Rand
	options   Options
	db        *DB
	committed map[int]stampedRow
	open      []*revisionTx
	lastID    int
	stamps    int
	// A run with scattered ids has indexes that overlap. It never vacuums, so only their dead entries renew its dictionaries.
	scattered           bool
	metRuns, metRenewed bool
	// A run that retypes replaces the third column now and then, and its dictionary with it.
	retypes   bool
	retypings int
}

// scatteredIDs is a prime above the number of rows that a run inserts.
const scatteredIDs = 8191

func TestRevisionsAgainstModel(t *testing.T) {
	seeds := 6
	if *thorough {
		seeds = 60
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			memory := resource.NewAccount(0)
			m := &revisionRun{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 2)), committed: map[int]stampedRow{}, scattered: seed%4 >= 2, retypes: seed%6 >= 4}
			m.options = Options{fs: vfs.NewMem(), Memory: memory, groupRows: 64, adjust: shedEagerly}
			if seed%4 == 0 || seed%4 == 3 { // revisions then replace references, and race with settling
				defer testhook.ForceEncoding("related")()
				m.options.adjust = func(l *limits) { shedEagerly(l); l.settlePeriod = time.Millisecond }
			}
			m.db = open(t, "db", m.options)
			def := pairs("t", seed%4 != 1)
			if seed%2 == 1 {
				def.Columns[2].Dictionary = "notes"
				must(t, exec(m.db, apply(catalog.CreateDictionary{Name: "notes"})))
			}
			def.Columns = append(def.Columns, catalog.ColumnDef{Name: "s", Type: deepStruct})
			must(t, exec(m.db, create(def), apply(catalog.CreateIndex{Name: "i", Table: "t", Columns: []int{1, 2}})))
			for i := range 400 {
				m.step(i)
			}
			if m.scattered && !m.retypes && (!m.metRuns || !m.metRenewed) {
				t.Errorf("it has met runs: %v, and renewed dictionaries: %v", m.metRuns, m.metRenewed)
			}
			// Reopening would hide the generations that are held by mistake.
			m.rollBackAll()
			must(t, m.db.Vacuum(ctx))
			if left := dictionaryOf(m.db, "t").allGenerations(); len(left) > 1 {
				t.Errorf("after VACUUM there are %d generations", len(left))
			}
			m.reopen()
			wantNoStraySegments(t, m.db)
			must(t, m.db.Close())
			if memory.Used() != 0 {
				t.Errorf("%d bytes are charged after Close", memory.Used())
			}
		})
	}
}

// wantNoStraySegments drops the table, after which the store must have no segment left.
func wantNoStraySegments(t *testing.T, db *DB) {
	t.Helper()
	must(t, exec(db, apply(catalog.Drop{Object: catalog.ObjectTable, Name: "t"})))
	must(t, db.Vacuum(ctx))
	must(t, db.store.Each(store.Prefix([]byte{'~'}), func(key, _ []byte) error { return fmt.Errorf("segment %x is left", key) }))
}

func (m *revisionRun) rollBackAll() {
	for _, tx := range m.open {
		tx.Rollback()
	}
	m.open = nil
}

func (m *revisionRun) reopen() {
	m.rollBackAll()
	must(m, m.db.Close())
	m.db = open(m, "db", Options{fs: m.options.fs, ReadOnly: true, adjust: starve})
	m.verify(m.db, m.committed)
	must(m, m.db.Close())
	m.db = open(m, "db", m.options)
	must(m, m.db.Check(ctx))
	m.verify(m.db, m.committed)
}

func (m *revisionRun) step(number int) {
	if len(m.open) == 0 || len(m.open) < 3 && m.IntN(4) == 0 {
		m.open = append(m.open, &revisionTx{Tx: begin(m, m.db, TxOptions{}), base: m.committed, rows: maps.Clone(m.committed), retypings: m.retypings})
	}
	m.metRuns, m.metRenewed = m.metRuns || len(runsIn(m.db)) > 0, m.metRenewed || hasRenewed(m.db)
	ids, stretch := m.lastID+1, 1
	if m.scattered {
		ids, stretch = scatteredIDs, 20
	}
	i, first := m.IntN(len(m.open)), m.IntN(ids)
	tx, last := m.open[i], first+stretch*[]int{0, 10, 30, 200}[m.IntN(4)]
	switch n := m.IntN(110); {
	case n >= 100:
		m.savepoint(tx)
	case n < 10:
		m.insert(tx)
	case n < 16 && m.retypes:
		m.retype(tx)
	case n < 45:
		m.update(tx, first, last)
	case n < 52:
		last = min(last, first+30*stretch)
		must(m, run(tx.Tx, remove("t", first, last)))
		maps.DeleteFunc(tx.rows, func(id int, _ stampedRow) bool { return id >= first && id <= last })
	case n < 62:
		m.verifyIn(tx.Tx, tx.rows)
	case n < 88:
		m.commit(tx)
		m.open = slices.Delete(m.open, i, i+1)
	case n < 90:
		tx.Rollback()
		m.open = slices.Delete(m.open, i, i+1)
	case n < 96, n < 98 && m.scattered:
		m.leaveDeadEntries()
		must(m, m.db.Checkpoint(ctx))
	case n < 98:
		must(m, m.db.maintain(ctx, mergeAtVacuum))
	case n < 99:
		path := fmt.Sprint("backup", number)
		must(m, m.db.Backup(ctx, path))
		m.verify(open(m, path, Options{fs: m.options.fs}), m.committed)
	default:
		m.reopen()
	}
}

// leaveDeadEntries commits a row group with notes of its own, and deletes it again.
func (m *revisionRun) leaveDeadEntries() {
	var rows []row
	for i := range 64 {
		if i%8 == 0 {
			m.stamps++
		}
		rows = append(rows, row{num(i - 64), num(0), m.note(), column.NullOf(deepStruct)})
	}
	must(m, exec(m.db, insert("t", rows...)))
	must(m, exec(m.db, remove("t", -64, -1)))
}

func (m *revisionRun) savepoint(tx *revisionTx) {
	level := m.IntN(len(tx.savepoints) + 1)
	if level == len(tx.savepoints) {
		must(m, tx.Savepoint())
		tx.savepoints = append(tx.savepoints, revisionSavepoint{maps.Clone(tx.rows), tx.retyped})
		return
	}
	must(m, tx.RollbackTo(level))
	tx.rows, tx.retyped, tx.savepoints = maps.Clone(tx.savepoints[level].rows), tx.savepoints[level].retyped, tx.savepoints[:level+1]
}

// note returns one of a few strings that only the current write uses.
func (m *revisionRun) note() column.Value { return session(3*m.stamps + m.IntN(3)) }

func (m *revisionRun) insert(tx *revisionTx) {
	var rows []row
	m.stamps++
	for range []int{1, 20, 100}[m.IntN(3)] {
		m.lastID++
		id := m.lastID
		if m.scattered {
			id = id * 5003 % scatteredIDs
		}
		rows = append(rows, row{num(id), num(m.IntN(1000)), m.note(), columntest.RandomValue(m.Rand, deepStruct)})
		tx.rows[id] = stampedRow{rows[len(rows)-1], m.stamps}
	}
	m.Shuffle(len(rows)*m.IntN(2), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	must(m, run(tx.Tx, insert("t", rows...)))
}

func (m *revisionRun) update(tx *revisionTx, first, last int) {
	m.stamps++
	columns, after := [][]int{{1}, {2}, {3}, {1, 3}}[m.IntN(4)], maps.Clone(tx.rows)
	steps := []step{update("t", first, last, columns, func(old row) row {
		values := slices.Clone(old)
		for _, i := range columns {
			if values[i] = columntest.RandomValue(m.Rand, old[i].Type); i == 2 && !values[i].IsNull() {
				values[i] = m.note()
			}
		}
		after[int(old[0].Int())] = stampedRow{values, m.stamps}
		return values
	})}
	if failure := errors.New("a later step fails"); m.IntN(10) == 0 {
		if err := run(tx.Tx, append(steps, func(*Tx) error { return failure })...); !errors.Is(err, failure) {
			m.Fatal(err)
		}
		return
	}
	must(m, run(tx.Tx, steps...))
	tx.rows = after
}

func (m *revisionRun) retype(tx *revisionTx) {
	table, _ := tx.Table("t")
	to := table.Def().Columns[2]
	must(m, run(tx.Tx, apply(catalog.ReplaceColumn{Table: "t", Column: 2, To: to, Value: computed(1, to.Type, spelled)})))
	for id, r := range tx.rows {
		tx.rows[id] = r.retyped()
	}
	tx.retyped = true
}

func (m *revisionRun) commit(tx *revisionTx) {
	missed := m.retypings - tx.retypings
	next, wantOK := maps.Clone(m.committed), !tx.retyped || missed == 0
	for id, r := range next {
		if tx.retyped {
			next[id] = r.retyped()
		}
	}
	for id, then := range tx.base {
		if tx.rows[id].stamp != then.stamp {
			wantOK = wantOK && next[id].stamp == then.stamp
			delete(next, id)
		}
	}
	for id, own := range tx.rows {
		if own.stamp != tx.base[id].stamp {
			if next[id] = own; missed > 0 {
				next[id] = own.retyped()
			}
		}
	}
	err := tx.Commit(ctx)
	if _, lost := errors.AsType[*ConflictError](err); lost == wantOK && (!lost || missed < 2) || err != nil && !lost {
		m.Fatalf("Commit returns %v, and should succeed: %v", err, wantOK)
	}
	if err == nil {
		if m.committed = next; tx.retyped {
			m.retypings++
		}
	}
}

func (m *revisionRun) verify(db *DB, want map[int]stampedRow) {
	tx := begin(m, db, TxOptions{ReadOnly: true})
	defer tx.Rollback()
	m.verifyIn(tx, want)
}

func (m *revisionRun) verifyIn(tx *Tx, rows map[int]stampedRow) {
	got, err := scanRows(tx, "t")
	must(m, err)
	slices.SortFunc(got, func(a, b row) int { return column.Compare(a[0], b[0]) })
	var want []row
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		want = append(want, rows[id].values)
	}
	if format(got) != format(want) {
		m.Fatalf("the rows are\n%.900s\nwant\n%.900s", format(got), format(want))
	}
	for _, r := range want[:min(len(want), 5)] {
		wantSeen(m, tx, "t", []row{r}, between(0, r[0], r[0]))
		if !r[1].IsNull() { // the Bloom filters must have followed the values
			found, err := scanRows(tx, "t", between(1, r[1], r[1]))
			if must(m, err); !slices.ContainsFunc(found, func(other row) bool { return other[0].Identical(r[0]) }) {
				m.Fatalf("a filter on v misses %s", format([]row{r}))
			}
		}
	}
}

func TestRevisionSharesTheOtherColumns(t *testing.T) {
	db := open(t, "db", Options{fs: vfs.NewMem(), groupRows: 64})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 128)...)))
	groups := func() []*part {
		visible := db.main.visible.Load()
		return visible.tables.get(visible.names.get("t").table).groups.list
	}
	before := groups()
	must(t, exec(db, update("t", 0, 40, []int{1}, func(old row) row { return row{old[0], num(7), old[2]} })))
	after := groups()
	if len(after) != 2 || after[1] != before[1] {
		t.Fatal("a row group with no changed row was rewritten")
	}
	for slot, shared := range []bool{true, false, true} {
		if got := after[0].segmentID(slot) == before[0].segmentID(slot); got != shared {
			t.Errorf("column %d is shared: %v", slot, got)
		}
	}
}

func TestWiderTypeConflictsWithNoWriter(t *testing.T) {
	db := open(t, "db", Options{fs: vfs.NewMem(), groupRows: 64})
	narrow := catalog.ColumnDef{Name: "n", Type: column.Integer}
	numbers := func(of column.Type, first, end int) (rows []row) {
		for n := first; n < end; n++ {
			rows = append(rows, row{column.NewInt(of, int64(n))})
		}
		return rows
	}
	def := &catalog.TableDef{Name: "t", Columns: []catalog.ColumnDef{narrow}, Keys: []catalog.KeyDef{{Columns: []int{0}}}}
	must(t, exec(db, create(def), insert("t", numbers(column.Integer, 0, 64)...)))
	must(t, exec(db, insert("t", numbers(column.Integer, 64, 65)...)))
	writer := begin(t, db, TxOptions{})
	must(t, exec(db, apply(catalog.AlterColumn{Table: "t", To: catalog.ColumnDef{Name: "n", Type: column.BigInt}})))
	wantRows(t, db, "t", numbers(column.BigInt, 0, 65)...)
	must(t, run(writer, insert("t", numbers(column.Integer, 65, 66)...)))
	must(t, run(writer, insert("t", numbers(column.Integer, 66, 130)...)))
	wantSeen(t, writer, "t", numbers(column.Integer, 0, 130))
	must(t, writer.Commit(ctx))
	must(t, exec(db, insert("t", row{num(1 << 40)})))
	wantRows(t, db, "t", append(numbers(column.BigInt, 0, 130), row{num(1 << 40)})...)
	if _, broken := errors.AsType[*ConstraintError](exec(db, insert("t", row{num(65)}))); !broken {
		t.Error("a key of the narrow type was not found")
	}
}
