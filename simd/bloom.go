package simd

import "math/bits"

// A Bloom is a filter of a power of two of words, at most 2^30. A value sets three bits of one word.
type Bloom []uint32

// bloomFactors are odd, and read by the kernel too.
var bloomFactors = [4]uint32{0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f}

// shift takes a 32-bit hash to a word.
func (b Bloom) shift() uint { return uint(32 - bits.TrailingZeros(uint(len(b)))) }

func bloomBits(value uint64, shift uint) (word uint64, pattern uint32) {
	hash := uint32(value)*bloomFactors[0] + uint32(value>>32)*bloomFactors[1]
	hash = (hash ^ hash>>15) * bloomFactors[2]
	choice := (hash ^ hash>>15) * bloomFactors[3]
	return uint64(hash) >> (shift & 63), 1<<(choice>>27) | 1<<(choice>>22&31) | 1<<(choice>>17&31)
}

// Add puts values in the filter.
func (b Bloom) Add(values []uint64) {
	shift := b.shift()
	for _, value := range values {
		word, pattern := bloomBits(value, shift)
		b[word] |= pattern
	}
}

// Keep keeps the rows whose values may have been added.
func (b Bloom) Keep(mask, values []uint64) {
	mask, b = prefix(mask, maskWords(len(values))), prefix(b, max(len(b), 1))
	shift := b.shift()
	for w := keepInBloomVector(mask, values, b); w < len(mask); w++ {
		rows := wordRows(values, w)
		var missed uint64
		for left := mask[w] & lowBits(len(rows)); left != 0; left &= left - 1 {
			row := bits.TrailingZeros64(left)
			word, pattern := bloomBits(rows[row], shift)
			missed |= bit(pattern&^b[word] != 0) << (row & 63)
		}
		mask[w] &^= missed
	}
}
