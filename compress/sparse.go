package compress

import (
	"encoding/binary"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// sparse stores the commonest value once, and only the others row by row.
//
//	commonest value, mask of the other rows, stream of their values
type sparse[T simd.Lane] struct{}

// uncommon returns the rows that differ from common, and their values in a buffer that the caller must release.
func uncommon[T simd.Lane](values []T, common T) (bitmap.Mask, []T) {
	mask, others := bitmap.Mask(nil).Filled(len(values)), borrow[T](len(values))
	simd.KeepRange(mask, values, common+1, common-1)
	return mask, others[:simd.Compact(others, values, mask)]
}

func (sparse[T]) Estimate(s *sample[T]) float64 {
	common, count := s.counted().commonest()
	if 5*count < len(s.values) {
		return never
	}
	_, others := uncommon(s.values, common)
	defer release(others)
	decodeCost := s.penalty(scatterDecodeCost) * float64(bit(s.Quick))
	return min(1, s.perValue(len(others), positionBits)) + s.perValue(len(others), decodeCost+derivedBits(s, others))
}

func (sparse[T]) Encode(dst []byte, values []T, p plan) []byte {
	s := newSample(values, p)
	defer s.free()
	common, _ := s.counted().commonest()
	mask, others := uncommon(values, common)
	defer release(others)
	return appendStream(appendMask(binary.AppendUvarint(dst, uint64(common)), mask, len(values), p), others, p)
}

func (sparse[T]) Parse(c *Cursor, rows int) decoder[T] {
	s := &scattered[T]{common: T(c.Uint()), rows: ParseMask(c, rows)}
	if c.err != nil {
		return nil
	}
	s.starts = make([]uint32, blockCount(rows)+1)
	for block := range blockCount(rows) {
		s.starts[block+1] = s.starts[block] + uint32(simd.Count(BlockMask(s.rows, block)))
	}
	count := int(s.starts[blockCount(rows)])
	s.others = parseStream[T](c, count)
	c.decodeCost += scatterDecodeCost * float64(count)
	return s
}

// scatterDecodeCost is the decode cost of a value that is written to its row by itself, not as part of a block.
const scatterDecodeCost = 24

type scattered[T simd.Lane] struct {
	common T
	rows   bitmap.Mask
	starts []uint32
	others *stream[T]
}

// othersIn returns a block's other values in a buffer that the caller must release.
func (s *scattered[T]) othersIn(block int) []T {
	others := borrow[T](BlockLen)[:s.starts[block+1]-s.starts[block]]
	s.others.decodeRange(others, int(s.starts[block]))
	return others
}

func (s *scattered[T]) Decode(dst []T, block int) {
	fill(dst, s.common)
	others, next := s.othersIn(block), 0
	for row := range bitmap.Mask(BlockMask(s.rows, block)).Rows() {
		dst[row] = others[next]
		next++
	}
	release(others)
}

func (s *scattered[T]) Keep(mask []uint64, block int, lo, hi T) {
	commonPasses := -uint64(bit(s.common-lo <= hi-lo))
	others, next := s.othersIn(block), 0
	for i, word := range BlockMask(s.rows, block) {
		passed := commonPasses &^ word
		for ; word != 0; word &= word - 1 {
			passed |= uint64(bit(others[next]-lo <= hi-lo)) << bits.TrailingZeros64(word)
			next++
		}
		mask[i] &= passed
	}
	release(others)
}

func (s *scattered[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	before := live.Count()
	live.And(s.rows)
	add(s.common, before-live.Count())
}
