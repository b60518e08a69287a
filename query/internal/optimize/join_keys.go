package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// extractKeys turns the equalities between the two sides of a join into its keys.
//
// A key is computed for every row of its side, matched or not. So an equality that can fail is
// one only if it comes first, or if the join would otherwise have to try every pair of rows.
func (o *optimizer) extractKeys(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok {
		return node
	}
	right := outputsOf(join.Right)
	var rest []expr.Expr
	for i, term := range expr.Conjuncts(join.On) {
		key, ok := asKey(term, right)
		if ok && i > 0 && expr.Fallible(term) {
			key, ok = lenientKey(key)
		}
		if ok {
			join.Keys = append(join.Keys, key)
		} else {
			rest = append(rest, term)
		}
	}
	for i := 0; i < len(rest) && len(join.Keys) == 0; i++ {
		if key, ok := asKey(rest[i], right); ok {
			join.Keys, rest = append(join.Keys, key), slices.Delete(rest, i, i+1)
		}
	}
	join.On = expr.And(rest...)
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
