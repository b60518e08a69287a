package txn

import (
	"errors"
	"flag"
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
)

var thorough = flag.Bool("thorough", false, "run more seeds, and inject an error at every file operation")

// A modelTable is a table as plain rows. Its first two columns are never dropped, and its key is
// the first keyWidth of them.
type modelTable struct {
	id, definition, writes int
	retypings              int // the transactions that have replaced a column
	columns                []modelColumn
	keyWidth               int
	notNull                bool // of the first column
	rows                   []modelRow
}

type modelColumn struct {
	id   int
	fill column.Value
	// convert gives its value in the rows that have the column that it replaced.
	convert func(modelRow) column.Value
}

func (c modelColumn) in(r modelRow) column.Value {
	if value, ok := r.values[c.id]; ok {
		return value
	}
	if c.convert != nil {
		return c.convert(r)
	}
	return c.fill
}

type modelRow struct {
	id     int
	values map[int]column.Value
}

func (m modelTable) row(r modelRow) (values row) {
	for _, c := range m.columns {
		values = append(values, c.in(r))
	}
	return values
}

func (m modelTable) values(keep func(row) bool) (rows []row) {
	for _, r := range m.rows {
		if values := m.row(r); keep == nil || keep(values) {
			rows = append(rows, values)
		}
	}
	return rows
}

func (m modelTable) breaksConstraint() bool {
	seen := map[string]bool{}
	for _, r := range m.values(nil) {
		if m.notNull && r[0].IsNull() {
			return true
		}
		if m.keyWidth > 0 && !slices.ContainsFunc(r[:m.keyWidth], column.Value.IsNull) {
			key := format([]row{r[:m.keyWidth]})
			if seen[key] {
				return true
			}
			seen[key] = true
		}
	}
	return false
}

func (m modelTable) ids() map[int]bool {
	ids := map[int]bool{}
	for _, r := range m.rows {
		ids[r.id] = true
	}
	return ids
}

// merged returns head with the changes from base to m, unless they conflict.
func (m modelTable) merged(base, head modelTable) (_ modelTable, ok bool) {
	redefined := m.definition != base.definition
	if head.id != base.id || redefined && head.definition != base.definition || m.id != base.id && head.writes != base.writes {
		return head, false
	}
	if m.id != base.id {
		return m, true
	}
	if redefined {
		head.definition, head.retypings, head.columns, head.keyWidth, head.notNull = m.definition, m.retypings, m.columns, m.keyWidth, m.notNull
	}
	before, after, now := base.ids(), m.ids(), head.ids()
	for id := range before {
		if !after[id] && !now[id] {
			return head, false
		}
	}
	head.rows = slices.DeleteFunc(slices.Clone(head.rows), func(r modelRow) bool { return before[r.id] && !after[r.id] })
	head.rows = append(head.rows, slices.DeleteFunc(slices.Clone(m.rows), func(r modelRow) bool { return before[r.id] })...)
	if m.writes != base.writes {
		head.writes++
	}
	return head, !head.breaksConstraint()
}

type modelTx struct {
	*Tx
	base, tables map[string]modelTable
	savepoints   []map[string]modelTable
}

// A modelRun interleaves transactions on one goroutine, so that it can predict every outcome,
// while the merger runs beside them.
type modelRun struct {
	*testing.T
	*rand.Rand
	options   Options
	db        *DB
	owner     *Owner
	committed map[string]modelTable
	open      []*modelTx
	lastID    int
	opens     int
	chain     backupChain

	metRuns, metRenewed bool
}

var (
	modelNames = []string{"a", "b", "temp"}
	keyTypes   = []column.Type{column.BigInt, column.BigInt, column.Varchar, column.UUID, column.Double, column.HugeInt, column.Interval}
	deepStruct = column.Struct(
		column.Field{Name: "inner", Type: column.Struct(column.Field{Name: "n", Type: column.Integer}, column.Field{Name: "s", Type: column.Varchar})},
		column.Field{Name: "d", Type: column.Double})
	valueTypes = slices.Concat(columntest.ScalarTypes, columntest.NestedTypes, slices.Repeat([]column.Type{deepStruct}, 8))
)

