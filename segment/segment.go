// Package segment is one column of one row group: its format, its statistics and its filtered scan. It is not for users.
//
// A [Builder] turns vectors into bytes and a [Meta]. [Load] checks the bytes once and gives a
// [Segment], which a [Scanner] or a [Fetcher] reads in its encoded form. docs/encodings.md draws the layout.
package segment

import (
	"fmt"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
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

// A Segment is parsed, immutable and safe for concurrent use.
type Segment struct {
	root *node
	size int
}

// Open is Load for bytes that this process has built, and so sets no limit. The segment may keep data,
// which must not change.
func Open(data []byte, t column.Type) (*Segment, error) { return open(data, t, nil, 0, new(resolver)) }

// OpensInPart reports whether OpenPart takes a segment: one whose rows are streams of integers or codes, and that refers to no other.
func OpensInPart(m *Meta, t column.Type) bool {
	return m.Encoding != relatedName && (m.UsesDictionary || t.Class() == column.ClassInt || t.Class() == column.ClassWide)
}

// OpenPart is Open for one Fetch of some positions, whose result does not refer to data. It validates only their blocks.
func OpenPart(data []byte, t column.Type, limit int64, positions []uint16) (*Segment, error) {
	var blocks uint64
	for _, position := range positions {
		blocks |= 1 << (position / blockLen)
	}
	return open(data, t, nil, blocks, &resolver{limit: limit})
}

// Load validates the bytes that Build or Relate gave for a type, which read fills in.
// What the segment keeps comes from slabs, which may be nil.
// A few bytes can stand for millions of elements of lists, so if those could not fit in a limit
// that is not zero, it returns a *resource.MemoryError before it allocates.
func Load(m *Meta, t column.Type, limit int64, slabs *resource.Slabs, read func(data []byte) error, references References) (*Segment, error) {
	var data []byte
	if m.Zstd {
		data = resource.Alloc[byte](nil, m.Size)
		defer resource.Free(nil, data)
	} else {
		data = slabs.Take(m.Size)
	}
	if err := read(data); err != nil {
		return nil, err
	}
	if m.Zstd && (len(data) == 0 || data[0] == wrapNone) {
		return nil, fmt.Errorf("%w: it is not the one that its row group describes", ErrDamaged)
	}
	return open(data, t, slabs, 0, &resolver{references: m.References, from: references, limit: limit})
}

func open(data []byte, t column.Type, slabs *resource.Slabs, blocks uint64, r *resolver) (*Segment, error) {
	body, err := unwrap(data, slabs)
	if err != nil {
		return nil, err
	}
	c := compress.NewCursor(body)
	c.Slabs, c.Limit, c.Blocks = slabs, r.limit, blocks
	rows := c.Count(MaxRows)
	root := parseNode(c, t, rows)
	if _, related := root.values.(unresolved); related {
		if err := r.resolve(c, root); err != nil {
			return nil, err
		}
	}
	if !c.Require(rows > 0 && len(c.Rest()) == 0, "its length is wrong") {
		return nil, c.Err()
	}
	return &Segment{root: root, size: c.Footprint(len(body))}, nil
}

// As returns the segment with the type that it was loaded with, or with another of ClassInt that gives its numbers the same meaning.
func (s *Segment) As(t column.Type) *Segment {
	if had := s.root.typ; had.Kind == t.Kind && had.Precision == t.Precision {
		return s
	}
	root := *s.root
	root.typ = t
	return &Segment{root: &root, size: s.size}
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
