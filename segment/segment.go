// Package segment is one column of one row group: its format, its statistics and its filtered scan. It is not for users.
//
// A [Builder] turns vectors into bytes and a [Meta]. [Load] checks the bytes and gives a
// [Segment], which a [Scanner] or a [Fetcher] reads in its encoded form. docs/encodings.md draws the layout.
package segment

import (
	"fmt"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

// MaxRows is the most rows in a row group.
const MaxRows = 1 << 16

const (
	maxBytes = 1<<31 - 1
	blockLen = compress.BlockLen
	// nodeBytes is roughly what the small structures of a parsed node take.
	nodeBytes = 384
)

// ErrDamaged is wrapped by every error about bytes that Build did not write.
var ErrDamaged = compress.ErrDamaged

// A Segment is parsed, and safe for concurrent use. Its values never change.
type Segment struct {
	root *node
	size int
	late *compress.LateFault
	// body is kept while the blocks have not been checked, for Prepared.
	body []byte
}

// As returns the segment with the type that it was loaded with, or with another of ClassInt that gives its numbers the same meaning.
func (s *Segment) As(t column.Type) *Segment {
	if had := s.root.typ; had.Kind == t.Kind && had.Precision == t.Precision {
		return s
	}
	retyped, root := *s, *s.root
	retyped.root, root.typ = &root, t
	return &retyped
}

// Size returns the bytes of memory that the segment holds.
func (s *Segment) Size() int { return s.size }

// A node is the rows of a segment, or of a child of a nested type.
//
//	layout, whether there are NULLs, their mask if so, the values
type node struct {
	typ    column.Type
	rows   int
	nulls  bitmap.Mask
	values values
}

// values are those of a node, in one of the layouts.
type values interface {
	// read makes v the selected rows, without their NULLs.
	read(v *column.Vector, t column.Type, rows *selection)
}

// The layouts. The numbers are stored.
const (
	layoutIntegers = iota
	layoutWide
	layoutFloats
	layoutIntervals
	layoutCodes
	layoutTexts
	layoutLists
	layoutStructs
	layoutShell
	layoutPlainDictionary // written only by format 1
	layoutLocalDictionary
	layoutPackedTexts
	layoutRelated
	layoutShredded
)

func parseHeader(c *compress.Cursor, rows int) (layout byte, nulls bitmap.Mask) {
	if layout = c.Byte(); c.Byte() != 0 {
		nulls = compress.ParseMask(c, rows)
	}
	return layout, nulls
}

// parseNode reads a node's layout, its mask of NULLs if it has one, and its values. A layout that cannot hold the type is
// damage.
func parseNode(c *compress.Cursor, t column.Type, rows int) *node {
	layout, nulls := parseHeader(c, rows)
	n, class := &node{typ: t, rows: rows, nulls: nulls}, t.Class()
	c.Hold(nodeBytes)
	switch {
	case c.Err() != nil:
	case layout == layoutIntegers && (class == column.ClassInt || class == column.ClassWide):
		n.values = integers{compress.ParseInts(c, rows)}
	case layout == layoutWide && class == column.ClassWide:
		n.values = wideIntegers{low: compress.ParseInts(c, rows), high: compress.ParseInts(c, rows)}
	case layout == layoutFloats && class == column.ClassFloat:
		n.values = floats{compress.ParseFloats(c, rows)}
	case layout == layoutIntervals && class == column.ClassInterval:
		n.values = intervals{months: compress.ParseInts(c, rows), days: compress.ParseInts(c, rows), micros: compress.ParseInts(c, rows)}
	case layout == layoutCodes && class == column.ClassBytes:
		n.values = codes{compress.ParseInts(c, rows)}
	case (layout == layoutTexts || layout == layoutPackedTexts) && class == column.ClassBytes:
		n.values = parseTexts(c, rows, layout)
	case (layout == layoutPlainDictionary || layout == layoutLocalDictionary) && class == column.ClassBytes:
		n.values = parseLocalDictionary(c, t, rows, layout)
	case layout == layoutShredded && t.Kind == column.KindJSON:
		n.values = parseShredded(c, rows)
	case layout == layoutRelated:
		n.values = unresolved{}
	case layout == layoutLists && class == column.ClassList:
		n.values = parseLists(c, t, rows)
	case layout == layoutStructs && class == column.ClassStruct:
		n.values = parseStructs(c, t, rows)
	case layout == layoutShell && class == column.ClassStruct:
		n.values = shell{}
	default:
		c.Require(false, fmt.Sprintf("layout %d does not hold %s", layout, t))
	}
	return n
}

func (n *node) read(v *column.Vector, rows *selection) {
	n.values.read(v, n.typ, rows)
	n.readNulls(v, rows)
}

// readNulls picks the selected rows from the mask of NULLs, for a vector that has their values.
func (n *node) readNulls(v *column.Vector, rows *selection) {
	if n.nulls == nil {
		return
	}
	nulls, at := v.OwnNulls(), 0
	for i := range rows.blocks {
		p := &rows.blocks[i]
		block := bitmap.Mask(compress.BlockMask(n.nulls, p.Block))
		switch {
		case p.Positions == nil:
			nulls.OrAt(at, block)
		case p.Mask != nil:
			compactBits(nulls, at, block, p.Mask)
		default:
			for j, position := range p.Positions {
				nulls[(at+j)>>6] |= block.Bit(int(position%blockLen)) << ((at + j) & 63)
			}
		}
		at += p.Rows
	}
	if !nulls.Any() {
		v.Nulls = nil
	}
}

// compactBits sets bit at+i of dst if src has the i-th row of selected.
func compactBits(dst bitmap.Mask, at int, src, selected bitmap.Mask) {
	for i, word := range selected {
		for both := word & src[i]; both != 0; both &= both - 1 {
			dst.Set(at + bits.OnesCount64(word&(both&-both-1)))
		}
		at += bits.OnesCount64(word)
	}
}
