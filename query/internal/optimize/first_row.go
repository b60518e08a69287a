package optimize

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// stopAtFirstRow puts LIMIT 1 beneath an aggregate without keys that wants only its first row, as first does, or the
// first in which one column is not NULL, as any_value does.
func (o *optimizer) stopAtFirstRow(node plan.Node) plan.Node {
	n, ok := node.(*plan.GroupBy)
	if !ok || len(n.Keys) > 0 || len(n.Aggregates) == 0 {
		return node
	}
	leader := n.Aggregates[0]
	if !every(n.Aggregates, func(a plan.Aggregate) bool {
		return a.Func.TakesFirst && !a.Distinct && a.Filter == nil && len(a.OrderBy) == 0 && !expr.Volatile(a.Args[0]) &&
			a.Func.SeesNulls == leader.Func.SeesNulls && (a.Func.SeesNulls || expr.Equal(a.Args[0], leader.Args[0]))
	}) {
		return node
	}
	if !leader.Func.SeesNulls {
		n.Input = filter(n.Input, o.call("isnotnull", leader.Args[0]))
	}
	n.Input = &plan.Subset{Input: n.Input, Kind: plan.Head, Count: bigInt(1)}
	return n
}
