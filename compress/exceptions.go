package compress

import (
	"slices"

	"github.com/cairn/cairn/simd"
)

// exceptions are the few values that a stream does not hold, with their places.
//
//	stream of counts per block, stream of positions within the block, stream of values
type exceptions[T simd.Lane] struct {
	starts    []uint32 // of each block's, and of the end
	positions []uint16
	values    []T
}

// positionBits is what the place of an exception costs.
const positionBits = 10

// add records an exception. Rows must ascend.
func (x *exceptions[T]) add(row int, value T) {
	for len(x.starts) <= row/BlockLen {
		x.starts = append(x.starts, uint32(len(x.values)))
	}
	x.positions, x.values = append(x.positions, uint16(row%BlockLen)), append(x.values, value)
}

func (x *exceptions[T]) append(dst []byte, rows int, p plan) []byte {
	for len(x.starts) <= blockCount(rows) {
		x.starts = append(x.starts, uint32(len(x.values)))
	}
	return appendStream(appendStream(appendStarts(dst, x.starts, p), x.positions, p), x.values, p)
}

func parseExceptions[T simd.Lane](c *Cursor, rows int) (x exceptions[T]) {
	x.starts = parseStarts(c, rows)
	if c.err != nil {
		return x
	}
	count := int(x.starts[blockCount(rows)])
	x.positions, x.values = parseAll[uint16](c, count), parseAll[T](c, count)
	for block := 0; block < blockCount(rows) && c.err == nil; block++ {
		positions, _ := x.in(block)
		c.Require(ascendsBelow(positions, blockRows(rows, block)), "exceptions are out of order")
	}
	return x
}

func ascendsBelow(positions []uint16, limit int) bool {
	last := -1
	for _, position := range positions {
		if int(position) <= last {
			return false
		}
		last = int(position)
	}
	return last < limit
}

func (x *exceptions[T]) in(block int) ([]uint16, []T) {
	start, end := x.starts[block], x.starts[block+1]
	return x.positions[start:end], x.values[start:end]
}

// patch writes a block's exceptions over its decoded values.
func (x *exceptions[T]) patch(dst []T, block int) {
	positions, values := x.in(block)
	for i, position := range positions {
		dst[position] = values[i]
	}
}

// patchGathered is patch for the values at wanted positions.
func (x *exceptions[T]) patchGathered(dst []T, block int, wanted []uint16) {
	positions, values := x.in(block)
	if len(positions) == 0 {
		return
	}
	var marked [BlockLen / 64]uint64
	for _, position := range positions {
		marked[position%BlockLen/64] |= 1 << (position % 64)
	}
	for i, position := range wanted {
		position %= BlockLen
		if marked[position/64]>>(position%64)&1 != 0 {
			at, _ := slices.BinarySearch(positions, position)
			dst[i] = values[at]
		}
	}
}

// appendStarts stores where each block's part of some list begins, and where the last one ends.
// No block has more items than rows.
func appendStarts(dst []byte, starts []uint32, p plan) []byte {
	counts := make([]uint16, len(starts)-1)
	for i := range counts {
		counts[i] = uint16(starts[i+1] - starts[i])
	}
	return appendStream(dst, counts, p)
}

func parseStarts(c *Cursor, rows int) []uint32 {
	counts := parseAll[uint16](c, blockCount(rows))
	starts := make([]uint32, len(counts)+1)
	for block, count := range counts {
		c.Require(int(count) <= blockRows(rows, block), "a block has more items than rows")
		starts[block+1] = starts[block] + uint32(count)
	}
	c.Hold(2 * len(starts))
	return starts
}
