//go:build !purego

package simd

import (
	"bytes"
	"math/bits"
)

// Every arm64 processor has NEON.
var accelerated = true

// widestProduct is the size of the widest lane that the kernels multiply.
const widestProduct = 4

// gatherPackedVector unpacks the block and picks from it, unless the positions are few.
func gatherPackedVector[T Lane](dst []T, src []byte, base T, width int, positions []uint16) int {
	if !accelerated || len(positions) < 32*laneBytes[T]() {
		return 0
	}
	var block [BlockLen]T
	unpackVector(block[:], src, base, width)
	for i, position := range positions {
		dst[i] = block[position%BlockLen]
	}
	return len(positions)
}

// indexVector compares the needle only where its first and last bytes match. It gives up once
// those comparisons outweigh the scan, which keeps the time linear.
func indexVector(haystack, needle []byte) (at int, found bool) {
	last := len(needle) - 1
	if !accelerated || last < 1 {
		return 0, false
	}
	for end, spent := (len(haystack)-last)&^63, 0; at < end; at += 64 {
		var offsets uint64
		if at, offsets = candidatesKernel(&haystack[0], at, end, last, uint64(needle[0]), uint64(needle[last])); offsets == 0 {
			break
		}
		for ; offsets != 0; offsets &= offsets - 1 {
			candidate := at + bits.TrailingZeros64(offsets)
			found, spent = bytes.HasPrefix(haystack[candidate:], needle), spent+len(needle)
			if found || spent > 1024+4*at {
				return candidate, found
			}
		}
	}
	return at, false
}
