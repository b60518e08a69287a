package fsst

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Measure sets lengths[i] to the decoded length of the string from starts[i] up to starts[i+1] of
// src. If it succeeds, so does decoding any of those strings.
func (t *Table) Measure(lengths []int64, src []byte, starts []uint32) error {
	const lows, highs = 0x0101010101010101, 0x8080808080808080
	for i := range lengths {
		in, end, length := int(starts[i]), int(starts[i+1]), 0
		if in > end || end > len(src) {
			return errBadRange
		}
		for in < end { // eight codes a step, as in decode
			var codes uint64
			if in+8 <= len(src) {
				codes = binary.LittleEndian.Uint64(src[in:])
			} else {
				codes = wordAt(src, in)
			}
			count := min(bits.TrailingZeros64((^codes-lows)&codes&highs)>>3, end-in)
			codes |= math.MaxUint64 << (8 * uint(count))
			n := &t.lengths
			length += int(n[byte(codes)] + n[byte(codes>>8)] + n[byte(codes>>16)] + n[byte(codes>>24)] +
				n[byte(codes>>32)] + n[byte(codes>>40)] + n[byte(codes>>48)] + n[byte(codes>>56)])
			in += count
			if in < end && count < 8 {
				in, length = in+2, length+1
			}
		}
		if in > end {
			return errLoneEscape
		}
		lengths[i] = int64(length)
	}
	return nil
}
