package function

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// A picker makes lists from the positions of their elements in some vector.
type picker struct {
	positions []uint32
	start     int
}

func (p *picker) add(position int) { p.positions = append(p.positions, uint32(position)) }

func (p *picker) addSpan(span column.Span) {
	p.positions = appendRun(p.positions, uint32(span.Start()), span.Len())
}

// appendRun appends consecutive numbers. It writes four at a time, since a branch on each would be hard to predict.
func appendRun(dst []uint32, first uint32, count int) []uint32 {
	end := len(dst) + count
	room := slices.Grow(dst, count+4)
	for at := len(dst); at < end; at, first = at+4, first+4 {
		four := room[at : at+4]
		four[0], four[1], four[2], four[3] = first, first+1, first+2, first+3
	}
	return room[:end]
}

const elementBytes = 4 + 8 // its position, and most kinds of value

// expect checks that there is room for a list of that length, before it is picked.
func (p *picker) expect(c *call, length int64) error {
	switch {
	case length < 0:
		return errNegative
	case length > column.MaxValueBytes || int64(p.start)+length > maxBatchBytes:
		return errTooLong
	}
	return c.reserve(elementBytes * (p.start + int(length)))
}

// endList makes a row of the result the list of the elements added since the last one.
func (p *picker) endList(c *call, row uint16) error {
	if len(p.positions)-p.start > column.MaxValueBytes {
		return errTooLong
	}
	column.Values[column.Span](c.out)[row] = column.NewSpan(p.start, len(p.positions)-p.start)
	p.start = len(p.positions)
	return c.reserve(elementBytes * p.start)
}

func (p *picker) reset() { p.positions, p.start = p.positions[:0], 0 }
