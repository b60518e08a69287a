package physical

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// scalarJoin applies to a join without keys, such as that of an uncorrelated scalar subquery. If the right side turns
// out to be one row, its values become constants, and the condition becomes a filter on the left side.
// With any other number of rows the join falls back to a range search or a nested loop.
func (p *planner) scalarJoin(node plan.Node) plan.Node {
	join, ok := node.(*Join)
	if !ok || len(join.Keys) > 0 {
		return nil
	}
	// An outer join has to keep the rows that a filter would drop.
	join.Scalar = join.Kind == plan.Inner || join.On == nil && (join.Kind == plan.Left || join.Kind == plan.Single)
	if !join.Scalar {
		return nil
	}
	return join
}

// atMostOneRow reports whether the form of a plan shows that it has no second row.
func atMostOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *HashAggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Map, *plan.Filter:
		return atMostOneRow(*n.Inputs()[0])
	case *plan.Subset:
		return n.Kind != plan.SampleFraction && isOne(n.Count)
	case *TopN:
		return isOne(n.Limit)
	}
	return false
}

func isOne(e expr.Expr) bool {
	literal, ok := e.(*expr.Literal)
	return ok && !literal.Value.IsNull() && literal.Value.Int() == 1
}
