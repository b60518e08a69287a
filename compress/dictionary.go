package compress

import (
	"slices"

	"github.com/cairn/cairn/simd"
)

// dictionary stores the different values once. They are sorted, so a range of values is a range of codes.
//
//	number of entries, stream of entries, stream of codes
type dictionary[T simd.Lane] struct{}

// appendEntries appends the different values to entries, ascending, and sets their codes.
func appendEntries[T simd.Lane](entries, codes, values []T) []T {
	c := newHistogram(values, codes)
	defer c.free()
	entries = append(entries, c.values...)
	sorted := entries[len(entries)-len(c.values):]
	slices.Sort(sorted)
	for i, v := range c.values {
		rank, _ := slices.BinarySearch(sorted, v)
		c.values[i] = T(rank)
	}
	for i, code := range codes {
		codes[i] = c.values[code]
	}
	return entries
}

func (dictionary[T]) Estimate(s *sample[T]) float64 {
	entries := s.counted().extrapolate(len(s.values), s.rows)
	if 2*entries > s.rows {
		return never
	}
	lo, hi := simd.MinMax(s.values)
	codeBits := width(uint64(entries - 1))
	entryBits := max(width(hi-lo)-codeBits, 0) + 3 // as differences
	bits := float64(codeBits)
	if entries <= maxBins { // huffman will then give each code a length of its own
		bits = min(bits, entropy(s.counted().counts, len(s.values))+s.penalty(binDecodeCost))
	}
	return bits + float64(entries*entryBits)/float64(s.rows)
}

func (dictionary[T]) Encode(dst []byte, values []T, p plan) []byte {
	codes := borrow[T](len(values))
	defer release(codes)
	entries := appendEntries(nil, codes, values)
	return appendStream(appendStream(AppendCount(dst, len(entries)), entries, p), codes, p)
}

func (dictionary[T]) Parse(c *Cursor, rows int) decoder[T] {
	entries := parseAll[T](c, c.Count(rows))
	return parseCodes(c, rows, &coded[T]{entries: entries})
}

// coded decodes codes through sorted entries: one list, or one for each block if it has starts.
type coded[T simd.Lane] struct {
	starts  []uint32
	entries []T
	codes   *stream[T]
}

func parseCodes[T simd.Lane](c *Cursor, rows int, d *coded[T]) decoder[T] {
	d.codes = parseStream[T](c, rows)
	for block := 0; block < blockCount(rows) && c.err == nil; block++ {
		codes := d.codes.decoded(block)
		_, highest := simd.MinMax(codes)
		release(codes)
		c.Require(uint64(highest) < uint64(len(d.in(block))), "a code has no entry")
	}
	return d
}

func (d *coded[T]) in(block int) []T {
	if d.starts == nil {
		return d.entries
	}
	return d.entries[d.starts[block]:d.starts[block+1]]
}

func (d *coded[T]) translate(codes []T, block int) {
	entries := d.in(block)
	for i, code := range codes {
		codes[i] = entries[code]
	}
}

func (d *coded[T]) Decode(dst []T, block int) {
	d.codes.Decode(dst, block)
	d.translate(dst, block)
}

func (d *coded[T]) Gather(dst []T, block int, positions []uint16) {
	d.codes.Gather(dst, block, positions)
	d.translate(dst[:len(positions)], block)
}

func (d *coded[T]) Keep(mask []uint64, block int, lo, hi T) {
	first, _ := slices.BinarySearch(d.in(block), lo)
	end, found := slices.BinarySearch(d.in(block), hi)
	end += bit(found)
	if first < end && T(first) <= T(end-1) {
		d.codes.Keep(mask, block, T(first), T(end-1))
	} else {
		clear(mask)
	}
}
