package compress

import (
	"slices"

	"github.com/cairn/cairn/simd"
)

// prefix stores the run that opens each block as one value, and the rest row by row.
//
//	stream of the rest's length per block, stream of opening values, stream of the rest
type prefix[T simd.Lane] struct{}

// cutOpenings returns the rest in a buffer that the caller must release.
func cutOpenings[T simd.Lane](values []T) (starts []uint32, openings, rest []T) {
	starts, rest = []uint32{0}, borrow[T](len(values))[:0]
	for block := range slices.Chunk(values, BlockLen) {
		if end := slices.IndexFunc(block, func(v T) bool { return v != block[0] }); end >= 0 {
			rest = append(rest, block[end:]...)
		}
		starts, openings = append(starts, uint32(len(rest))), append(openings, block[0])
	}
	return starts, openings, rest
}

func (prefix[T]) Estimate(s *sample[T]) float64 {
	_, openings, rest := cutOpenings(s.values)
	defer release(rest)
	if 10*len(rest) > 9*len(s.values) {
		return never
	}
	return s.perValue(len(openings), float64(positionBits+laneBits[T]())) + s.perValue(len(rest), derivedBits(s, rest))
}

func (prefix[T]) Encode(dst []byte, values []T, p plan) []byte {
	starts, openings, rest := cutOpenings(values)
	defer release(rest)
	return appendStream(appendStream(appendStarts(dst, starts, p), openings, p), rest, p)
}

func (prefix[T]) Parse(c *Cursor, rows int) decoder[T] {
	d := &opened[T]{starts: parseStarts(c, rows), openings: parseAll[T](c, blockCount(rows))}
	if c.err == nil {
		d.rest = parseStream[T](c, int(d.starts[blockCount(rows)]))
	}
	return d
}

type opened[T simd.Lane] struct {
	starts   []uint32
	openings []T
	rest     *stream[T]
}

func (d *opened[T]) Decode(dst []T, block int) {
	run := len(dst) - int(d.starts[block+1]-d.starts[block])
	fill(dst[:run], d.openings[block])
	d.rest.decodeRange(dst[run:], int(d.starts[block]))
}
