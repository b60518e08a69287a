// Package simd holds the kernels that run over plain slices: bit packing,
// comparison, lane arithmetic, sums, selection and substring search. It is not for users.
//
// Each exported function checks its lengths, lets an AVX2, AVX-512 or NEON kernel take
// as many whole vectors as it can, and finishes with a portable twin. The twin
// does all the work where there is no kernel and under the purego build tag. A
// slice that is too short is the caller's mistake, and panics before any assembly runs.
//
// A mask is a []uint64 in which bit i%64 of word i/64 stands for row i. The
// Keep functions clear the bits of the rows that fail their test, and leave
// the bits past the last value alone.
package simd

//go:generate go run -C internal/gen . -out ../../kernels_amd64.s -stubs ../../kernels_amd64.go -pkg simd
//go:generate go run -C internal/gen ./neon -out ../../kernels_arm64

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Lane is an unsigned integer that fills one lane of a vector register.
type Lane interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Packed blocks are read as words in place, so a big-endian build must fail:
// there, this literal has a duplicate key.
var _ = map[bool]struct{}{cpu.IsBigEndian: {}, true: {}}

func laneBytes[T any]() int {
	var lane T
	return int(unsafe.Sizeof(lane))
}

func laneBits[T Lane]() int { return 8 * laneBytes[T]() }

func address[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func maskWords(rows int) int { return (rows + 63) >> 6 }

// lowBits returns a word with its n lowest bits set, all of them from 64 up.
func lowBits(n int) uint64 { return 1<<uint(n) - 1 }

// bit converts without a branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// prefix returns s[:n]. Unlike a slice expression, it does not reach into spare capacity.
func prefix[T any](s []T, n int) []T {
	if len(s) < n {
		panic("simd: slice too short")
	}
	return s[:n]
}

// wordRows returns the values that word w of a mask stands for.
func wordRows[T any](values []T, w int) []T {
	return values[w*64 : min(w*64+64, len(values))]
}
