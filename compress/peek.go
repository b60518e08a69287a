package compress

import (
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A Peeker reads single values of stored streams, one stream after another, without loading them. That works
// for bitpack, where the headers say at which byte each block lies.
type Peeker struct {
	// ReadAt fills dst from an offset, within Size.
	ReadAt func(dst []byte, offset int) error
	// At is where the next stream begins.
	At, Size int
}

// Int returns one value of what AppendInts wrote, and moves past the stream. If ok is false, the stream must be parsed
// instead: it has another encoding, or is damaged.
func (p *Peeker) Int(rows, position int) (value int64, ok bool, err error) {
	const streamHeader, blockHeader = 2*binary.MaxVarintLen64 + 2, 1 + binary.MaxVarintLen64
	head := make([]byte, min(streamHeader+blockHeader*blockCount(rows), p.Size-p.At))
	if err := p.ReadAt(head, p.At); err != nil {
		return 0, false, err
	}
	c := NewCursor(head)
	base, spread, _ := c.Int(), c.Uint(), c.Byte()
	if c.Uint() != bitpackID || spread > uint64(math.MaxInt64-base) {
		return 0, false, nil
	}
	peek := peekPacked[uint64]
	switch column.LaneFor(spread) {
	case column.Lane8:
		peek = peekPacked[uint8]
	case column.Lane16:
		peek = peekPacked[uint16]
	case column.Lane32:
		peek = peekPacked[uint32]
	default:
	}
	offset, ok, err := peek(p, c, len(head), rows, position)
	return base + int64(offset), ok && offset <= spread, err
}

// peekPacked takes a cursor at the headers of the blocks, within the first headBytes of the stream.
func peekPacked[T simd.Lane](p *Peeker, c *Cursor, headBytes, rows, position int) (_ uint64, ok bool, _ error) {
	blocks := parseFrames[T](c, rows)
	p.At += headBytes - len(c.Rest())
	var start, size int
	for i, b := range blocks {
		stored := storedSize[T](blockRows(rows, i), int(b.width))
		if i == position/BlockLen {
			start, size = p.At, stored
		}
		p.At += stored
	}
	if c.Err() != nil || p.At > p.Size {
		return 0, false, nil
	}
	wanted := &blocks[position/BlockLen]
	wanted.data = make([]byte, simd.PackedSize(int(wanted.width)))
	if err := p.ReadAt(wanted.data[:size], start); err != nil {
		return 0, false, err
	}
	var value [1]T
	blocks.Gather(value[:], position/BlockLen, []uint16{uint16(position % BlockLen)})
	return uint64(value[0]), true, nil
}
