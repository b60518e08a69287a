//go:build (amd64 || arm64) && !purego

package simd

import (
	"math"
	"unsafe"
)

// Each function here hands a kernel the part of the work that fills whole
// steps, and returns how much that was. The callers have checked the lengths.
// These kernels exist for both AVX2 and NEON.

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

func productSteps[T Lane](values []T) int {
	if laneBytes[T]() > widestProduct {
		return 0
	}
	return steps(len(values), stepLen)
}

func unpackVector[T Lane](dst []T, src []byte, base T, width int) bool {
	if accelerated {
		unpackKernel(laneBytes[T](), start(dst), &src[0], uint64(base), width)
	}
	return accelerated
}

func keepPackedRangeVector[T Lane](mask []uint64, src []byte, width int, lo, hi T) bool {
	if accelerated {
		spare := laneBits[T]() - width
		keepPackedRangeKernel(laneBytes[T](), &mask[0], &src[0], width, uint64(lo)<<spare, uint64(hi-lo)<<spare|lowBits(spare))
	}
	return accelerated
}

func keepRangeVector[T Lane](mask []uint64, values []T, lo, span T) int {
	words := steps(len(values), 64)
	if words > 0 {
		keepRangeKernel(laneBytes[T](), &mask[0], words, start(values), uint64(lo), uint64(span))
	}
	return words * 64
}

func keepFloatRangeVector(mask []uint64, values []float64, lo, hi float64, keepNaN bool) int {
	words := steps(len(values), 64)
	if words > 0 {
		keepFloatRangeKernel(&mask[0], words, &values[0], math.Float64bits(lo), math.Float64bits(hi), -bit(keepNaN))
	}
	return words * 64
}

func keepEqualVector[T Lane](mask []uint64, a, b []T, want bool) int {
	words := steps(len(a), 64)
	if words > 0 {
		keepEqualKernel(laneBytes[T](), &mask[0], words, start(a), start(b), bit(want))
	}
	return words * 64
}

func keepLessVector[T Lane](mask []uint64, a, b []T, want bool) int {
	words := steps(len(a), 64)
	if words > 0 {
		keepLessKernel(laneBytes[T](), &mask[0], words, start(a), start(b), bit(want))
	}
	return words * 64
}

func convertVector[D, S Lane](dst []D, src []S, add D) int {
	n := steps(len(src), stepLen)
	if n > 0 {
		convertKernel(laneBytes[D](), laneBytes[S](), start(dst), start(src), n, uint64(add))
	}
	return n * stepLen
}

func addVector[T Lane](dst, a, b []T, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		addKernel(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func subVector[T Lane](dst, a, b []T, add T) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		subKernel(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func mulVector[T Lane](dst, a, b []T, add T) int {
	n := productSteps(a)
	if n > 0 {
		mulKernel(laneBytes[T](), start(dst), start(a), start(b), n, uint64(add))
	}
	return n * stepLen
}

func scaleVector[T Lane](dst, a []T, factor, add T) int {
	n := productSteps(a)
	if n > 0 {
		scaleKernel(laneBytes[T](), start(dst), start(a), n, uint64(factor), uint64(add))
	}
	return n * stepLen
}

func mulAddVector[T Lane](dst, a, b []T, factor T) int {
	n := productSteps(a)
	if n > 0 {
		mulAddKernel(laneBytes[T](), start(dst), start(a), start(b), n, uint64(factor))
	}
	return n * stepLen
}

func floatVector(operator byte, dst, a, b []float64) int {
	n := steps(len(a), stepLen)
	if n > 0 {
		floatKernel(int(operator), &dst[0], &a[0], &b[0], n)
	}
	return n * stepLen
}

// exactWords bounds a sum's words: more could overflow a kernel's 32-bit partial sums.
const exactWords = 1 << 14

func sumVector[T Lane](values []T, mask []uint64) (sum uint64, done int) {
	words := steps(len(values), 64)
	for w := 0; w < words; w += exactWords {
		var selection *uint64
		if mask != nil {
			selection = &mask[w]
		}
		sum += sumKernel(laneBytes[T](), start(values[w*64:]), selection, min(words-w, exactWords))
	}
	return sum, words * 64
}

func sumFloatVector(sums *[floatSums]float64, values []float64, mask []uint64) int {
	words := steps(len(values), 64)
	if words > 0 {
		sumFloatKernel(sums, &values[0], unsafe.SliceData(mask), words)
	}
	return words * 64
}

func minMaxVector[T Lane](values []T, flip T) (lo, hi T, done int) {
	n := steps(len(values), stepLen)
	if n == 0 {
		return ^T(0), 0, 0
	}
	least, greatest := minMaxKernel(laneBytes[T](), start(values), n, uint64(flip))
	return T(least), T(greatest), n * stepLen
}

func prefetchVector(table unsafe.Pointer, stride int, indexes []uint32) {
	if accelerated && len(indexes) > 0 {
		prefetchKernel((*byte)(table), stride, &indexes[0], len(indexes))
	}
}
