package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file joins with one row, as an uncorrelated scalar subquery does. Its values are then constants,
// so a comparison with one is a filter like any other, which the scans can apply.

// takesConstants reports whether runWithConstants can do a join whose right side has one row.
func (j *join) takesConstants() bool {
	return len(j.leftKeys) == 0 && (j.kind == plan.Inner || j.on == nil && (j.kind == plan.Left || j.kind == plan.Single))
}

func (j *join) runWithConstants(ctx context.Context, right *collection, filters []sideFilter, to *outlet) error {
	row, err := right.read(right.items[0], new(spillReader))
	if err != nil {
		return err
	}
	to = to.through(func(_ int, next push) (push, error) {
		out := column.NewBatch(len(j.out.columns))
		return func(b *column.Batch) error {
			out.Len, out.Live = b.Len, b.Live
			for i, position := range j.out.left {
				out.Columns[i].Alias(b.Columns[position])
			}
			for i, position := range j.out.right {
				out.Columns[len(j.out.left)+i].Broadcast(row.Columns[position], 0, b.Len)
			}
			return next(out)
		}, nil
	})
	if j.on == nil {
		return j.left.run(ctx, filters, to)
	}
	condition := expr.Fold(expr.Rewrite(j.on, func(e expr.Expr) expr.Expr {
		if c, ok := e.(*expr.Column); ok && indexOf(j.payload, c.ID) >= 0 {
			return &expr.Literal{Value: row.Columns[indexOf(j.payload, c.ID)].Value(0)}
		}
		return e
	}))
	for _, term := range expr.Conjuncts(condition) {
		if c, domain, exact := expr.DomainOf(term); c != nil && len(columnsIn(term)) == 1 && !expr.Fallible(term) && !expr.Volatile(term) {
			filters = append(filters, sideFilter{c.ID, column.Filter{Domain: domain, Exact: exact, NewMatcher: func() (column.Matcher, error) {
				return expr.CompileMatcher(term, []*expr.Column{c}, &j.x.Env.Env)
			}}})
		}
	}
	return j.x.filter(j.left, condition, j.left.columns).run(ctx, filters, to)
}
