package exec

import (
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/window"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *compiler) compileFilter(n *plan.Filter) (*pipeline.Operator, error) {
	terms := expr.Conjuncts(x.Bind(n.Predicate))
	compileInput := func() (*pipeline.Operator, error) { return x.Compile(n.Input) }
	switch input := n.Input.(type) {
	case *plan.Read:
		var pushed []expr.Expr
		pushed, terms = splitForScan(input, terms)
		compileInput = func() (*pipeline.Operator, error) {
			op, err := x.compileRead(input, pushed)
			return x.Profile.observe(input, op), err
		}
	case *plan.Window:
		compileInput = func() (*pipeline.Operator, error) {
			op, err := window.Compile(x.Execution, withFewerRows(input, terms))
			return x.Profile.observe(input, op), err
		}
	}
	x.Use(terms, 1)
	input, err := compileInput()
	x.Use(terms, -1)
	if err != nil || len(terms) == 0 {
		return input, err
	}
	return x.Filter(input, expr.And(terms...), x.Used(input.Columns)), nil
}
