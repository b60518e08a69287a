//go:build !purego

package simd

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Each function here hands a kernel the part of the work that fills whole
// steps, and returns how much that was. The callers have checked the lengths.

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// stepLen is the number of values in one step of the element-wise kernels.
const stepLen = 32

func start[T any](s []T) *byte { return (*byte)(address(s)) }

// steps returns how many whole steps of the given size a kernel can take.
func steps(n, size int) int {
	if !accelerated {
		return 0
	}
	return int(uint(n) / uint(size))
}

func packVector[T Lane](dst []byte, src []T, base T, width int) bool {
	if accelerated {
		packAVX2(laneBytes[T](), &dst[0], start(src), uint64(base), width)
	}
	return accelerated
}

func unpackVector[T Lane](dst []T, src []byte, base T, width int) bool {
	if accelerated {
		unpackAVX2(laneBytes[T](), start(dst), &src[0], uint64(base), width)
	}
	return accelerated
}

func keepPackedRangeVector[T Lane](mask []uint64, src []byte, width int, lo, hi T) bool {
	if accelerated {
		spare := laneBits[T]() - width
		keepPackedRangeAVX2(laneBytes[T](), &mask[0], &src[0], width, uint64(lo)<<spare, uint64(hi-lo)<<spare|lowBits(spare))
	}
	return accelerated
}

func gatherPackedVector[T Lane](dst []T, src []byte, base T, width int, positions []uint16) int {
	size, n := laneBytes[T](), steps(len(positions), 1)
	// Unpacking the block costs about as much as extracting this many values.
	if n >= 24*size {
		gatherManyAVX2(size, start(dst), &src[0], uint64(base), width, &positions[0], n)
		return n &^ 3
	}
	if n > 0 {
		gatherFewAVX2(size, start(dst), &src[0], uint64(base), width, &positions[0], n)
	}
	return n
}

func keepRangeVector[T Lane](mask []uint64, values []T, lo, span T) int {
	words := steps(len(values), 64)
	if words > 0 {
		keepRangeAVX2(laneBytes[T](), &mask[0], words, start(values), uint64(lo), uint64(span))
	}
	return words * 64
}

func keepFloatRangeVector(mask []uint64, values []float64, lo, hi float64, keepNaN bool) int {
	words := steps(len(values), 64)
	if words > 0 {
		keepFloatRangeAVX2(&mask[0], words, &values[0], math.Float64bits(lo), math.Float64bits(hi), -bit(keepNaN))
	}
	return words * 64
}

func keepEqualVector[T Lane](mask []uint64, a, b []T, want bool) int {
	words := steps(len(a), 64)
	if words > 0 {
		keepEqualAVX2(laneBytes[T](), &mask[0], words, start(a), start(b), bit(want))
	}
	return words * 64
}

func keepLessVector[T Lane](mask []uint64, a, b []T, want bool) int {
	words := steps(len(a), 64)
	if words > 0 {
		keepLessAVX2(laneBytes[T](), &mask[0], words, start(a), start(b), bit(want))
	}
	return words * 64
}

func keepInSetVector[T Lane](mask []uint64, values []T, add uint64, set []uint64) int {
	size, words, setBits := laneBytes[T](), steps(len(values), 64), 64*uint64(len(set))
	if words == 0 || setBits == 0 || setBits > 1<<31 {
		return 0
	}
	if size == 1 {
		window := setWindow(set, add)
		keepBytesInSetAVX2(&mask[0], words, start(values), &window)
		return words * 64
	}
	// The values lo to lo+span fall inside the set.
	var lo, span uint64
	switch largest := uint64(^T(0)); {
	case size == 8:
		lo, span = -add, setBits-1
	case -add <= largest:
		lo, span = -add, min(setBits-1, largest+add)
	case add < setBits:
		lo, span = 0, min(setBits-1-add, largest)
	default:
		clear(mask[:words])
		return words * 64
	}
	if span < 256 {
		window := setWindow(set, lo+add)
		keepInSmallSetAVX2(size, &mask[0], words, start(values), &window[0], lo, span, 0)
	} else {
		keepInLargeSetAVX2(size, &mask[0], words, start(values), &set[0], lo, span, lo+add)
	}
	return words * 64
}

