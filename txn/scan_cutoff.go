package txn

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// bestFirst returns the parts' numbers in the order that tightens a cutoff soonest: tails, which
// have no statistics and the newest rows, and then row groups by their best value.
func bestFirst(parts []partView, f *column.Filter) []int {
	order, best := make([]int, len(parts)), make([]column.Value, len(parts))
	for i := range parts {
		if order[i] = i; parts[i].part.sealed() {
			stats := parts[i].Meta(f.Columns[0]).Stats()
			if best[i] = stats.Min; f.Cutoff.Greatest {
				best[i] = stats.Max
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		if f.Cutoff.Greatest || best[a].IsNull() || best[b].IsNull() {
			a, b = b, a
		}
		return column.Compare(best[a], best[b])
	})
	return order
}

// beyondCutoff reports whether statistics show that a part has no row that the filter still wants.
func (v *partView) beyondCutoff(f column.Filter) bool {
	if f.Cutoff == nil || !v.part.sealed() {
		return false
	}
	wanted := f.Cutoff.Domain.Load()
	return wanted != nil && wanted.Overlap(v.Meta(f.Columns[0]).Stats()) == column.OverlapNone
}
