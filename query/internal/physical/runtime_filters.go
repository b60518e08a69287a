package physical

import (
	"slices"

	"github.com/cairn/cairn/query/internal/plan"
)

// runtimeFilters lets an operator offer the scans beneath it a test on one column, which it learns as it runs:
// the keys of a join's right side, the constants of a scalar join, or the worst row of a top-N.
// The operator would drop the rows that fail it anyway, so a scan is free to apply the test or not.
func (p *planner) runtimeFilters(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *TopN:
		n.RuntimeFilter = true
		return n
	case *Join:
		plainKey := slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool { return uncast(key.Left) != nil })
		if plainKey && n.Kind.DropsUnmatchedLeft() || n.Scalar && n.On != nil {
			n.RuntimeFilter = true
			return n
		}
	}
	return nil
}