// setWindow returns the 256 bits of set from bit first on.
func setWindow(set []uint64, first uint64) (window [4]uint64) {
	for i := range window {
		window[i] = setWord(set, first/64)>>(first%64) | setWord(set, (first+64)/64)<<(64-first%64)
		first += 64
	}
	return window
}

func convertVector[D, S Lane](dst []D, src []S, add D) int {
	n := steps(len(src), stepLen)
	if n > 0 {
		convertAVX2(laneBytes[D](), laneBytes[S](), start(dst), start(src), n, uint64(add))
	}
	return n * stepLen
}

func addVector[T Lane](dst, a, b []T, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		addAVX2(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func subVector[T Lane](dst, a, b []T, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		subAVX2(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func mulVector[T Lane](dst, a, b []T, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		mulAVX2(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func scaleVector[T Lane](dst, a []T, factor, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		scaleAVX2(laneBytes[T](), start(dst), start(a), n, uint64(factor), uint64(add))
	}
	return n * stepLen
}

func mulAddVector[T Lane](dst, a, b []T, factor T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		mulAddAVX2(laneBytes[T](), start(dst), start(a), start(b), n, uint64(factor))
	}
	return n * stepLen
}

func floatVector(operator byte, dst, a, b []float64) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		floatAVX2(int(operator), &dst[0], &a[0], &b[0], n)
	}
	return n * stepLen
}

func sumVector[T Lane](values []T, mask []uint64) (sum uint64, done int) {
	const exactWords = 1 << 14 // more could overflow the kernel's 32-bit partial sums
	words := steps(len(values), 64)
	for w := 0; w < words; w += exactWords {
		var selection *uint64
		if mask != nil {
			selection = &mask[w]
		}
		sum += sumAVX2(laneBytes[T](), start(values[w*64:]), selection, min(words-w, exactWords))
	}
	return sum, words * 64
}

func sumFloatVector(sums *[floatSums]float64, values []float64, mask []uint64) int {
	words := steps(len(values), 64)
	if words > 0 {
		sumFloatAVX2(sums, &values[0], unsafe.SliceData(mask), words)
	}
	return words * 64
}

func minMaxVector[T Lane](values []T, flip T) (lo, hi T, done int) {
	n := steps(len(values), stepLen)
	if n == 0 {
		return ^T(0), 0, 0
	}
	least, greatest := minMaxAVX2(laneBytes[T](), start(values), n, uint64(flip))
	return T(least), T(greatest), n * stepLen
}

func positionsVector(dst []uint16, mask []uint64, first uint16) (words, written int) {
	switch {
	case !accelerated || len(dst) == 0:
		return 0, 0
	case len(dst) <= 3*len(mask):
		return sparsePositionsAVX2(&dst[0], len(dst), &mask[0], len(mask), uint64(first))
	}
	return densePositionsAVX2(&dst[0], len(dst), &mask[0], len(mask), uint64(first))
}

func compactVector[T Lane](dst, src []T, mask []uint64) (words, written int) {
	// With few rows to a word, the twin's loop over set bits is faster.
	if !accelerated || len(mask) == 0 || len(dst) <= 2*len(mask) {
		return 0, 0
	}
	return compactAVX2(laneBytes[T](), start(dst), len(dst), &mask[0], len(mask), start(src))
}

func prefetchVector(table unsafe.Pointer, stride int, indexes []uint32) {
	if accelerated && len(indexes) > 0 {
		prefetchAVX2((*byte)(table), stride, &indexes[0], len(indexes))
	}
}

func indexVector(haystack, needle []byte) (at int, found bool) {
	last := len(needle) - 1
	if !accelerated || last < 1 || len(haystack)-last < 64 {
		return 0, false
	}
	return indexAVX2(&haystack[0], (len(haystack)-last)&^63, &needle[0], last)
}
