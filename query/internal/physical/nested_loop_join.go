package physical

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// nestedLoopJoin takes any join that is left. It has keys only if hash joins are off, and they become conditions.
func (p *planner) nestedLoopJoin(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok {
		return nil
	}
	var terms []expr.Expr
	for _, key := range join.Keys {
		operator := "="
		if key.NullsEqual {
			operator = "is not distinct from"
		}
		term, err := expr.NewCall(operator, p.Settings, key.Left, key.Right)
		if err != nil {
			p.err = err
			return nil
		}
		terms = append(terms, term)
	}
	if terms != nil {
		join.Keys, join.On = nil, expr.And(append(terms, expr.Conjuncts(join.On)...)...)
	}
	return &Join{Join: join}
}
