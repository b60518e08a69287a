package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec/keys"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/function/aggregate"
	"github.com/cairn/cairn/query/plan"
)

// A reduce groups rows. Each worker fills a table of its own, and the tables are merged at the end.
// A worker whose table outgrows the caches partitions the rest of its rows instead, and then each
// partition is grouped by itself.
type reduce struct {
	x *execution
	// input has the arguments of the aggregates, then the keys.
	input      *operator
	keys       []expr.Expr
	aggregates []aggregation
	// results has, for each column of the result, its position among the keys and then the aggregates.
	results []int
}

// maxHashedGroups is the most groups that a worker hashes into before it partitions.
const maxHashedGroups = 1 << 19

func (x *execution) compileReduce(n *plan.Reduce) (*operator, error) {
	r, op, args := &reduce{x: x}, new(operator), new(exprList)
	give := func(c *expr.Column, position int) {
		op.columns, r.results = append(op.columns, c), append(r.results, position)
	}
	compute := func(a plan.Aggregate) {
		give(a.Column, len(n.Keys)+len(r.aggregates))
		r.aggregates = append(r.aggregates, x.newAggregation(a, args))
	}
	for i, key := range n.Keys {
		r.keys = append(r.keys, x.bind(key.Expr))
		switch {
		case !x.inUse(key.Column):
		case keys.Decodable(key.Column.Of):
			give(key.Column, i)
		default:
			first, err := aggregate.Resolve("first", []function.Arg{{Type: key.Column.Of}})
			if err != nil {
				return nil, err
			}
			compute(plan.Aggregate{Column: key.Column, Func: first, Args: []expr.Expr{key.Expr}})
		}
	}
	inOrder := false
	for _, a := range n.Aggregates {
		if x.inUse(a.Column) {
			compute(a)
			inOrder = inOrder || a.Func.Ordered && len(a.OrderBy) == 0
		}
	}
	exprs := slices.Concat(args.exprs, r.keys)
	input, err := x.compileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	if r.input = x.compute(input, exprs); inOrder {
		r.input = x.serially(r.input, r.input.columns, func(_ context.Context, next push) push { return next })
	}
	keyColumn := func(id expr.ColumnID) *expr.Column {
		if i := slices.IndexFunc(n.Keys, func(key plan.Output) bool { return key.Column.ID == id }); i >= 0 {
			return r.keyColumn(i)
		}
		return nil
	}
	if op.rows = 1; len(r.keys) > 0 {
		op.rows = input.rows
	}
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return r.run(ctx, redirect(filters, keyColumn), to)
	}
	return op, nil
}

func (r *reduce) keyColumn(key int) *expr.Column {
	return r.input.columns[len(r.input.columns)-len(r.keys)+key]
}

// A grouping is one run of a reduce.
type grouping struct {
	*reduce
	codec      *keys.Codec
	columns    []*expr.Column // the arguments, then the numbers of the keys
	groupers   []*grouper
	partitions []*partitioner
}

func (r *reduce) run(ctx context.Context, filters []sideFilter, to *outlet) error {
	x := r.x
	g := &grouping{reduce: r, codec: keys.NewCodec(x.memory, typesOf(r.keys), x.workersFor(int(r.input.rows)))}
	defer g.free()
	encoded := x.encodeKeys(r.input, g.codec, len(r.keys))
	g.columns = encoded.columns
	if err := encoded.run(ctx, filters, x.newOutlet(g.newWorker)); err != nil {
		return err
	}
	if slices.ContainsFunc(g.partitions, (*partitioner).hasRows) {
		return g.feedPartitions(ctx, to)
	}
	all, err := g.mergeAll(ctx)
	if err != nil {
		return err
	}
	return x.feedRange(ctx, to, all.table.Len(), func() batchMaker {
		results := g.newResults(all)
		return results.batch
	})
}

func (g *grouping) free() {
	for _, grouper := range g.groupers {
		grouper.free()
	}
	for _, p := range g.partitions {
		p.free()
	}
	g.codec.Free()
}

