package plan

import "slices"

// Sorted reports whether the query has asked for an order of the node's rows.
func Sorted(node Node) bool {
	switch n := node.(type) {
	case *Sort:
		return true
	case *Subset:
		return n.Kind == SampleRows || Sorted(n.Input)
	case *Map, *Filter, *Unnest, *Union:
		return slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return Sorted(*input) })
	case *Window: // one that only numbers the rows keeps their order
		return n.Partition == nil && n.Order == nil && len(n.Calls) == 1 && n.Calls[0].Kind == RowNumber && n.Calls[0].OrderBy == nil && Sorted(n.Input)
	case *With:
		return Sorted(n.Shared) || Sorted(n.Input)
	case *Join:
		return (n.Kind == Single || n.Kind == Mark) && Sorted(n.Left)
	}
	return false
}
