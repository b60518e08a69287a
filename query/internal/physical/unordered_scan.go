package physical

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// unorderedScan applies to an aggregate that takes its rows in any order, directly above the scan of a table.
// The scan may then deliver equal values as one constant vector, as when an encoding has counted
// them in runs, and the aggregate takes them in one step.
func (p *planner) unorderedScan(node plan.Node) plan.Node {
	aggregate, ok := node.(*HashAggregate)
	if !ok {
		return nil
	}
	scan, ok := aggregate.Input.(*Scan)
	if !ok || scan.Source != nil || leastNeed(aggregate) == column.NeedRows {
		return nil
	}
	scan.Need = column.NeedValues
	return aggregate
}