func TestAgainstModel(t *testing.T) {
	seeds := 8
	if *thorough {
		seeds = 150
	}
	seedsWithRuns, seedsWithRenewals := 0, 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			memory := resource.NewAccount(0)
			m := &modelRun{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), committed: map[string]modelTable{}}
			m.options = Options{fs: vfs.NewMem(), Memory: memory, groupRows: 128, temporaryBytes: int64(seed%2) * 10_000}
			m.reopen()
			for range 700 {
				m.step()
			}
			m.reopen()
			m.owner.Release()
			must(t, m.db.Close())
			if memory.Used() != 0 {
				t.Errorf("%d bytes are charged after Close", memory.Used())
			}
			if m.metRuns {
				seedsWithRuns++
			}
			if m.metRenewed {
				seedsWithRenewals++
			}
		})
	}
	if t.Logf("%d seeds look keys up in runs", seedsWithRuns); seedsWithRuns == 0 {
		t.Error("the runs of keys are not tested")
	}
	if t.Logf("%d seeds read renewed dictionaries", seedsWithRenewals); seedsWithRenewals == 0 {
		t.Error("the renewal of dictionaries is not tested")
	}
}

func (m *modelRun) newID() int {
	m.lastID++
	return m.lastID
}

func (m *modelRun) reopen() {
	m.rollBackAll()
	if m.db != nil {
		m.owner.Release()
		must(m, m.db.Close())
	}
	m.options.adjust = shedEagerly
	if m.opens++; m.opens%3 == 2 {
		m.options.adjust = starve
	}
	m.db = open(m, "db", m.options)
	m.owner = m.db.NewOwner()
	must(m, m.db.Check(ctx))
	delete(m.committed, "temp")
	tx := m.begin()
	for _, name := range modelNames {
		if _, ok := tx.tables[name]; !ok {
			m.replace(tx, name)
		}
		m.verify(tx, name)
	}
	m.commit(tx)
}

func (m *modelRun) rollBackAll() {
	for _, tx := range m.open {
		tx.Rollback()
	}
	m.open = nil
}

func (m *modelRun) begin() *modelTx {
	// No one else is running, so every wait runs out.
	options := TxOptions{Owner: m.owner, LockTimeout: time.Duration(m.IntN(2))}
	return &modelTx{Tx: begin(m, m.db, options), base: m.committed, tables: maps.Clone(m.committed)}
}

func (m *modelRun) step() {
	if len(m.open) == 0 || len(m.open) < 3 && m.IntN(4) == 0 {
		m.open = append(m.open, m.begin())
	}
	i, name := m.IntN(len(m.open)), modelNames[m.IntN(len(modelNames))]
	tx := m.open[i]
	switch n := m.IntN(200); {
	case n < 12:
		m.savepoint(tx)
	case n < 14:
		m.lock(tx, name)
	case n < 86:
		m.write(tx, name)
	case n < 90:
		m.scatter(tx, name)
	case n < 112:
		m.verify(tx, name)
	case n < 117:
		m.retype(tx, name)
	case n < 119:
		m.toggleNotNull(tx, name)
	case n < 120:
		m.backUp()
	case n < 175:
		m.commit(tx)
		m.open = slices.Delete(m.open, i, i+1)
	case n < 178:
		tx.Rollback()
		m.open = slices.Delete(m.open, i, i+1)
	case n < 188:
		m.alter(tx, name)
	case n < 190:
		m.replace(tx, name)
	case n < 195:
		must(m, m.db.Checkpoint(ctx))
	case n < 197:
		must(m, m.db.Vacuum(ctx))
	case n < 199:
		m.reopen()
	default:
		m.rollBackAll()
		must(m, m.db.Vacuum(ctx))
	}
}

