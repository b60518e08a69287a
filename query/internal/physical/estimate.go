package physical

import (
	"github.com/cairn/cairn/query/internal/plan"
)

// EstimateRows returns the rows of each node of a physical plan, given an estimator of logical nodes. Only EXPLAIN needs them.
func EstimateRows(root plan.Node, logical plan.Estimator) plan.Estimates {
	estimates := plan.Estimates{}
	if root != nil {
		estimates.Add(root, physicalEstimator{logical})
	}
	return estimates
}

// A physicalEstimator spells a node out as the logical nodes that it has replaced.
type physicalEstimator struct{ plan.Estimator }

func (p physicalEstimator) Rows(node plan.Node, inputs ...float64) float64 {
	e := p.Estimator
	rows := e.Rows(plan.Logical(node), inputs...)
	if scan := ScanOf(node); scan != nil && scan.Filter != nil {
		rows = e.Rows(&plan.Filter{Input: scan.Read, Predicate: scan.Filter}, rows)
	}
	switch n := node.(type) {
	case *KeyLookup:
		return min(rows, n.mostKeys())
	case *TopN:
		return e.Rows(&plan.Subset{Input: n.Sort, Count: n.Limit, Offset: n.Offset}, rows)
	}
	return rows
}
