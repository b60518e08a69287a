package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

const (
	// A list counts as long from shortListItems. Its blocks grow with it, up to maxBlockItems.
	shortListItems = 4 << 10
	maxBlockItems  = 256 << 10
)

// A longList is an unordered list of numbers, held in blocks so that it can grow, and be merged into another, without a
// copy.
type longList struct {
	memory *resource.Account
	blocks [][]int64
	length int
}

func (l *longList) add(items []int64) {
	for len(items) > 0 {
		if last := len(l.blocks) - 1; last < 0 || len(l.blocks[last]) == cap(l.blocks[last]) {
			l.blocks = append(l.blocks, resource.Alloc[int64](l.memory, min(max(l.length/4, shortListItems), maxBlockItems))[:0])
		}
		block := &l.blocks[len(l.blocks)-1]
		n := min(len(items), cap(*block)-len(*block))
		*block, items, l.length = append(*block, items[:n]...), items[n:], l.length+n
	}
}

// takeOver empties another list into l.
func (l *longList) takeOver(other *longList) {
	for _, block := range other.blocks {
		other.memory.Release(8 * int64(cap(block)))
		l.memory.Charge(8 * int64(cap(block)))
	}
	l.blocks, l.length = append(l.blocks, other.blocks...), l.length+other.length
	other.blocks, other.length = nil, 0
}

func (l *longList) free() {
	for _, block := range l.blocks {
		resource.Free(l.memory, block)
	}
	l.blocks, l.length = nil, 0
}

// neighbours is neighboursIn for a long list, in the manner of Floyd and Rivest: a sample suggests two bounds around
// the wanted rank, and one pass keeps only the items between them. If the bounds miss, a second pass keeps all.
func (l *longList) neighbours(first, last int) (item, next int64) {
	lo, hi := l.boundsAround(first)
	item, next, found := l.neighboursWithin(lo, hi, first, last)
	if !found && !l.memory.Cancelled() {
		item, next, _ = l.neighboursWithin(math.MinInt64, math.MaxInt64, first, last)
	}
	return item, next
}

// boundsAround returns bounds that miss the item at n less than once in ten thousand times.
func (l *longList) boundsAround(n int) (lo, hi int64) {
	const itemsPerSample, maxSamples = 64, 8 << 10
	step, random := max(itemsPerSample, l.length/maxSamples), rand.NewPCG(0, 0)
	sample := make([]int64, 0, l.length/step+1)
	// The samples fall unevenly, since data often has a period.
	start, at := 0, 0
	for _, block := range l.blocks {
		for ; at < start+len(block); at = len(sample)*step + int(random.Uint64()%uint64(step)) {
			sample = append(sample, block[at-start])
		}
		start += len(block)
	}
	rank, margin := n/step, 2+2*int(math.Sqrt(float64(len(sample))))
	lo, hi = math.MinInt64, math.MaxInt64
	if rank >= margin {
		lo, _ = neighboursIn(l.memory, sample, rank-margin, rank-margin)
	}
	if rank+margin < len(sample) {
		hi, _ = neighboursIn(l.memory, sample, rank+margin, rank+margin)
	}
	return lo, hi
}

// neighboursWithin is neighbours for items that are from lo to hi. Those equal to a bound, which may be
// most of the list, are only counted.
func (l *longList) neighboursWithin(lo, hi int64, first, last int) (item, next int64, found bool) {
	var inner []int64
	defer func() { resource.Free(l.memory, inner) }()
	var below, upToLo, upToHi int
	var mask, outer bitmap.Mask
	for _, block := range l.blocks {
		if l.memory.Cancelled() {
			return 0, 0, false
		}
		for items := range slices.Chunk(block, column.BatchRows) {
			below += len(items) - markRange(&mask, items, lo, math.MaxInt64).Count()
			upToHi += markRange(&mask, items, math.MinInt64, hi).Count()
			upToLo += markRange(&outer, items, math.MinInt64, lo).Count()
			outer.Or(markRange(&mask, items, hi, math.MaxInt64))
			outer.Invert(len(items))
			kept := len(inner)
			inner = resource.Grow(l.memory, inner, kept+outer.Count())
			simd.Compact(resource.Cast[uint64](inner[kept:]), resource.Cast[uint64](items), outer)
		}
	}
	if first < below || last >= upToHi {
		return 0, 0, false
	}
	if len(inner) > 0 {
		place := func(at int) int { return min(max(at-upToLo, 0), len(inner)-1) }
		item, next = neighboursIn(l.memory, inner, place(first), place(last))
	}
	orBound := func(at int, item int64) int64 {
		switch {
		case at < upToLo:
			return lo
		case at >= upToLo+len(inner):
			return hi
		}
		return item
	}
	return orBound(first, item), orBound(last, next), true
}
