package exec

import (
	"context"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *execution) compileFilter(n *plan.Filter) (*operator, error) {
	terms := expr.Conjuncts(x.bind(n.Predicate))
	compileInput := func() (*operator, error) { return x.compile(n.Input) }
	switch input := n.Input.(type) {
	case *plan.Read:
		var pushed []expr.Expr
		pushed, terms = splitForScan(input, terms)
		compileInput = func() (*operator, error) {
			op, err := x.compileRead(input, pushed)
			return x.Profile.observe(input, op), err
		}
	case *plan.Window:
		compileInput = func() (*operator, error) {
			op, err := x.compileWindow(withFewerRows(input, terms))
			return x.Profile.observe(input, op), err
		}
	}
	x.use(terms, 1)
	input, err := compileInput()
	x.use(terms, -1)
	if err != nil || len(terms) == 0 {
		return input, err
	}
	return x.filter(input, expr.And(terms...), x.used(input.columns)), nil
}

// filter returns an operator with some columns of the rows that pass.
func (x *execution) filter(input *operator, predicate expr.Expr, columns []*expr.Column) *operator {
	op := *input
	op.columns = columns
	positions := positionsIn(input.columns, op.columns)
	stage := func(_ int, next push) (push, error) {
		matcher, err := expr.CompileMatcher(predicate, input.columns, &x.Env.Env)
		out, keep, next := new(column.Batch), bitmap.Mask(nil), thinned(next)
		return func(b *column.Batch) error {
			keep = b.LiveCopy(keep)
			if err := matcher.Match(b, keep); err != nil {
				return err
			}
			out.Project(b, positions)
			out.Live = keep
			return next(out)
		}, err
	}
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return input.run(ctx, filters, to.through(stage))
	}
	return &op
}
