package dml

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
)

// CompileUpdateColumns returns an operator that gathers the new values by row group, and offers each group's to the
// table, which may rewrite just those columns. The rows that it declines are completed, deleted and appended.
func CompileUpdateColumns(x *pipeline.Execution, n *physical.UpdateColumns) (*pipeline.Operator, error) {
	var assigned, others []int
	var values []expr.Expr
	for i, value := range n.Row {
		if value == nil {
			others = append(others, i)
		} else {
			assigned, values = append(assigned, i), append(values, value)
		}
	}
	targets, err := compileTargets(x, n.Input, n.RowID, values, n.Deduplicate)
	if err != nil {
		return nil, err
	}
	return writer(x, n.Table, nil, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		u := &columnUpdate{x: x, table: table, reviser: table.Revise(assigned), assigned: assigned, others: others}
		defer u.free()
		moved := &pipeline.Operator{Columns: wholeRow(table), Rows: targets.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			return u.run(ctx, targets, to)
		}}
		if err := appendRows(ctx, x, table, moved, false, to); err != nil {
			return err
		}
		x.Profile.Revised(n, u.revised.Load())
		return u.reviser.Finish()
	}), nil
}

// wholeRow returns columns for those of a table. Only the operators that append rows read them.
func wholeRow(table catalog.Table) []*expr.Column {
	schema := table.Schema()
	columns, row := make([]expr.Column, len(schema)), make([]*expr.Column, len(schema))
	for i, field := range schema {
		columns[i], row[i] = expr.Column{ID: expr.ColumnID(i + 1), Name: field.Name, Of: field.Type}, &columns[i]
	}
	return row
}

type columnUpdate struct {
	x                *pipeline.Execution
	table            catalog.Table
	reviser          catalog.Reviser
	assigned, others []int

	mu      sync.Mutex
	pending map[int64]*groupChanges // by row group
	bytes   int
	batches int          // that have come; it orders the row groups by their last
	revised atomic.Int64 // rows
}

// groupChanges are new values for rows of one row group, in the order in which they came.
type groupChanges struct {
	group int64
	arena *resource.Arena
	ids   []int64
	rows  column.Chunk
	open  *column.Batch // the last of rows, if it takes more
	last  int           // the batch that had the last of them
}

func (u *columnUpdate) free() {
	for _, g := range u.pending {
		g.arena.Free()
	}
}

// run pushes the rows that have to move.
func (u *columnUpdate) run(ctx context.Context, targets *pipeline.Operator, to *pipeline.Sink) error {
	err := targets.Run(ctx, nil, to.Through(func(worker int, next pipeline.Push) (pipeline.Push, error) {
		g := &gatherer{columnUpdate: u, morsel: -1, group: manyGroups}
		return func(b *column.Batch) error { return g.push(ctx, b, to.Morsel(worker), next) }, nil
	}))
	if err != nil || len(u.pending) == 0 {
		return err
	}
	rest := slices.SortedFunc(maps.Values(u.pending), func(a, b *groupChanges) int { return u.table.CompareRows(a.ids[0], b.ids[0]) })
	firsts := make([]int64, len(rest))
	for i, g := range rest {
		firsts[i] = g.ids[0]
	}
	u.reviser.Foresee(firsts)
	return u.x.FeedTasks(ctx, to, len(rest), func(int) pipeline.Task {
		return func(ctx context.Context, i int, next pipeline.Push) error { return u.write(ctx, rest[i], next) }
	})
}

// A gatherer is one worker's stage.
type gatherer struct {
	*columnUpdate
	compactor      column.Compactor
	flat           column.Vector
	sorted, values column.Batch

	// The morsel that it is in, and the row group that all its rows so far are from, or manyGroups.
	morsel int
	group  int64
}

const manyGroups = -1

// push keeps a batch's values. A morsel whose rows were all of one row group is taken to be the scan of that group, which is
// then complete, and is written while it is still in the processor's cache. If more of its rows come after all, they move.
func (g *gatherer) push(ctx context.Context, b *column.Batch, morsel int, next pipeline.Push) error {
	b = g.compactor.Compact(b)
	if b.Len == 0 {
		return nil
	}
	ids := column.Values[int64](b.Columns[0].Flatten(&g.flat))
	if morsel != g.morsel {
		if complete := g.takeIfWanted(g.group); complete != nil {
			if err := g.write(ctx, complete, next); err != nil {
				return err
			}
		}
		g.morsel, g.group = morsel, catalog.RowGroupOf(ids[0])
	}
	if slices.ContainsFunc(ids, func(id int64) bool { return catalog.RowGroupOf(id) != g.group }) {
		g.group = manyGroups
		b = g.byRowGroup(b, ids)
		ids = column.Values[int64](b.Columns[0].Flatten(&g.flat))
	}
	for start := 0; start < len(ids); {
		end := len(ids)
		if g.group == manyGroups {
			for end = start + 1; end < len(ids) && catalog.RowGroupOf(ids[end]) == catalog.RowGroupOf(ids[start]); {
				end++
			}
		}
		g.values.Slice(&column.Batch{Len: b.Len, Columns: b.Columns[1:]}, start, end)
		g.add(ids[start:end], &g.values)
		start = end
	}
	for oldest := g.takeExcess(); oldest != nil; oldest = g.takeExcess() {
		if err := g.write(ctx, oldest, next); err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) byRowGroup(b *column.Batch, ids []int64) *column.Batch {
	if slices.IsSorted(ids) {
		return b
	}
	order := make([]uint32, len(ids))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(i, j uint32) int { return cmp.Compare(ids[i], ids[j]) })
	return pipeline.GatherRows(&g.sorted, b.Columns, order)
}

