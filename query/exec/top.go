package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec/order"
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
	cutoff  column.Cutoff
}

// candidates is the rows that one worker has kept.
type candidates struct {
	arena   *resource.Arena
	batches column.Chunk
	rows    int
}

// keepBest passes on rows that include the input's first `limit`, and the keys to sort them by.
func (x *execution) keepBest(ctx context.Context, input *operator, by []sortColumn, limit int, give func(*relation, []sortColumn) error) error {
	input = x.withMorsel(input)
	t := &topN{x: x, limit: limit, columns: input.columns, by: append(slices.Clip(by), sortColumn{position: len(input.columns) - 1})}
	t.cutoff.Greatest = by[0].descending
	var memory held
	defer memory.free()
	var byWorker []*candidates
	filter := sideFilter{input.columns[by[0].position].ID, column.Filter{
		NewMatcher: func() (column.Matcher, error) { return &cutoffMatcher{top: t}, nil },
		Cutoff:     &t.cutoff,
	}}
	err := input.run(ctx, []sideFilter{filter}, x.newOutlet(func(worker int) (push, error) {
		byWorker = append(byWorker, &candidates{arena: memory.newArena(x.memory)})
		return t.gatherer(ctx, byWorker[worker]), nil
	}))
	if err != nil {
		return err
	}
	var all column.Chunk
	for _, c := range byWorker {
		all = append(all, c.batches...)
	}
	rows, err := x.concat(ctx, t.columns, all)
	if memory.free(); err != nil {
		return err
	}
	return give(rows, t.by)
}

func (t *topN) gatherer(ctx context.Context, kept *candidates) push {
	var (
		matcher   = cutoffMatcher{top: t}
		key, out  column.Batch
		compactor column.Compactor
	)
	return func(b *column.Batch) error {
		key.Project(b, []int{t.by[0].position})
		out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
		if err := matcher.Match(&key, out.Live); err != nil || !out.Live.Any() {
			return err
		}
		kept.batches = append(kept.batches, compactor.Compact(&out).Clone(kept.arena))
		if kept.rows += out.Rows(); kept.rows < 2*t.limit+column.BatchRows/8 {
			return nil
		}
		return t.trim(ctx, kept)
	}
}

func (t *topN) trim(ctx context.Context, kept *candidates) error {
	rows, err := t.x.concat(ctx, t.columns, kept.batches)
	if kept.arena.Free(); err != nil {
		return err
	}
	return t.x.useSorted(ctx, rows, t.by, func(_ *order.Sorter, sorted []uint32) error {
		best := gatherRows(new(column.Batch), rows.Columns, sorted[:t.limit]).Clone(kept.arena)
		kept.batches, kept.rows = append(kept.batches[:0], best), t.limit
		t.tighten(best.Columns[t.by[0].position].Value(t.limit - 1))
		return nil
	})
}

func (t *topN) tighten(worst column.Value) {
	key := t.by[0]
	if worst.IsNull() && !key.nullsFirst {
		return
	}
	wanted := &column.Domain{Null: key.nullsFirst, OnlyNull: worst.IsNull(), Max: worst}
	if key.descending {
		wanted.Min, wanted.Max = worst, column.Value{}
	}
	for {
		old := t.cutoff.Domain.Load()
		if old != nil && !t.before(worst, t.worstIn(old)) || t.cutoff.Domain.CompareAndSwap(old, wanted) {
			return
		}
	}
}

func (t *topN) worstIn(wanted *column.Domain) column.Value {
	if t.by[0].descending {
		return wanted.Min
	}
	return wanted.Max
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
	wanted   *column.Domain
	compiled column.Matcher
}

func (m *cutoffMatcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if wanted := m.top.cutoff.Domain.Load(); wanted != m.wanted {
		if err := m.compile(b.Columns[0].Type, m.top.worstIn(wanted)); err != nil {
			return err
		}
		m.wanted = wanted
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
