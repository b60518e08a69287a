package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/resource"
)

// neighboursIn returns the item that sorts at n, and the one after it if asked, or else the same again.
// It reorders the list.
func neighboursIn(memory *resource.Account, list []int64, n int, both bool) (item, next int64) {
	if selectNth(memory, list, n); both {
		return list[n], slices.Min(list[n+1:])
	}
	return list[n], list[n]
}

// selectNth moves the item that sorts at n there, with none greater before it and none less after,
// unless the work that memory is for is cancelled.
func selectNth(memory *resource.Account, list []int64, n int) {
	const smallList = 12
	// The rounds are counted so that no input takes quadratic time.
	for rounds := 4 * bits.Len(uint(len(list))); len(list) > smallList && rounds > 0; rounds-- {
		pivot := pivotFor(list, n)
		less := moveLessToFront(memory, list, pivot)
		if len(list) > itemsPerCheck && memory.Cancelled() {
			return
		}
		if less == 0 { // the pivot is the least, so set apart its equals
			if less = len(list); pivot < math.MaxInt64 {
				less = moveLessToFront(memory, list, pivot+1)
			}
			if n < less {
				return
			}
		}
		if n < less {
			list = list[:less]
		} else {
			list, n = list[less:], n-less
		}
	}
	slices.Sort(list)
}

// pivotFor aims, in a long list, a little past the n-th item as seen from the nearer end, so that few are left with it.
func pivotFor(list []int64, n int) int64 {
	const samples, margin = 128, 8
	if len(list) < 16*samples {
		a, b, c := list[0], list[len(list)/2], list[len(list)-1]
		return max(min(a, b), min(max(a, b), c))
	}
	var sample [samples]int64
	for i := range sample {
		sample[i] = list[i*(len(list)/samples)]
	}
	slices.Sort(sample[:])
	if rank := n * samples / len(list); rank >= samples/2 {
		return sample[rank-margin]
	}
	return sample[n*samples/len(list)+margin]
}

// moveLessToFront has no branch on the values, which would be mispredicted half the time.
func moveLessToFront(memory *resource.Account, list []int64, pivot int64) (less int) {
	for start := 0; start < len(list) && (start == 0 || !memory.Cancelled()); start += itemsPerCheck {
		some := list[:min(start+itemsPerCheck, len(list))]
		for i := start; i < len(some); i++ {
			item := some[i]
			some[i], some[less] = some[less], item
			if item < pivot {
				less++
			}
		}
	}
	return less
}