// Fewer rows than leastClonedRows are joined with others, since a vector has a cost of its own.
const leastClonedRows = 128

func (u *columnUpdate) add(ids []int64, values *column.Batch) {
	u.mu.Lock()
	defer u.mu.Unlock()
	group := catalog.RowGroupOf(ids[0])
	g := u.pending[group]
	if g == nil {
		g = &groupChanges{group: group, arena: resource.NewArena(u.x.Memory)}
	} else {
		u.take(g)
	}
	if u.batches++; len(ids) >= leastClonedRows || len(g.ids) == 0 {
		g.rows, g.open = append(g.rows, values.Clone(g.arena)), nil
	} else {
		g.appendFew(values)
	}
	if len(g.ids)+len(ids) > cap(g.ids) {
		g.ids = append(resource.Take[int64](g.arena, max(len(g.ids)+len(ids), min(4*len(g.ids), catalog.RowGroupRows)))[:0], g.ids...)
	}
	g.ids, g.last = append(g.ids, ids...), u.batches
	u.put(g)
}

func (g *groupChanges) appendFew(values *column.Batch) {
	if g.open == nil || g.open.Len+values.Len > column.BatchRows {
		g.open = &column.Batch{Columns: make([]*column.Vector, len(values.Columns))}
		for i, v := range values.Columns {
			g.open.Columns[i] = column.NewVectorIn(g.arena)
			g.open.Columns[i].Reset(v.Type, 0)
		}
		g.rows = append(g.rows, g.open)
	}
	for i, v := range values.Columns {
		g.open.Columns[i].Append(v)
	}
	g.open.Len += values.Len
}

// take and put are called under mu.
func (u *columnUpdate) take(g *groupChanges) {
	delete(u.pending, g.group)
	u.bytes -= g.arena.Bytes()
}

func (u *columnUpdate) put(g *groupChanges) {
	if u.pending == nil {
		u.pending = map[int64]*groupChanges{}
	}
	u.pending[g.group] = g
	u.bytes += g.arena.Bytes()
}

// takeExcess returns the changes that have waited longest for more, while all together take too much memory.
func (u *columnUpdate) takeExcess() (oldest *groupChanges) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if limit := u.x.Memory.Limit(); limit == 0 || int64(u.bytes) <= limit/8 {
		return nil
	}
	for _, g := range u.pending {
		if oldest == nil || g.last < oldest.last {
			oldest = g
		}
	}
	u.take(oldest)
	return oldest
}

// takeIfWanted leaves rows that have to move until the end, so that they keep their order.
func (u *columnUpdate) takeIfWanted(group int64) *groupChanges {
	u.mu.Lock()
	defer u.mu.Unlock()
	g := u.pending[group]
	if g == nil || !u.reviser.Wants(g.ids) {
		return nil
	}
	u.take(g)
	return g
}

// write has the table revise a row group, or else pushes its changed rows whole.
func (u *columnUpdate) write(ctx context.Context, g *groupChanges, next pipeline.Push) error {
	defer g.arena.Free()
	if written, err := u.reviser.Write(ctx, g.ids, g.rows); written || err != nil {
		u.x.Changed.Add(int64(len(g.ids)))
		u.revised.Add(int64(len(g.ids)))
		return err
	}
	if _, err := u.table.Delete(ctx, g.ids); err != nil {
		return err
	}
	whole, ids := &column.Batch{Columns: make([]*column.Vector, len(u.assigned)+len(u.others))}, g.ids
	for _, values := range g.rows {
		old, err := u.table.Fetch(ctx, ids[:values.Len], u.others)
		if err != nil {
			return err
		}
		for i, index := range u.others {
			whole.Columns[index] = old.Columns[i]
		}
		for i, index := range u.assigned {
			whole.Columns[index] = values.Columns[i]
		}
		whole.Len, ids = values.Len, ids[values.Len:]
		if err := next(whole); err != nil {
			return err
		}
	}
	return nil
}
