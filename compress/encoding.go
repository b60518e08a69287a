// Package compress encodes slices of integers, floats and bits, and reads and filters them in place. It is not for users.
//
// Everything rests on streams of unsigned integers, cut into blocks of BlockLen. An encoding of such
// a stream has a file of its own and a line in the registry below. It hands the streams that it
// derives (run lengths, codes, differences) back to the chooser, so encodings cascade.
package compress

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// BlockLen is the number of values in every block but the last.
const BlockLen = simd.BlockLen

// An encoding stores a stream of one or more values. Its arithmetic wraps in T.
type encoding[T simd.Lane] interface {
	// Estimate returns the bits that a value would take, or never.
	Estimate(s *sample[T]) float64
	// Encode appends the values, or returns nil if it cannot hold them.
	Encode(dst []byte, values []T, p plan) []byte
	// Parse reads what Encode wrote. Unless it leaves a fault in c, the decoder never panics,
	// and Gather agrees with Decode.
	Parse(c *Cursor, rows int) decoder[T]
}

// A decoder writes a block to dst, which has the block's length.
type decoder[T simd.Lane] interface {
	Decode(dst []T, block int)
}

// A gatherer is a decoder that finds some values without decoding their block. Positions count
// modulo BlockLen.
type gatherer[T simd.Lane] interface {
	Gather(dst []T, block int, positions []uint16)
}

// A keeper is a decoder that tests the encoded form. It clears, in the mask of a block, the rows
// that are not between lo and hi, and lo is not above hi.
type keeper[T simd.Lane] interface {
	Keep(mask []uint64, block int, lo, hi T)
}

// A valueCounter is a decoder that counts the rows of some values without visiting them. It clears the
// rows that it has counted in the mask of the whole stream.
type valueCounter[T simd.Lane] interface {
	CountValues(live bitmap.Mask, add func(value T, rows int))
}

type registered[T simd.Lane] struct {
	name string
	encoding[T]
	// decodeCost is the time to decode a value, priced in bits so that it can be added to the value's size.
	decodeCost float64
}

// The ids that the chooser knows.
const (
	bitpackID = iota
	constantID
	scaledID
	patchedID
	huffmanID
	firstCompoundID // those from here on are too slow to estimate for a derived stream
)

// registry lists the encodings. An index is a stored id, so new ones go last.
func registry[T simd.Lane]() []registered[T] {
	return []registered[T]{
		bitpackID:  {"bitpack", bitpack[T]{}, 0},
		constantID: {"constant", constant[T]{}, 0},
		scaledID:   {"scaled", scaled[T]{}, 1},
		patchedID:  {"patched", patched[T]{}, 2},
		huffmanID:  {"huffman", huffman[T]{}, binDecodeCost},
		{"rle", rle[T]{}, 3},
		{"dict", dictionary[T]{}, 12},
		{"delta", delta[T]{}, 24},
		{"sparse", sparse[T]{}, 6},
		{"indirect", indirect[T]{}, 12},
		{"prefix", prefix[T]{}, 4},
		{"datetime", datetime[T]{}, 16},
		{"streamvbyte", streamVByte[T]{}, 32},
		{"roaring", postings[T]{}, 16},
		{"recency", recency[T]{}, 32},
	}
}

// IntEncodings returns the names that Options.Force takes.
func IntEncodings() []string {
	var names []string
	for _, e := range registry[uint8]() {
		names = append(names, e.name)
	}
	return names
}

// A stream is a decoder with the operations that it lacks filled in.
type stream[T simd.Lane] struct {
	rows int
	decoder[T]
	gatherer gatherer[T]
	keeper   keeper[T]
}

func newStream[T simd.Lane](d decoder[T], rows int) *stream[T] {
	s := &stream[T]{rows: rows, decoder: d}
	s.gatherer, _ = d.(gatherer[T])
	s.keeper, _ = d.(keeper[T])
	return s
}

// parseStream reads what appendStream wrote. The result may be used only if c has no fault.
func parseStream[T simd.Lane](c *Cursor, rows int) *stream[T] {
	if rows == 0 {
		return &stream[T]{}
	}
	encodings := registry[T]()
	id := c.Count(len(encodings) - 1)
	if !c.Require(c.depth <= maxDepth, "encodings nest too deeply") {
		return nil
	}
	c.depth++
	d := encodings[id].Parse(c, rows)
	c.depth--
	c.decodeCost += encodings[id].decodeCost * float64(rows)
	return newStream(d, rows)
}

// parseAll reads a short stream, such as a table, and decodes the whole of it. It is nil after a fault.
func parseAll[T simd.Lane](c *Cursor, rows int) []T {
	s := Temporary(c, parseStream[T], rows)
	if !c.Allot(rows * laneBits[T]() / 8) {
		return nil
	}
	values := make([]T, rows)
	c.Hold(rows * laneBits[T]() / 8)
	s.decodeRange(values, 0)
	return values
}

// decoded returns a block in a buffer that the caller must release.
func (s *stream[T]) decoded(block int) []T {
	values := borrow[T](BlockLen)[:blockRows(s.rows, block)]
	s.Decode(values, block)
	return values
}

// decodeRange fills dst with the values from start on.
func (s *stream[T]) decodeRange(dst []T, start int) {
	for len(dst) > 0 {
		block, skip := start/BlockLen, start%BlockLen
		n := blockRows(s.rows, block)
		if skip == 0 && n <= len(dst) {
			s.Decode(dst[:n], block)
		} else {
			values := s.decoded(block)
			n = copy(dst, values[skip:])
			release(values)
		}
		dst, start = dst[n:], start+n
	}
}

func (s *stream[T]) Gather(dst []T, block int, positions []uint16) {
	if s.gatherer != nil {
		s.gatherer.Gather(dst, block, positions)
		return
	}
	values := s.decoded(block)
	for i, position := range positions {
		dst[i] = values[position%BlockLen]
	}
	release(values)
}

func (s *stream[T]) Keep(mask []uint64, block int, lo, hi T) {
	if s.keeper != nil {
		s.keeper.Keep(mask, block, lo, hi)
		return
	}
	values := s.decoded(block)
	simd.KeepRange(mask, values, lo, hi)
	release(values)
}

func (s *stream[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	if t, ok := s.decoder.(valueCounter[T]); ok {
		t.CountValues(live, add)
	}
}

// blockCount returns the number of blocks that hold that many values.
func blockCount(rows int) int { return (rows + BlockLen - 1) / BlockLen }

func blockRows(rows, block int) int { return min(BlockLen, rows-block*BlockLen) }

// BlockMask returns the words of a mask that stand for a block.
func BlockMask(mask []uint64, block int) []uint64 {
	const words = BlockLen / 64
	return mask[block*words : min(len(mask), (block+1)*words)]
}

// borrow returns a pooled buffer with arbitrary contents, and release gives it back.
func borrow[T any](n int) []T   { return resource.Alloc[T](nil, n) }
func release[T any](buffer []T) { resource.Free(nil, buffer) }

func laneBits[T simd.Lane]() int { return width(^T(0)) }

// bit converts without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
