package compress

import (
	"slices"

	"github.com/cairn/cairn/simd"
)

// indirect gives each block a dictionary of its own, for values that are few in any one place.
//
//	stream of entries per block, stream of entries, stream of codes
type indirect[T simd.Lane] struct{}

func (indirect[T]) Estimate(s *sample[T]) float64 {
	if 2*len(s.counted().values) > len(s.values) {
		return never
	}
	var bits float64
	for block := range slices.Chunk(s.values, BlockLen) {
		c := newHistogram(block, nil)
		bits += s.perValue(len(block), float64(width(uint64(len(c.values)-1)))) + s.perValue(len(c.values), s.packed)
		c.free()
	}
	return bits
}

func (indirect[T]) Encode(dst []byte, values []T, p plan) []byte {
	codes, entries := borrow[T](len(values)), borrow[T](len(values))[:0]
	defer release(codes)
	defer release(entries)
	starts := []uint32{0}
	for start := 0; start < len(values); start += BlockLen {
		end := min(start+BlockLen, len(values))
		entries = appendEntries(entries, codes[start:end], values[start:end])
		starts = append(starts, uint32(len(entries)))
	}
	return appendStream(appendStream(appendStarts(dst, starts, p), entries, p), codes, p)
}

func (indirect[T]) Parse(c *Cursor, rows int) decoder[T] {
	starts := parseStarts(c, rows)
	if c.err != nil {
		return nil
	}
	return parseCodes(c, rows, &coded[T]{starts: starts, entries: parseAll[T](c, int(starts[blockCount(rows)]))})
}
