package physical

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// A HashAggregate keeps the states of each group in a table, which is an array if the keys' bounds allow.
// Without keys there is one group and no table, and EXPLAIN calls it Aggregate.
type HashAggregate struct{ *plan.GroupBy }

// hashAggregate is the one way to group rows. It notices by itself when keys arrive in order, and when to spill.
func (p *planner) hashAggregate(node plan.Node) plan.Node {
	if groupBy, ok := node.(*plan.GroupBy); ok {
		return &HashAggregate{groupBy}
	}
	return nil
}

// leastNeed returns how little of its input's rows an aggregate depends on.
func leastNeed(n *HashAggregate) column.Need {
	need := column.NeedBounds
	if len(n.Keys) > 0 {
		need = column.NeedValues
	}
	for _, a := range n.Aggregates {
		switch {
		case a.Func.Ordered:
			return column.NeedRows
		case !a.Func.FromBounds || a.Distinct || a.Filter != nil || slices.ContainsFunc(a.Args, isComputed):
			need = column.NeedValues
		}
	}
	return need
}

func (n *HashAggregate) Logical() plan.Node { return n.GroupBy }

func (n *HashAggregate) Describe(f *plan.Formatter) string {
	if len(n.Keys) == 0 {
		return f.Renamed("Aggregate", n.GroupBy)
	}
	return f.Renamed("HashAggregate", n.GroupBy)
}