func (g *grouping) newWorker(int) (push, error) {
	own, overflow := g.newGrouper(), newPartitioner(g.x.memory, g.columns, g.codec.Numbers())
	g.groupers, g.partitions = append(g.groupers, own), append(g.partitions, overflow)
	for key, e := range g.keys {
		if e.Type().Class() != column.ClassInt || g.input.rows <= column.BatchRows {
			continue
		}
		if stats := g.input.statsOf(g.keyColumn(key).ID); !stats.Min.IsNull() && !stats.Max.IsNull() {
			own.table.Expect(g.codec.FirstNumber(key), stats.Min.Int(), stats.Max.Int())
		}
	}
	return func(b *column.Batch) error {
		if own.table.Len() > maxHashedGroups && own.table.Hashing() {
			overflow.add(b)
			return nil
		}
		return own.add(b)
	}, nil
}

// mergeAll merges the workers' groups, pair by pair, and returns the grouper that has them all.
func (g *grouping) mergeAll(ctx context.Context) (*grouper, error) {
	if len(g.groupers) == 0 {
		g.groupers = append(g.groupers, g.newGrouper())
	}
	left := slices.Clone(g.groupers)
	slices.SortStableFunc(left, func(a, b *grouper) int { return b.table.Len() - a.table.Len() })
	for len(left) > 1 {
		kept := (len(left) + 1) / 2
		err := resource.ForEach(ctx, g.x.workersFor(left[0].table.Len()), len(left)-kept, func(_, i int) error {
			from := left[kept+i]
			cursor := from.table.NewCursor()
			for groups := range keys.Range(1, from.table.Len()+1) {
				if err := g.x.check(ctx); err != nil {
					return err
				}
				if err := left[i].merge(from, cursor, groups); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		left = left[:kept]
	}
	if len(g.keys) == 0 {
		left[0].table.Insert(nil, 1, nil)
		left[0].grow()
	}
	return left[0], nil
}

// groupResults makes batches of a grouper's results, on one goroutine.
type groupResults struct {
	*grouping
	from       *grouper
	cursor     *keys.Cursor
	encoder    *keys.Encoder
	groups     []uint32
	aggregates *column.Batch
	all, out   column.Batch
}

func (g *grouping) newResults(from *grouper) *groupResults {
	return &groupResults{
		grouping: g, from: from, cursor: from.table.NewCursor(), encoder: g.codec.NewEncoder(),
		aggregates: column.NewBatch(len(g.aggregates)),
	}
}

// batch returns the results from start up to end, counting from zero.
func (r *groupResults) batch(start, end int) (*column.Batch, error) {
	r.groups = r.groups[:0]
	for group := start + 1; group <= end; group++ {
		r.groups = append(r.groups, uint32(group))
	}
	for i, f := range r.from.feeders {
		if err := f.accumulator.Finish(r.groups, r.aggregates.Columns[i]); err != nil {
			return nil, err
		}
	}
	r.all.Len = len(r.groups)
	r.all.Columns = append(append(r.all.Columns[:0], r.encoder.Decode(r.cursor.Keys(r.groups))...), r.aggregates.Columns...)
	r.out.Project(&r.all, r.results)
	return &r.out, nil
}

// A grouper is a table of groups with their aggregates.
type grouper struct {
	table    *keys.Table
	firstKey int
	feeders  []*feeder
	rows     aggregate.Rows
}

func (g *grouping) newGrouper() *grouper {
	own := &grouper{table: keys.NewTable(g.x.memory, g.codec.Numbers()), firstKey: len(g.columns) - g.codec.Numbers()}
	for i := range g.aggregates {
		own.feeders = append(own.feeders, g.aggregates[i].newFeeder(g.x.memory))
	}
	return own
}

func (g *grouper) grow() {
	for _, f := range g.feeders {
		f.accumulator.Grow(g.table.Len() + 1)
	}
}

func (g *grouper) add(b *column.Batch) error {
	g.table.Assign(b.Columns[g.firstKey:], b.Len, b.Live, &g.rows)
	g.grow()
	for _, f := range g.feeders {
		if err := f.update(b, &g.rows); err != nil {
			return err
		}
	}
	return nil
}

// merge adds some groups of another grouper, at most a batch of them.
func (g *grouper) merge(from *grouper, cursor *keys.Cursor, groups []uint32) error {
	to := g.table.Insert(cursor.Keys(groups), len(groups), nil)
	g.grow()
	for i, f := range g.feeders {
		if err := f.accumulator.Merge(from.feeders[i].accumulator, groups, to); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) clear() {
	g.table.Clear()
	for _, f := range g.feeders {
		f.accumulator.Free()
	}
}

func (g *grouper) free() {
	g.table.Free()
	g.clear()
}
