package physical

import (
	"github.com/cairn/cairn/query/internal/plan"
)

// pushLimit tells a scan without a filter how many of its rows are wanted, so that a few rows do not
// start a worker on every core. The Subset stays, and is what cuts the rows.
func (p *planner) pushLimit(node plan.Node) plan.Node {
	limit, ok := node.(*plan.Subset)
	if !ok || limit.Kind != plan.Head || limit.Count == nil || plan.VolatileExpr(limit.Count) || limit.Offset != nil && plan.VolatileExpr(limit.Offset) {
		return nil
	}
	scan, ok := limit.Input.(*Scan)
	if !ok || scan.Filter != nil {
		return nil
	}
	scan.Limit, scan.Offset = limit.Count, limit.Offset
	return limit
}
