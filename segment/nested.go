package segment

import (
	"fmt"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

// maxElements is the most elements that the lists of a segment have together.
const maxElements = column.MaxValueBytes

// lists are a stream of lengths, their sum, then a node of all the elements. A few bytes of lengths
// can stand for millions of elements, so the sum must confirm them before memory is taken.
type lists struct {
	starts   []uint32 // of each list, and of the end
	elements *node
}

func (b *Builder) writeLists(s *metaBuilder, v *column.Vector) {
	if elements := v.Children[0].Len; elements > maxElements {
		b.err = fmt.Errorf("%d lists have %d elements, and a segment holds at most %d", v.Len, elements, maxElements)
		return
	}
	lengths := b.int64s(v.Len)
	for i, span := range column.Values[column.Span](v) { // Concat has put the lists one after another
		lengths[i] = int64(span.Len())
	}
	b.writeHeader(layoutLists, s)
	s.Encoding = b.writeInts(lengths)
	b.out = compress.AppendCount(b.out, v.Children[0].Len)
	b.writeOwn(s.typ.Element(), v.Children[0])
}

func parseLists(c *compress.Cursor, t column.Type, rows int) *lists {
	starts := compress.ParseStarts(c, rows, maxElements)
	if c.Err() != nil || !c.Require(c.Count(maxElements) == int(starts[rows]), "the lengths of its lists do not add up") {
		return nil
	}
	return &lists{starts: starts, elements: parseChild(c, t.Element(), int(starts[rows]))}
}

func parseChild(c *compress.Cursor, t column.Type, rows int) *node {
	const startBytes = 4 // what a string or a list keeps for each row; other nodes keep less
	if !c.Allot(startBytes * rows) {
		return nil
	}
	child := parseNode(c, t, rows)
	_, coded := child.values.(codes)
	_, related := child.values.(unresolved)
	c.Require(!coded && !related, "nested values refer to others")
	c.Require(child.values != shell{}, "a nested struct has no fields")
	return child
}

var selections = sync.Pool{New: func() any { return new(selection) }}

func (x *lists) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	spans, total := column.Values[column.Span](v)[:0], 0
	for start, end := range rows.ranges {
		for row := start; row < end; row++ {
			length := int(x.starts[row+1] - x.starts[row])
			spans = append(spans, column.NewSpan(total, length))
			total += length
		}
	}
	elements := selections.Get().(*selection)
	defer selections.Put(elements)
	elements.reset(total)
	for start, end := range rows.ranges {
		elements.addRange(int(x.starts[start]), int(x.starts[end]))
	}
	x.elements.read(v.Children[0], elements)
}

// structs, as lists and maps hold them, are a node for each field.
type structs []*node

func (b *Builder) writeStructs(s *metaBuilder, v *column.Vector) {
	b.writeHeader(layoutStructs, s)
	for i, field := range s.typ.Children() {
		if child := b.writeOwn(field.Type, v.Children[i]); i == 0 {
			s.Encoding = child.Encoding
		}
	}
}

func parseStructs(c *compress.Cursor, t column.Type, rows int) (fields structs) {
	for _, field := range t.Children() {
		fields = append(fields, parseChild(c, field.Type, rows))
	}
	return fields
}

func (x structs) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	for i, field := range x {
		field.read(v.Children[i], rows)
	}
}
