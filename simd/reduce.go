package simd

import (
	"math/bits"
	"unsafe"
)

// Sum adds up, in 64 bits, the values that mask selects; all if it is nil.
func Sum[T Lane](values []T, mask []uint64) uint64 {
	if mask == nil {
		sum, done := sumVector(values, nil)
		for _, v := range values[done:] {
			sum += uint64(v)
		}
		return sum
	}
	mask = prefix(mask, maskWords(len(values)))
	sum, done := sumVector(values, mask)
	for w := done / 64; w < len(mask); w++ {
		rows := wordRows(values, w)
		for live := mask[w] & lowBits(len(rows)); live != 0; live &= live - 1 {
			sum += uint64(rows[bits.TrailingZeros64(live)])
		}
	}
	return sum
}

// SumEach sets sums[i] to the sum of the values that masks[i] selects. No mask may be nil.
func SumEach[T Lane](sums []uint64, values []T, masks [][]uint64) {
	sums = prefix(sums, len(masks))
	for _, mask := range masks {
		prefix(mask, maskWords(len(values)))
	}
	for i := sumEachVector(sums, values, masks); i < len(masks); i++ {
		sums[i] = Sum(values, masks[i])
	}
}

// floatSums is the number of partial sums in SumFloat: four registers.
const floatSums = 16

// SumFloat adds up the values that mask selects; all if it is nil. Row i goes
// to partial sum i%16 on every processor, so that results agree to the bit.
func SumFloat(values []float64, mask []uint64) float64 {
	var sums [floatSums]float64
	if mask == nil {
		for i := sumFloatVector(&sums, values, nil); i < len(values); i++ {
			sums[uint(i)%floatSums] += values[i]
		}
	} else {
		mask = prefix(mask, maskWords(len(values)))
		for w := sumFloatVector(&sums, values, mask) / 64; w < len(mask); w++ {
			rows := wordRows(values, w)
			for live := mask[w] & lowBits(len(rows)); live != 0; live &= live - 1 {
				i := bits.TrailingZeros64(live)
				sums[i%floatSums] += rows[i]
			}
		}
	}
	return addPartialSums(&sums)
}

func addPartialSums(sums *[floatSums]float64) float64 {
	var quarter [4]float64
	for i := range quarter {
		quarter[i] = (sums[i] + sums[i+4]) + (sums[i+8] + sums[i+12])
	}
	return (quarter[0] + quarter[1]) + (quarter[2] + quarter[3])
}

// MinMax returns the least and the greatest value, or zeros if there is none.
func MinMax[T Lane](values []T) (lo, hi T) {
	return minMaxFlipped(values, 0)
}

// MinMaxInt64 is MinMax for signed values.
func MinMaxInt64(values []int64) (lo, hi int64) {
	least, greatest := minMaxFlipped(unsafe.Slice((*uint64)(address(values)), len(values)), 1<<63)
	return int64(least), int64(greatest)
}

// minMaxFlipped orders values by v^flip.
func minMaxFlipped[T Lane](values []T, flip T) (lo, hi T) {
	if len(values) == 0 {
		return 0, 0
	}
	lo, hi, done := minMaxVector(values, flip)
	for _, v := range values[done:] {
		lo, hi = min(lo, v^flip), max(hi, v^flip)
	}
	return lo ^ flip, hi ^ flip
}