func (m *modelRun) commit(tx *modelTx) {
	next, wantOK, mayLose, redefines := maps.Clone(m.committed), true, false, false
	for name, own := range tx.tables {
		if base := tx.base[name]; own.writes != base.writes || own.definition != base.definition {
			// Only the last change of type is remembered for the writers that began before it.
			mayLose = mayLose || next[name].retypings > base.retypings+1
			redefines = redefines || own.definition != base.definition
			var ok bool
			next[name], ok = own.merged(base, next[name])
			wantOK = wantOK && ok
		}
	}
	err := tx.Commit(ctx)
	_, lost := errors.AsType[*ConflictError](err)
	_, broken := errors.AsType[*ConstraintError](err)
	if refused := lost || broken && redefines; err != nil && !refused || refused == wantOK && (!lost || !mayLose) {
		m.Fatalf("Commit returns %v, and should succeed: %v", err, wantOK)
	}
	if err == nil {
		m.committed = next
	}
}

func (m *modelRun) replace(tx *modelTx, name string) {
	table := modelTable{id: m.newID(), definition: m.newID(), keyWidth: m.IntN(3)}
	def := &catalog.TableDef{Name: name, Temporary: name == "temp"}
	for _, t := range []column.Type{keyTypes[m.IntN(len(keyTypes))], column.BigInt, column.Varchar, valueTypes[m.IntN(len(valueTypes))]} {
		table.columns = append(table.columns, modelColumn{id: m.newID(), fill: column.NullOf(t)})
		def.Columns = append(def.Columns, catalog.ColumnDef{Name: fmt.Sprint("c", m.lastID), Type: t})
	}
	if table.keyWidth > 0 {
		def.Keys = []catalog.KeyDef{{Name: name + "_key", Columns: []int{0, 1}[:table.keyWidth]}}
	}
	if m.IntN(2) == 0 {
		def.Columns[2].Dictionary = "words"
	}
	if len(tx.base) == 0 {
		must(m, run(tx.Tx, apply(catalog.CreateDictionary{Name: "words", IfNotExists: true})))
	}
	must(m, run(tx.Tx, apply(catalog.CreateTable{Def: def, Replace: true})))
	tx.tables[name] = table
}

func (m *modelRun) alter(tx *modelTx, name string) {
	table := tx.tables[name]
	table.definition = m.newID()
	var change catalog.Change
	switch n := m.IntN(4); {
	case n == 0 && table.keyWidth > 0:
		table.keyWidth, change = 0, catalog.Drop{Object: catalog.ObjectIndex, Name: name + "_key"}
	case n <= 1 && table.keyWidth == 0:
		table.keyWidth = 1 + m.IntN(2)
		change = catalog.CreateIndex{Name: name + "_key", Table: name, Columns: []int{0, 1}[:table.keyWidth], Unique: true}
	case n == 2 && len(table.columns) > 2:
		index := 2 + m.IntN(len(table.columns)-2)
		table.columns, change = slices.Delete(slices.Clone(table.columns), index, index+1), catalog.DropColumn{Table: name, Column: index}
	default:
		fill := columntest.RandomValue(m.Rand, valueTypes[m.IntN(len(valueTypes))])
		table.columns = append(slices.Clip(table.columns), modelColumn{id: m.newID(), fill: fill})
		change = catalog.AddColumn{Table: name, Column: catalog.ColumnDef{Name: fmt.Sprint("c", m.lastID), Type: fill.Type}, Fill: fill}
	}
	m.statement(tx, name, table, apply(change))
}

// statement runs steps that should give a table, or else break a constraint and change nothing.
func (m *modelRun) statement(tx *modelTx, name string, want modelTable, steps ...step) {
	tx.SetLockTimeout(0)
	err := run(tx.Tx, steps...)
	if _, broken := errors.AsType[*ConstraintError](err); broken != want.breaksConstraint() || err != nil && !broken {
		m.Fatalf("the statement returns %v, and breaks a constraint: %v", err, want.breaksConstraint())
	}
	if err == nil {
		tx.tables[name] = want
	}
}

