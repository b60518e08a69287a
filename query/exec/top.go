package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
)

// A topN keeps the best rows of a sort. Each worker gathers rows and trims them now and then. The
// first key of its worst row is then a cutoff for all workers, and for the scan beneath them.
type topN struct {
	x *execution
	// columns are the input's, then the number of each row's morsel, which settles ties.
	columns []*expr.Column
	by      []sortColumn
	limit   int
	cutoff  atomic.Pointer[column.Value]
}

// keepBest returns rows that include the input's first `limit`, and the keys to sort them by.
func (x *execution) keepBest(ctx context.Context, input *operator, by []sortColumn, limit int) (*relation, []sortColumn, error) {
	t := &topN{x: x, by: by, limit: limit, columns: append(slices.Clip(input.columns), x.privateColumn(column.BigInt))}
	var candidates []*collection
	defer func() {
		for _, c := range candidates {
			c.free()
		}
	}()
	var to *outlet
	to = x.newOutlet(func(worker int) (push, error) {
		candidates = append(candidates, new(collection))
		return t.gatherer(ctx, candidates[worker], &to.morsels[worker]), nil
	})
	filter := sideFilter{input.columns[by[0].position].ID, column.Filter{
		NewMatcher: func() (column.Matcher, error) { return &cutoffMatcher{top: t}, nil },
	}}
	if err := input.run(ctx, []sideFilter{filter}, to); err != nil {
		return nil, nil, err
	}
	var all column.Chunk
	for _, c := range candidates {
		all = append(all, c.batches...)
	}
	rows, err := x.concat(ctx, t.columns, all)
	return rows, append(slices.Clip(by), sortColumn{position: len(input.columns)}), err
}

func (t *topN) gatherer(ctx context.Context, kept *collection, morsel *int) push {
	var (
		matcher   = cutoffMatcher{top: t}
		key, out  column.Batch
		number    column.Vector
		compactor column.Compactor
		rows      int
	)
	kept.newArena(t.x.memory)
	return func(b *column.Batch) error {
		key.Project(b, []int{t.by[0].position})
		out.Len, out.Live = b.Len, b.LiveCopy(out.Live)
		if err := matcher.Match(&key, out.Live); err != nil || !out.Live.Any() {
			return err
		}
		number.ResetConstant(column.NewInt(column.BigInt, int64(*morsel)), b.Len)
		out.Columns = append(append(out.Columns[:0], b.Columns...), &number)
		kept.batches = append(kept.batches, compactor.Compact(&out).Clone(kept.arenas[0]))
		if rows += out.Rows(); rows < 2*t.limit+column.BatchRows/8 {
			return nil
		}
		rows = t.limit
		return t.trim(ctx, kept)
	}
}

func (t *topN) trim(ctx context.Context, kept *collection) error {
	rows, err := t.x.concat(ctx, t.columns, kept.batches)
	if err != nil {
		return err
	}
	defer rows.free()
	sorter := t.x.newSorter(rows, t.by)
	defer sorter.Free()
	sorted, err := sorter.Sort(ctx, 1)
	if err != nil {
		return err
	}
	kept.arenas[0].Free()
	best := gatherRows(new(column.Batch), rows.Columns, sorted[:t.limit]).Clone(kept.arenas[0])
	kept.batches = append(kept.batches[:0], best)

	worst := best.Columns[t.by[0].position].Value(t.limit - 1)
	for {
		old := t.cutoff.Load()
		if old != nil && !t.before(worst, *old) || t.cutoff.CompareAndSwap(old, &worst) {
			return nil
		}
	}
}

func (t *topN) before(a, b column.Value) bool {
	key := t.by[0]
	if a.IsNull() || b.IsNull() {
		return a.IsNull() != b.IsNull() && a.IsNull() == key.nullsFirst
	}
	if key.descending {
		a, b = b, a
	}
	return column.Compare(a, b) < 0
}

// A cutoffMatcher keeps the rows whose first key is not after the cutoff, as that moves.
type cutoffMatcher struct {
	top      *topN
	cutoff   *column.Value
	compiled column.Matcher
}

func (m *cutoffMatcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if cutoff := m.top.cutoff.Load(); cutoff != m.cutoff {
		if err := m.compile(b.Columns[0].Type, *cutoff); err != nil {
			return err
		}
		m.cutoff = cutoff
	}
	if m.compiled == nil {
		return nil
	}
	return m.compiled.Match(b, keep)
}

func (m *cutoffMatcher) compile(t column.Type, cutoff column.Value) (err error) {
	key, env, c := m.top.by[0], &m.top.x.Env.Env, &expr.Column{Of: t}
	var terms []expr.Expr
	add := func(name string, args ...expr.Expr) {
		if err == nil {
			var term expr.Expr
			term, err = expr.NewCall(name, env.Settings, args...)
			terms = append(terms, term)
		}
	}
	switch {
	case cutoff.IsNull() && !key.nullsFirst:
		return nil
	case cutoff.IsNull():
	case key.descending:
		add(">=", c, &expr.Literal{Value: cutoff})
	default:
		add("<=", c, &expr.Literal{Value: cutoff})
	}
	if key.nullsFirst {
		add("isnull", c)
	}
	if err != nil {
		return err
	}
	test := terms[0]
	if len(terms) > 1 {
		test = &expr.Logic{Or: true, Terms: terms}
	}
	m.compiled, err = expr.CompileMatcher(test, []*expr.Column{c}, env)
	return err
}
