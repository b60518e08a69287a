package compress

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/simd"
)

// recency stores how far each value lies below the greatest so far. That suits codes and ids that are given out in
// order and then recur for a while, as the pages of a visit do.
//
//	longest rise, stream of the greatest value with which each block starts, stream of distances plus the longest rise
type recency[T simd.Lane] struct{}

// findDistances returns the distances in a buffer that the caller must release. A block starts from the greatest of its
// first values, so that it can be decoded, and estimated, alone.
func findDistances[T simd.Lane](values []T) (distances, tops []T, rise T) {
	const opening = 16
	distances = borrow[T](len(values))
	for start := 0; start < len(values); start += BlockLen {
		block := values[start:min(start+BlockLen, len(values))]
		top := slices.Max(block[:min(opening, len(block))])
		tops = append(tops, top)
		for i, v := range block {
			next := max(top, v)
			distances[start+i], rise, top = top-v, max(rise, next-top), next
		}
	}
	simd.Convert(distances, distances, rise)
	return distances, tops, rise
}

func (recency[T]) Estimate(s *sample[T]) float64 {
	if s.Quick {
		return never
	}
	distances, _, _ := findDistances(s.values)
	defer release(distances)
	return derivedBits(s, distances)
}

func (recency[T]) Encode(dst []byte, values []T, p plan) []byte {
	distances, tops, rise := findDistances(values)
	defer release(distances)
	return appendStream(appendStream(binary.AppendUvarint(dst, uint64(rise)), tops, p), distances, p)
}

func (recency[T]) Parse(c *Cursor, rows int) decoder[T] {
	return &recent[T]{rise: T(c.Uint()), tops: parseAll[T](c, blockCount(rows)), distances: parseStream[T](c, rows)}
}

type recent[T simd.Lane] struct {
	rise      T
	tops      []T
	distances *stream[T]
}

func (r *recent[T]) Decode(dst []T, block int) {
	r.distances.Decode(dst, block)
	top := r.tops[block]
	for i, distance := range dst {
		dst[i] = top + r.rise - distance
		top = max(top, dst[i])
	}
}
