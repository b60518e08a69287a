package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

// MayPeek reports whether Peek is likely to work. It is for bit-packed numbers, such as random keys, whose segments are the largest.
func (m *Meta) MayPeek(t column.Type) bool {
	return !m.Zstd && m.Nulls == 0 && m.Encoding == bitpackName && (t.Class() == column.ClassInt || t.Class() == column.ClassWide)
}

// Peek makes dst one row of a stored segment, of which it reads only the headers and that row's block. If ok is false
// the segment must be loaded, which also reports any damage.
func Peek(dst *column.Vector, m *Meta, t column.Type, position int, readAt func(dst []byte, offset int) error) (ok bool, err error) {
	const mostHeaderBytes = 8
	head := make([]byte, min(mostHeaderBytes, m.Size))
	if err := readAt(head, 0); err != nil {
		return false, err
	}
	c := compress.NewCursor(head)
	wrapping, rows, layout, hasNulls := c.Byte(), c.Count(MaxRows), c.Byte(), c.Byte()
	wide := layout == layoutWide && t.Class() == column.ClassWide
	if c.Err() != nil || wrapping != wrapNone || rows != m.Rows || position >= rows || hasNulls != 0 || layout != layoutIntegers && !wide {
		return false, nil
	}
	streams := compress.Peeker{ReadAt: readAt, At: len(head) - len(c.Rest()), Size: m.Size}
	low, ok, err := streams.Int(rows, position)
	high := low >> 63
	if ok && wide {
		high, ok, err = streams.Int(rows, position)
	}
	if !ok || streams.At != m.Size {
		return false, err
	}
	dst.Reset(t, 1)
	if t.Class() == column.ClassWide {
		column.Values[column.Int128](dst)[0] = column.Int128{Lo: uint64(low), Hi: high}
	} else {
		column.Values[int64](dst)[0] = low
	}
	return true, nil
}
