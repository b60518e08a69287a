package physical

import (
	"github.com/cairn/cairn/query/internal/plan"
)

// An Estimator guesses how many rows a logical node gives, from those of its inputs.
// It is shown each node once, after the node's inputs.
type Estimator interface {
	Rows(node plan.Node, inputs ...float64) float64
	// SetShared tells it the rows that References to a label will read.
	SetShared(label *plan.Label, rows float64, from plan.Node)
}

// EstimateRows returns the rows that each node of a physical plan is expected to give. Only EXPLAIN needs them.
func EstimateRows(root plan.Node, e Estimator) map[plan.Node]float64 {
	estimates := map[plan.Node]float64{}
	var visit func(node plan.Node) float64
	visit = func(node plan.Node) float64 {
		var inputs []float64
		for i, input := range node.Inputs() {
			inputs = append(inputs, visit(*input))
			if label, _ := plan.Shared(node); label != nil && i == 0 {
				e.SetShared(label, inputs[0], *input)
			}
		}
		estimates[node] = estimate(node, inputs, e)
		return estimates[node]
	}
	if root != nil {
		visit(root)
	}
	return estimates
}

// estimate spells a node out as the logical nodes that it has replaced.
func estimate(node plan.Node, inputs []float64, e Estimator) float64 {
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
