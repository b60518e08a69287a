package compress

import (
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// AppendInts appends values, and returns the name of their outermost encoding.
//
//	base, spread, whether the encoding was forced, stream of offsets in the lane for the spread
func AppendInts(dst []byte, values []int64, options Options) (out []byte, encoding string) {
	lo, hi := simd.MinMaxInt64(values)
	dst = binary.AppendUvarint(binary.AppendVarint(dst, lo), uint64(hi-lo))
	p, numbers := plan{Options: options, base: lo}, resource.Cast[uint64](values)
	switch column.LaneFor(uint64(hi - lo)) {
	case column.Lane8:
		return appendOffsets[uint8](dst, numbers, p)
	case column.Lane16:
		return appendOffsets[uint16](dst, numbers, p)
	case column.Lane32:
		return appendOffsets[uint32](dst, numbers, p)
	}
	return appendOffsets[uint64](dst, numbers, p)
}

func appendOffsets[T simd.Lane](dst []byte, numbers []uint64, p plan) ([]byte, string) {
	offsets := borrow[T](len(numbers))
	defer release(offsets)
	simd.Convert(offsets, numbers, T(-p.base))
	out, id := appendStream(append(dst, 0), offsets, p), byte(constantID)
	if len(offsets) > 0 {
		id = out[len(dst)+1]
	}
	name := registry[T]()[id].name
	out[len(dst)] = byte(bit(name == p.Force))
	return out, name
}

// A BlockSelection is some rows of one block.
type BlockSelection struct {
	Block int
	// Rows is the number of rows selected. Positions lists them, modulo BlockLen, or is nil
	// for the whole block.
	Rows      int
	Positions []uint16
	// Mask may give the same rows as ascending Positions do.
	Mask []uint64
}

// Ints is a parsed stream of integers, each Base plus an offset that is not above Spread.
// It is immutable.
type Ints struct {
	Base   int64
	Spread uint64
	Lane   column.Lane

	offsets offsets
	bounds  []blockBounds // nil if the cursor was Deferred
}

type blockBounds struct{ lo, hi int64 }

// offsets is a stream of any lane.
type offsets interface {
	read(dst []byte, blocks []BlockSelection)
	readWide(dst []uint64, blocks []BlockSelection, add uint64)
	keepOffsets(mask []uint64, block int, lo, hi uint64)
	appendCounts(dst []ValueCount, live bitmap.Mask, base int64) []ValueCount
}

// ParseInts reads that many values that AppendInts wrote. Unless c is Deferred, it decodes every block once, to check
// it and to learn its bounds. The result may be used only if c has no fault.
func ParseInts(c *Cursor, rows int) *Ints {
	x := &Ints{Base: c.Int(), Spread: c.Uint()}
	x.Lane = column.LaneFor(x.Spread)
	forced := c.Byte() != 0
	c.Require(x.Spread <= uint64(math.MaxInt64-x.Base), "the values pass 64 bits")
	switch x.Lane {
	case column.Lane8:
		parseOffsets[uint8](c, x, rows, forced)
	case column.Lane16:
		parseOffsets[uint16](c, x, rows, forced)
	case column.Lane32:
		parseOffsets[uint32](c, x, rows, forced)
	default:
		parseOffsets[uint64](c, x, rows, forced)
	}
	return x
}

// ParseValues is ParseInts for a caller that wants each value once, and keeps nothing else.
func ParseValues(c *Cursor, dst []int64) {
	base, lane, numbers := uint64(c.Int()), column.LaneFor(c.Uint()), resource.Cast[uint64](dst)
	c.Byte()
	switch lane {
	case column.Lane8:
		parseNumbers[uint8](c, numbers, base)
	case column.Lane16:
		parseNumbers[uint16](c, numbers, base)
	case column.Lane32:
		parseNumbers[uint32](c, numbers, base)
	default:
		parseNumbers[uint64](c, numbers, base)
	}
}

func parseNumbers[T simd.Lane](c *Cursor, dst []uint64, base uint64) {
	if s := Passing(c, func() *stream[T] { return parseStream[T](c, len(dst)) }); c.err == nil {
		s.readWide(dst, wholeBlocks(len(dst)), base)
	}
}

func wholeBlocks(rows int) []BlockSelection {
	blocks := make([]BlockSelection, blockCount(rows))
	for block := range blocks {
		blocks[block] = BlockSelection{Block: block, Rows: blockRows(rows, block)}
	}
	return blocks
}

// ReadAll is ReadValues for all rows.
func (x *Ints) ReadAll(dst []int64) { x.ReadValues(dst, wholeBlocks(len(dst))) }

const outOfRange = "a value is out of range"

// maxRepackedRows bounds the memory that repacking the elements of long lists would take.
const maxRepackedRows = 1 << 22

// parseOffsets parses a stream, checks every block and records its bounds. If the memory that the encoding saves is worth
// less than its decode cost, the stream is converted to bitpack. So the disk holds the small form, and scans read the fast
// one.
func parseOffsets[T simd.Lane](c *Cursor, x *Ints, rows int, forced bool) {
	unread, before := len(c.data), c.costs
	c.decodeCost = 0
	s := parseStream[T](c, rows)
	if c.err != nil {
		return
	}
	if c.Deferred {
		x.offsets = newStream[T](unchecked[T]{s, x.Spread, c.Late}, rows)
		return
	}
	x.offsets, x.bounds = s, make([]blockBounds, blockCount(rows))
	var all []T
	if c.decodeCost > 0 && !forced && rows <= maxRepackedRows {
		all = borrow[T](rows)
		defer release(all)
	}
	buffer, packed := borrow[T](BlockLen), 0
	defer release(buffer)
	for block := range x.bounds {
		values := buffer[:blockRows(rows, block)]
		if all != nil {
			values = all[block*BlockLen:][:len(values)]
		}
		s.Decode(values, block)
		lo, hi := simd.MinMax(values)
		c.Require(uint64(hi) <= x.Spread, outOfRange)
		x.bounds[block] = blockBounds{x.Base + int64(lo), x.Base + int64(hi)}
		packed += simd.PackedSize(width(hi - lo))
	}
	if stored := unread - len(c.data); all != nil && float64(packed) < float64(stored+c.held-before.held)+c.decodeCost/8 {
		const blockHeader = 1 + binary.MaxVarintLen64
		repacked := NewCursor(bitpack[T]{}.Encode(c.Slabs.Take(packed + blockHeader*len(x.bounds))[:0], all, plan{}))
		x.offsets = newStream(bitpack[T]{}.Parse(repacked, rows), rows)
		c.costs = before
		c.Hold(repacked.Footprint(packed))
	}
	c.Hold(16 * len(x.bounds))
}

// Bounds returns the least and greatest value of a block or, if those are not known, of the stream.
func (x *Ints) Bounds(block int) (lo, hi int64) {
	if x.bounds == nil {
		return x.Base, x.Max()
	}
	return x.bounds[block].lo, x.bounds[block].hi
}

// Max returns a number that no value is above.
func (x *Ints) Max() int64 { return x.Base + int64(x.Spread) }

// Read writes the offsets of blocks, one after another, to memory that is aligned for the Lane.
func (x *Ints) Read(dst []byte, blocks []BlockSelection) {
	x.offsets.read(dst, blocks)
}

// ReadValues is Read for the values themselves.
func (x *Ints) ReadValues(dst []int64, blocks []BlockSelection) {
	x.offsets.readWide(resource.Cast[uint64](dst), blocks, uint64(x.Base))
}

// Keep clears, in the mask of a block, the rows whose values are not between lo and hi.
func (x *Ints) Keep(mask []uint64, block int, lo, hi int64) {
	least, greatest := x.Bounds(block)
	switch lo, hi = max(lo, least), min(hi, greatest); {
	case lo > hi:
		clear(mask)
	case lo > least || hi < greatest:
		x.offsets.keepOffsets(mask, block, uint64(lo-x.Base), uint64(hi-x.Base))
	}
}

// A ValueCount is a number of rows that have one value.
type ValueCount struct {
	Value int64
	Rows  int
}

// AppendValueCounts counts those live rows that the encoding can count without visiting them, and
// clears them: long runs, the commonest value of a sparse stream, all values of a roaring one.
func (x *Ints) AppendValueCounts(dst []ValueCount, live bitmap.Mask) []ValueCount {
	return x.offsets.appendCounts(dst, live, x.Base)
}

func (s *stream[T]) appendCounts(dst []ValueCount, live bitmap.Mask, base int64) []ValueCount {
	s.CountValues(live, func(offset T, rows int) {
		switch value, last := base+int64(offset), len(dst)-1; {
		case rows == 0:
		case last >= 0 && dst[last].Value == value:
			dst[last].Rows += rows
		default:
			dst = append(dst, ValueCount{value, rows})
		}
	})
	return dst
}

func (s *stream[T]) keepOffsets(mask []uint64, block int, lo, hi uint64) {
	s.Keep(mask, block, T(lo), T(hi))
}

func (s *stream[T]) read(dst []byte, blocks []BlockSelection) {
	values := resource.Cast[T](dst)
	for i := range blocks {
		s.readBlock(values[:blocks[i].Rows], &blocks[i])
		values = values[blocks[i].Rows:]
	}
}

func (s *stream[T]) readWide(dst []uint64, blocks []BlockSelection, add uint64) {
	for i := range blocks {
		values := borrow[T](blocks[i].Rows)
		s.readBlock(values, &blocks[i])
		simd.Convert(dst, values, add)
		dst = dst[len(values):]
		release(values)
	}
}

// compactFrom is the number of rows from which unpacking and compacting a block beats gathering.
const compactFrom = 128

func (s *stream[T]) readBlock(dst []T, p *BlockSelection) {
	switch {
	case p.Positions == nil:
		s.Decode(dst, p.Block)
	case p.Mask != nil && p.Rows >= compactFrom:
		values := s.decoded(p.Block)
		simd.Compact(dst, values, p.Mask)
		release(values)
	default:
		s.Gather(dst, p.Block, p.Positions)
	}
}
