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

func (m *cutoffMatcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if wanted := m.Domain.Load(); wanted != m.wanted {
		if err := m.compile(b.Columns[0].Type, m.worstIn(wanted)); err != nil {
			return err
		}
		m.wanted = wanted
	}
	if m.compiled == nil {
		return nil
	}
	return m.compiled.Match(b, keep)
}

// compile makes the matcher for the values of a type that do not sort after worst.
func (m *cutoffMatcher) compile(t column.Type, worst column.Value) (err error) {
	key, env, c := m.key, m.x.Env, &expr.Column{Of: t}
	var terms []expr.Expr
	add := func(name string, args ...expr.Expr) {
		if err == nil {
			var term expr.Expr
			term, err = expr.NewCall(name, env.Settings, args...)
			terms = append(terms, term)
		}
	}
	comparison := "<"
	if key.Descending {
		comparison = ">"
	}
	if !m.dropsTies {
		comparison += "="
	}
	if !worst.IsNull() {
		add(comparison, c, &expr.Literal{Value: worst})
	}
	if key.NullsFirst {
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
