package optimize

import "github.com/cairn/cairn/query/internal/plan"

// pushDownLimit is limit pushdown. It moves a Subset beneath Maps, so that they compute only the rows that are kept and
// a Sort beneath them can become a top-N. It merges a limit with an offset beneath it.
func (o *optimizer) pushDownLimit(node plan.Node) plan.Node {
	subset, ok := node.(*plan.Subset)
	if !ok {
		return node
	}
	switch input := subset.Input.(type) {
	case *plan.Map:
		subset.Input = input.Input
		input.Input = o.pushDownLimit(subset)
		return input
	case *plan.Subset:
		if subset.Kind == plan.Head && input.Kind == plan.Head && subset.Offset == nil && input.Count == nil {
			input.Count = subset.Count
			return input
		}
	}
	return subset
}
