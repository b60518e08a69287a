package compress

import (
	"encoding/binary"

	"github.com/cairn/cairn/simd"
)

// delta stores the step from each value to the next, less the least step. If the steps have a
// common divisor, as those between timestamps do, the scaled encoding divides it out.
//
//	least step, stream of each block's first value, stream of steps
type delta[T simd.Lane] struct{}

// findSteps returns the steps in a buffer that the caller must release. A block's first value is
// stored apart, so the step to it is never read; it is set to the next step, which compresses best.
func findSteps[T simd.Lane](values []T) (steps []T, least T) {
	sign := ^(^T(0) >> 1) // adding it orders signed steps as unsigned ones
	steps = borrow[T](len(values))
	steps[0] = sign
	simd.Sub(steps[1:], values[1:], values, sign)
	for start := 0; start+1 < len(values); start += BlockLen {
		steps[start] = steps[start+1]
	}
	least, _ = simd.MinMax(steps)
	simd.Convert(steps, steps, -least)
	return steps, least - sign
}

func deltaBits[T simd.Lane](s *sample[T], values []T) float64 {
	steps, _ := findSteps(values)
	defer release(steps)
	return derivedBits(s, steps)
}

func (delta[T]) Estimate(s *sample[T]) float64 { return deltaBits(s, s.values) }

func (delta[T]) Encode(dst []byte, values []T, p plan) []byte {
	steps, least := findSteps(values)
	defer release(steps)
	firsts := make([]T, blockCount(len(values)))
	for block := range firsts {
		firsts[block] = values[block*BlockLen]
	}
	return appendStream(appendStream(binary.AppendUvarint(dst, uint64(least)), firsts, p), steps, p)
}

func (delta[T]) Parse(c *Cursor, rows int) decoder[T] {
	return &stepped[T]{least: T(c.Uint()), firsts: parseAll[T](c, blockCount(rows)), steps: parseStream[T](c, rows)}
}

type stepped[T simd.Lane] struct {
	least  T
	firsts []T
	steps  *stream[T]
}

func (s *stepped[T]) Decode(dst []T, block int) {
	s.steps.Decode(dst, block)
	simd.Convert(dst, dst, s.least)
	dst[0] = s.firsts[block]
	var sum T
	for i, step := range dst {
		sum += step
		dst[i] = sum
	}
}
