package compress

import (
	"encoding/binary"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// constant stores the one value that all rows have.
type constant[T simd.Lane] struct{}

// No sample can show that a stream is constant, so the chooser tries it first.
func (constant[T]) Estimate(*sample[T]) float64 { return never }

func (constant[T]) Encode(dst []byte, values []T, _ plan) []byte {
	if values[0] != values[len(values)-1] {
		return nil
	}
	if lo, hi := simd.MinMax(values); lo != hi {
		return nil
	}
	return binary.AppendUvarint(dst, uint64(values[0]))
}

func (constant[T]) Parse(c *Cursor, _ int) decoder[T] { return repeated[T]{T(c.Uint())} }

type repeated[T simd.Lane] struct{ value T }

// Decode often gets fresh memory. fill would read that first, and so take two page faults for each page.
func (r repeated[T]) Decode(dst []T, _ int) { resource.Fill(dst, r.value) }

func (r repeated[T]) Gather(dst []T, _ int, positions []uint16) { fill(dst[:len(positions)], r.value) }

func fill[T simd.Lane](dst []T, value T) { simd.Scale(dst, dst, 0, value) }
