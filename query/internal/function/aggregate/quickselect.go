package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// sortedItems is the length up to which a list is simply sorted.
const sortedItems = 12

// neighboursIn is quickselect, with SIMD partitioning. It returns the items that would be at first and at last if the
// list were sorted; last is first or first+1. It may reorder the list. If the query is cancelled, the result is
// arbitrary.
func neighboursIn(memory *resource.Account, list []int64, first, last int) (item, next int64) {
	if len(list) <= sortedItems {
		slices.Sort(list)
		return list[first], list[last]
	}
	scratch := resource.Alloc[uint64](memory, len(list)+bitmap.Words(len(list)))
	defer resource.Free(memory, scratch)
	mask := bitmap.Mask(scratch[len(list):])
	marked := func() []int64 {
		return resource.Cast[int64](scratch[:simd.Compact(scratch, resource.Cast[uint64](list), mask)])
	}
	// The rounds are counted so that no input takes quadratic time.
	for rounds := 4 * bits.Len(uint(len(list))); len(list) > sortedItems && rounds > 0; rounds-- {
		if len(list) > itemsPerCheck && memory.Cancelled() {
			return 0, 0
		}
		a, b, c := list[0], list[len(list)/2], list[len(list)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		switch lower := markRange(&mask, list, math.MinInt64, pivot).Count(); {
		case lower == len(list): // the pivot is the greatest, so set apart its equals
			markRange(&mask, list, pivot, pivot).Invert(len(list))
			if list = marked(); first >= len(list) {
				return pivot, pivot
			} else if last == len(list) {
				return slices.Max(list), pivot
			}
		case last < lower:
			list = marked()
		default:
			mask.Invert(len(list))
			list = marked()
			if first < lower {
				return pivot, slices.Min(list)
			}
			first, last = first-lower, last-lower
		}
	}
	slices.Sort(list)
	return list[first], list[last]
}

// markRange resets a mask to the items from lo to hi.
func markRange(mask *bitmap.Mask, items []int64, lo, hi int64) bitmap.Mask {
	*mask = mask.Filled(len(items))
	simd.KeepRange(*mask, resource.Cast[uint64](items), uint64(lo), uint64(hi))
	return *mask
}
