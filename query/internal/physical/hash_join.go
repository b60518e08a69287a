package physical

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// hashJoin applies to a join that has keys, and to the mark join of an IN, whose test becomes the key.
func (p *planner) hashJoin(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok {
		return nil
	}
	if len(join.Keys) > 0 {
		return &Join{Join: join}
	}
	test, ok := join.Test.(*expr.Call)
	if !ok || join.On != nil || test.Func.Op != function.OpEqual {
		return nil
	}
	right := join.Right.Columns()
	for side, left := range test.Args {
		if other := test.Args[1-side]; !reads(left, right) && !readsOther(other, right) {
			join.Keys, join.Test = []plan.JoinKey{{Left: left, Right: other}}, nil
			return &Join{Join: join, NullAware: true}
		}
	}
	return nil
}
