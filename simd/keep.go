package simd

import "math/bits"

// KeepRange keeps the rows with v-lo <= hi-lo in wrapping arithmetic. That is
// lo <= v <= hi for unsigned values and for the bit patterns of signed ones,
// and v != x when lo is x+1 and hi is x-1.
func KeepRange[T Lane](mask []uint64, values []T, lo, hi T) {
	mask = prefix(mask, maskWords(len(values)))
	if done := keepRangeVector(mask, values, lo, hi-lo); done < len(values) {
		keepRangePortable(mask[done/64:], values[done:], lo, hi-lo)
	}
}

func keepRangePortable[T Lane](mask []uint64, values []T, lo, span T) {
	for w, word := range mask {
		if word == 0 {
			continue
		}
		var failed uint64
		rows := wordRows(values, w)
		for i := len(rows) - 1; i >= 0; i-- {
			failed = failed<<1 | bit(rows[i]-lo > span)
		}
		mask[w] = word &^ failed
	}
}

// KeepFloatRange keeps the rows with lo <= v <= hi, and the NaNs if keepNaN is set.
func KeepFloatRange(mask []uint64, values []float64, lo, hi float64, keepNaN bool) {
	mask = prefix(mask, maskWords(len(values)))
	for w := keepFloatRangeVector(mask, values, lo, hi, keepNaN) / 64; w < len(mask); w++ {
		var failed uint64
		for i, v := range wordRows(values, w) {
			passed := bit(v >= lo)&bit(v <= hi) | bit(v != v)&bit(keepNaN)
			failed |= (passed ^ 1) << (i & 63)
		}
		mask[w] &^= failed
	}
}

// KeepEqual keeps the rows of a with (a[i] == b[i]) == want.
func KeepEqual[T Lane](mask []uint64, a, b []T, want bool) {
	mask, b = prefix(mask, maskWords(len(a))), prefix(b, len(a))
	for w := keepEqualVector(mask, a, b, want) / 64; w < len(mask); w++ {
		var held uint64
		left, right := wordRows(a, w), wordRows(b, w)
		for i, v := range left {
			held |= bit(v == right[i]) << (i & 63)
		}
		mask[w] &^= (held ^ -bit(want)) & lowBits(len(left))
	}
}

// KeepLess keeps the rows of a with (a[i] < b[i]) == want, compared unsigned.
func KeepLess[T Lane](mask []uint64, a, b []T, want bool) {
	mask, b = prefix(mask, maskWords(len(a))), prefix(b, len(a))
	for w := keepLessVector(mask, a, b, want) / 64; w < len(mask); w++ {
		var held uint64
		left, right := wordRows(a, w), wordRows(b, w)
		for i, v := range left {
			held |= bit(v < right[i]) << (i & 63)
		}
		mask[w] &^= (held ^ -bit(want)) & lowBits(len(left))
	}
}

// KeepInSet keeps the rows for which bit v+add of set is 1. The sum wraps in
// 64 bits, and bits outside the set count as 0.
func KeepInSet[T Lane](mask []uint64, values []T, add uint64, set []uint64) {
	mask = prefix(mask, maskWords(len(values)))
	for w := keepInSetVector(mask, values, add, set) / 64; w < len(mask); w++ {
		var failed uint64
		rows := wordRows(values, w)
		for live := mask[w] & lowBits(len(rows)); live != 0; live &= live - 1 {
			i := bits.TrailingZeros64(live)
			index := uint64(rows[i]) + add
			failed |= (^setWord(set, index/64) >> (index % 64) & 1) << (i & 63)
		}
		mask[w] &^= failed
	}
}

func setWord(set []uint64, w uint64) uint64 {
	if w < uint64(len(set)) {
		return set[w]
	}
	return 0
}