const modelKeys = 4000

// keyValue maps numbers to values in the same order.
func keyValue(t column.Type, n int) column.Value {
	switch t.Kind {
	case column.KindVarchar:
		return text(fmt.Sprintf("key %05d", n))
	case column.KindUUID:
		return column.NewWide(t, column.Int128{Hi: int64(n / 3), Lo: uint64(n)})
	case column.KindHugeInt:
		return column.NewWide(t, column.Int128{Hi: int64(n/2000) * 9, Lo: uint64(n)})
	case column.KindDouble:
		return column.NewFloat(t, float64(n-100)/4)
	case column.KindInterval:
		return column.NewInterval(column.IntervalValue{Days: int32(n)})
	}
	return num(n)
}

func within(filter column.Filter) func(row) bool {
	return func(r row) bool {
		v := r[filter.Columns[0]]
		return !v.IsNull() && column.Compare(v, filter.Domain.Min) >= 0 && column.Compare(v, filter.Domain.Max) <= 0
	}
}

// write deletes a range of keys and inserts rows, in either order within one statement.
func (m *modelRun) write(tx *modelTx, name string) {
	table := tx.tables[name]
	keyType, first := table.columns[0].fill.Type, m.IntN(modelKeys)
	if tx.Untouched() && tx.lockTimeout > 0 {
		m.firstDelete(tx, name)
		return
	}
	count, stride := []int{0, 1, 1, 2, 7, 7, 20, 150}[m.IntN(8)], []int{1, 1, 2, -1, 37}[m.IntN(5)]
	filter := between(0, keyValue(keyType, first), keyValue(keyType, first+[]int{0, 3, 30, 300}[m.IntN(4)]))
	kept := slices.DeleteFunc(slices.Clone(table.rows), func(r modelRow) bool { return within(filter)(table.row(r)) })
	if count > 0 || len(kept) < len(table.rows) {
		table.writes++
	}
	var rows []row
	for i := range count {
		r := modelRow{m.newID(), map[int]column.Value{}}
		for _, c := range table.columns[2:] {
			r.values[c.id] = columntest.RandomValue(m.Rand, c.fill.Type)
		}
		if m.IntN(300) > 0 {
			r.values[table.columns[0].id] = keyValue(keyType, (first+i*stride/max(1, table.keyWidth)+modelKeys)%modelKeys)
		}
		r.values[table.columns[1].id] = num(i % 2)
		kept, rows = append(kept, r), append(rows, table.row(r))
	}
	table.rows = kept
	steps := []step{deleteWhere(name, filter), insert(name, rows...)}
	m.Shuffle(2, func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	m.statement(tx, name, table, steps...)
}

// scatter inserts several row groups of keys in no order, of which the last may be taken, and deletes the keys up to some number.
func (m *modelRun) scatter(tx *modelTx, name string) {
	table := tx.tables[name]
	if table.keyWidth == 0 {
		return
	}
	keyType := table.columns[0].fill.Type
	filter := between(0, keyValue(keyType, 0), keyValue(keyType, m.IntN(modelKeys)))
	table.rows = slices.DeleteFunc(slices.Clone(table.rows), func(r modelRow) bool { return within(filter)(table.row(r)) })
	taken := map[string]bool{}
	for _, r := range table.values(nil) {
		taken[r[0].SQL()] = true
	}
	var rows []row
	keys := slices.DeleteFunc(m.Perm(modelKeys), func(n int) bool { return taken[keyValue(keyType, n).SQL()] })
	keys = append(keys[:min(len(keys), 520)], m.IntN(modelKeys))
	for _, n := range keys {
		r := modelRow{m.newID(), map[int]column.Value{table.columns[0].id: keyValue(keyType, n), table.columns[1].id: num(0)}}
		table.rows, rows = append(table.rows, r), append(rows, table.row(r))
	}
	table.writes++
	m.statement(tx, name, table, deleteWhere(name, filter), insert(name, rows...))
}

func (m *modelRun) verify(tx *modelTx, name string) {
	want := tx.tables[name]
	rows := want.values(nil)
	wantSeen(m, tx.Tx, name, rows)
	m.metRenewed = m.metRenewed || hasRenewed(m.db)
	table, _ := tx.Table(name)
	if table.EstimateRows() != int64(len(rows)) {
		m.Fatalf("EstimateRows is %d, want %d", table.EstimateRows(), len(rows))
	}
	for index, field := range table.Schema() {
		for number, member := range append([]*catalog.Member{nil}, catalog.Members(field.Type)...) {
			values := make([]row, len(rows))
			for i, r := range rows {
				values[i] = row{member.ValueIn(r[index])}
			}
			m.verifyStats(table.Stats(catalog.MemberIndex(index, number)), values)
			if member != nil {
				m.verifyMember(table, catalog.MemberIndex(index, number), values)
			}
		}
	}
	if len(rows) == 0 {
		return
	}
	if some := rows[m.IntN(len(rows))]; !some[0].IsNull() {
		first, second := between(0, some[0], some[0]), between(1, some[1], some[1])
		wantSeen(m, tx.Tx, name, want.values(func(r row) bool { return within(first)(r) && within(second)(r) }), first, second)
	}
	if want.keyWidth > 0 {
		m.verifyLookups(table, rows, want.keyWidth)
	}
}

func (m *modelRun) verifyStats(stats column.Stats, values []row) {
	for _, r := range values {
		v := r[0]
		outside := !stats.Min.IsNull() && column.Compare(v, stats.Min) < 0 || !stats.Max.IsNull() && column.Compare(v, stats.Max) > 0
		if v.IsNull() && stats.NoNulls || !v.IsNull() && (stats.OnlyNulls || outside) {
			m.Fatalf("%s contradicts %+v", v.SQL(), stats)
		}
	}
}

func (m *modelRun) verifyMember(table catalog.Table, index int, want []row) {
	got, err := columntest.Scan(ctx, table, column.ScanRequest{Columns: []int{index}})
	must(m, err)
	if format(got) != format(want) {
		m.Fatalf("a field of a struct is\n%.500s\nwant\n%.500s", format(got), format(want))
	}
}

func (m *modelRun) verifyLookups(table catalog.Table, rows []row, keyWidth int) {
	m.metRuns = m.metRuns || len(table.(*handle).table.runs) > 0
	byKey := map[string]row{}
	for _, r := range rows {
		byKey[format([]row{r[:keyWidth]})] = r
	}
	keys := make([]row, []int{3, 1000}[m.IntN(2)])
	for i := range keys {
		keys[i] = row{keyValue(table.Schema()[0].Type, m.IntN(modelKeys)), num(m.IntN(2))}[:keyWidth]
	}
	ids := make([]int64, len(keys))
	must(m, table.Lookup(ctx, 0, columntest.Batch(table.Schema()[:keyWidth], keys), ids))
	var want []row
	for i := range keys {
		r := byKey[format(keys[i:i+1])]
		if (r != nil) != (ids[i] >= 0) {
			m.Fatalf("Lookup of %s gives %d", format(keys[i:i+1]), ids[i])
		}
		if r != nil {
			want = append(want, r)
		}
	}
	got, err := table.Fetch(ctx, slices.DeleteFunc(ids, func(id int64) bool { return id < 0 }), columntest.All(table).Columns)
	must(m, err)
	if format(columntest.Rows(got)) != format(want) {
		m.Fatalf("Fetch gives\n%.500s\nwant\n%.500s", format(columntest.Rows(got)), format(want))
	}
}
