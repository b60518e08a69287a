package hashjoin

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
)

// This file joins with one row, as an uncorrelated scalar subquery does. Its values are then constants,
// so a comparison with one is a filter like any other, which the scans can apply.

// runWithConstants joins with a build side of one row. It puts that row's values into the condition, which makes it a
// filter of the left side, and offers its simple terms to the scans as runtime filters.
func (j *hashJoin) runWithConstants(ctx context.Context, right *spill.Collection, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
	row, err := right.Read(right.Items[0], new(spill.Reader))
	if err != nil {
		return err
	}
	to = to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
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
		return j.left.Run(ctx, filters, to)
	}
	condition := expr.Fold(expr.Rewrite(j.on, func(e expr.Expr) expr.Expr {
		if c, ok := e.(*expr.Column); ok && pipeline.IndexOf(j.payload, c.ID) >= 0 {
			return &expr.Literal{Value: row.Columns[pipeline.IndexOf(j.payload, c.ID)].Value(0)}
		}
		return e
	}))
	for _, term := range expr.Conjuncts(condition) {
		if c, domain, exact := expr.DomainOf(term); j.node.RuntimeFilter && c != nil && len(pipeline.ColumnsIn(term)) == 1 && !expr.Fallible(term) && !expr.Volatile(term) {
			filters = append(filters, pipeline.RuntimeFilter{Column: c.ID, Filter: column.Filter{Domain: domain, Exact: exact, NewMatcher: func() (column.Matcher, error) {
				return expr.CompileMatcher(term, []*expr.Column{c}, j.x.Env)
			}}})
		}
	}
	return j.x.Filter(j.left, condition, j.left.Columns).Run(ctx, filters, to)
}
