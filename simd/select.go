package simd

import "math/bits"

// Positions writes first+i to dst for each set bit i of mask, and returns how
// many there are. It touches no more of dst than that.
func Positions(dst []uint16, mask []uint64, first uint16) int {
	count := Count(mask)
	dst = prefix(dst, count)
	words, n := positionsVector(dst, mask, first)
	for w := words; n < count; w++ {
		start := first + uint16(w*64)
		for live := mask[w]; live != 0; live &= live - 1 {
			dst[n] = start + uint16(bits.TrailingZeros64(live))
			n++
		}
	}
	return count
}

// Compact copies the values that mask selects to dst, in order, and returns
// how many there are. It touches no more of dst than that, and dst may be src.
func Compact[T Lane](dst, src []T, mask []uint64) int {
	mask = prefix(mask, maskWords(len(src)))
	whole := len(src) / 64
	count := Count(mask[:whole])
	if whole < len(mask) {
		count += bits.OnesCount64(mask[whole] & lowBits(len(src)%64))
	}
	dst = prefix(dst, count)
	words, n := compactVector(dst, src, mask[:whole])
	for w := words; n < count; w++ {
		rows := wordRows(src, w)
		for live := mask[w] & lowBits(len(rows)); live != 0; live &= live - 1 {
			dst[n] = rows[bits.TrailingZeros64(live)]
			n++
		}
	}
	return count
}

// A Table maps up to 16 bytes to others, and fits one register.
type Table [16]uint8

// Lookup sets dst[i] to the table's entry for the low four bits of src[i].
func Lookup(dst, src []uint8, table *Table) {
	dst = prefix(dst, len(src))
	for i := lookupVector(dst, src, table); i < len(src); i++ {
		dst[i] = table[src[i]&15]
	}
}

// Count returns the number of set bits in mask.
func Count(mask []uint64) int {
	count, done := countVector(mask)
	for _, word := range mask[done:] {
		count += bits.OnesCount64(word)
	}
	return count
}

// Prefetch asks the processor to bring table[i] into its cache for each index.
// It is only a hint, so an index out of range does no harm.
func Prefetch[T any](table []T, indexes []uint32) {
	prefetchVector(address(table), laneBytes[T](), indexes)
}
