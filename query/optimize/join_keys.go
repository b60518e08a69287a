package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/plan"
)

// extractKeys turns the equalities between the two sides of a join into its keys.
//
// A key is computed for every row of its side, matched or not. So an equality that can fail
// stays behind the other keys, unless there are none: the join would then try every pair.
func (o *optimizer) extractKeys(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok {
		return node
	}
	right := setOf(join.Right.Columns())
	terms := expr.Conjuncts(join.On)
	for _, fallible := range []bool{false, true} {
		if len(join.Keys) > 0 {
			break
		}
		terms = slices.DeleteFunc(terms, func(term expr.Expr) bool {
			key, ok := asKey(term, right)
			if ok = ok && expr.Fallible(term) == fallible; ok {
				join.Keys = append(join.Keys, key)
			}
			return ok
		})
	}
	join.On = expr.And(terms...)
	if key, ok := asKey(join.Test, right); ok {
		join.Test = join.Test.WithChildren([]expr.Expr{key.Left, key.Right})
	}
	return join
}

func asKey(term expr.Expr, right columnSet) (key plan.JoinKey, ok bool) {
	a, b, ok := equality(term)
	if !ok || expr.Volatile(term) {
		return key, false
	}
	if right.readBy(a) {
		a, b = b, a
	}
	op, _ := operation(term)
	key = plan.JoinKey{Left: a, Right: b, NullsEqual: op == function.OpNotDistinct}
	return key, right.reach(a) == outside && right.reach(b) == inside
}
