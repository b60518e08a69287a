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
	// A list counts as long from shortListItems. Its pieces grow with it, up to maxPieceItems.
	shortListItems = 4 << 10
	maxPieceItems  = 256 << 10
)

// A longList is numbers in no order, in pieces: it grows and changes hands without a copy.
type longList struct {
	memory *resource.Account
	pieces [][]int64
	length int
}

func (l *longList) add(items []int64) {
	for len(items) > 0 {
		if last := len(l.pieces) - 1; last < 0 || len(l.pieces[last]) == cap(l.pieces[last]) {
			l.pieces = append(l.pieces, resource.Alloc[int64](l.memory, min(max(l.length/4, shortListItems), maxPieceItems))[:0])
		}
		piece := &l.pieces[len(l.pieces)-1]
		n := min(len(items), cap(*piece)-len(*piece))
		*piece, items, l.length = append(*piece, items[:n]...), items[n:], l.length+n
	}
}

// takeOver empties another list into l.
func (l *longList) takeOver(other *longList) {
	for _, piece := range other.pieces {
		other.memory.Release(8 * int64(cap(piece)))
		l.memory.Charge(8 * int64(cap(piece)))
	}
	l.pieces, l.length = append(l.pieces, other.pieces...), l.length+other.length
	other.pieces, other.length = nil, 0
}

func (l *longList) free() {
	for _, piece := range l.pieces {
		resource.Free(l.memory, piece)
	}
	l.pieces, l.length = nil, 0
}

// neighbours is neighboursIn. It reads the list once, and keeps only the items between two bounds that a sample suggests.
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
	for _, piece := range l.pieces {
		for ; at < start+len(piece); at = len(sample)*step + int(random.Uint64()%uint64(step)) {
			sample = append(sample, piece[at-start])
		}
		start += len(piece)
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
	for _, piece := range l.pieces {
		if l.memory.Cancelled() {
			return 0, 0, false
		}
		for items := range slices.Chunk(piece, column.BatchRows) {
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
