package sort

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
)

// A cutoff is the worst value of a sort key that is still wanted. It is safe for concurrent use.
type cutoff struct {
	column.Cutoff
	x   *pipeline.Execution
	key Column
}

// filter returns the cutoff as a filter on a column. If its key is the last, only the order of the rows settles a tie.
func (c *cutoff) filter(id expr.ColumnID, lastKey bool) pipeline.RuntimeFilter {
	return pipeline.RuntimeFilter{
		Column:              id,
		Filter:              column.Filter{Cutoff: &c.Cutoff, NewMatcher: func() (column.Matcher, error) { return &cutoffMatcher{cutoff: c}, nil }},
		NewUnorderedMatcher: func() (column.Matcher, error) { return &cutoffMatcher{cutoff: c, dropsTies: lastKey}, nil },
	}
}

// unbeatable reports whether no row of a column sorts before a value.
func (c *cutoff) unbeatable(value column.Value, stats column.Stats) bool {
	if value.IsNull() {
		return c.key.NullsFirst
	}
	best := stats.Min
	if c.key.Descending {
		best = stats.Max
	}
	return !best.IsNull() && (stats.NoNulls || !c.key.NullsFirst) && value.Type.Equal(best.Type) && !c.before(best, value)
}

// tighten moves the cutoff to worst, unless another worker has moved it further.
func (c *cutoff) tighten(worst column.Value) {
	key := c.key
	if worst.IsNull() && !key.NullsFirst {
		return
	}
	wanted := &column.Domain{Null: key.NullsFirst, OnlyNull: worst.IsNull(), Max: worst}
	if key.Descending {
		wanted.Min, wanted.Max = worst, column.Value{}
	}
	for {
		old := c.Domain.Load()
		if old != nil && !c.before(worst, c.worstIn(old)) || c.Domain.CompareAndSwap(old, wanted) {
			return
		}
	}
}

func (c *cutoff) worstIn(wanted *column.Domain) column.Value {
	if c.key.Descending {
		return wanted.Min
	}
	return wanted.Max
}

func (c *cutoff) before(a, b column.Value) bool {
	key := c.key
	if a.IsNull() || b.IsNull() {
		return a.IsNull() != b.IsNull() && a.IsNull() == key.NullsFirst
	}
	if key.Descending {
		a, b = b, a
	}
	return column.Compare(a, b) < 0
}

// A cutoffMatcher keeps the rows whose key is not after the cutoff, as that moves.
type cutoffMatcher struct {
	*cutoff
	dropsTies bool
	wanted    *column.Domain
	compiled  column.Matcher
}

func (m *cutoffMatcher) Match(b *column.Batch, keep bitmap.Mask) (err error) {
	if wanted := m.Domain.Load(); wanted != m.wanted {
		if m.compiled, err = compileBound(m.x, m.key, b.Columns[0].Type, m.worstIn(wanted), m.dropsTies); err != nil {
			return err
		}
		m.wanted = wanted
	}
	if m.compiled == nil {
		return nil
	}
	return m.compiled.Match(b, keep)
}

// compileBound makes the matcher for the values of a type that sort before a bound or, unless it is strict, with it.
func compileBound(x *pipeline.Execution, key Column, t column.Type, bound column.Value, strict bool) (_ column.Matcher, err error) {
	c := &expr.Column{Of: t}
	call := func(name string, args ...expr.Expr) (test expr.Expr) {
		if err == nil {
			test, err = expr.NewCall(name, x.Settings, args...)
		}
		return test
	}
	comparison := "<"
	if key.Descending {
		comparison = ">"
	}
	if !strict {
		comparison += "="
	}
	var test expr.Expr
	switch {
	case !bound.IsNull() && key.NullsFirst:
		test = &expr.Logic{Or: true, Terms: []expr.Expr{call(comparison, c, &expr.Literal{Value: bound}), call("isnull", c)}}
	case !bound.IsNull():
		test = call(comparison, c, &expr.Literal{Value: bound})
	case key.NullsFirst == strict: // nothing comes before the first NULLs, or after the last
		test = &expr.Literal{Value: column.NewBool(!strict)}
	case key.NullsFirst:
		test = call("isnull", c)
	default:
		test = call("isnotnull", c)
	}
	if err != nil {
		return nil, err
	}
	return expr.CompileMatcher(test, []*expr.Column{c}, x.Env)
}
