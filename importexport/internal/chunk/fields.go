package chunk

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A Field says how one column is written.
type Field struct {
	// Lead precedes the field in every row, and Null stands for NULL.
	Lead, Null string
	// Format appends any other value.
	Format column.Formatter
	// Quoting, which only a column of strings may have, tells which values Format would merely copy.
	Quoting *Quoting
}

// Quoting describes the strings that are written as they are, bare or between quotes.
type Quoting struct {
	Quote byte
	// A string is quoted Always, or if it has one of the Quoted bytes.
	Always bool
	Quoted ByteSet
	// A string is left to Format if it has one of the Escaped bytes, begins with one of the Guarded,
	// or, unless it is Always quoted, might be taken for NULL.
	Escaped, Guarded ByteSet
}

// A ByteSet has a bit for each byte.
type ByteSet [4]uint64

// NewByteSet returns the set of some bytes.
func NewByteSet(members string) (set ByteSet) {
	for _, c := range []byte(members) {
		set[c>>6] |= 1 << (c & 63)
	}
	return set
}

// Has reports whether c is a member.
func (s *ByteSet) Has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

// Meets reports whether text has a member.
func (s *ByteSet) Meets(text []byte) bool { return slices.ContainsFunc(text, s.Has) }

// marks are a bit for each byte of a heap, and a spare word.
type marks bitmap.Mask

// find marks the members of a set, and reports whether there are any.
func (m *marks) find(set *ByteSet, heap []byte) bool {
	if *set == (ByteSet{}) {
		return false
	}
	mask := bitmap.Mask(*m).Filled(len(heap))
	simd.KeepInSet(mask, heap, 0, set[:])
	*m = marks(append(mask, 0, 0))
	return mask.Any()
}

// anyMarked returns 1 if a byte of the span is marked, and else 0.
func anyMarked(marks []byte, span column.Span) uint8 {
	const step = 56
	var found uint64
	at, left := span.Start(), span.Len()
	for ; left > step; at, left = at+step, left-step {
		found |= binary.LittleEndian.Uint64(marks[at>>3:]) >> (at & 7) & (1<<step - 1)
	}
	found |= binary.LittleEndian.Uint64(marks[at>>3:]) >> (at & 7) & (1<<(left&63) - 1)
	return uint8(-found >> 63)
}

// cells are the fields of some rows of one column.
type cells struct {
	*Field
	lead  []byte // with room to move whole
	spans []column.Span
	heap  []byte
	// quotes is 1 for each field that lacks its quotes.
	quotes []uint8
	quote  byte

	cached bool
	cache  textCache
	own    column.Vector
}

// A typesetter turns batches into text. It formats a strip of rows column by column, which keeps
// branches predictable, and then weaves the columns into rows while they are in the cache.
type typesetter struct {
	columns []cells
	rowEnd  string
	budget  int

	strip, flat     column.Vector
	quoted, escaped marks
}

func newTypesetter(fields []Field, rowEnd string) *typesetter {
	t := &typesetter{columns: make([]cells, len(fields)), rowEnd: rowEnd, budget: cacheBudget}
	for i := range fields {
		c := &t.columns[i]
		c.Field, c.lead = &fields[i], append([]byte(fields[i].Lead), make([]byte, simd.MoveBytes)...)
		if c.Quoting != nil {
			c.quote = c.Quoting.Quote
		}
	}
	return t
}

func (t *typesetter) footprint() (bytes int) {
	for i := range t.columns {
		bytes += cap(t.columns[i].own.Heap) + cap(t.columns[i].cache.heap)
	}
	return bytes
}

func (t *typesetter) appendBatch(dst []byte, b *column.Batch) []byte {
	const stripCells, fewestRows = 8 << 10, 64
	for i, v := range b.Columns {
		t.columns[i].cached = t.columns[i].cache.serves(v, &t.budget)
	}
	stripRows := max(stripCells/max(len(b.Columns), 1), fewestRows)
	for start := 0; start < b.Len; start += stripRows {
		rows := min(stripRows, b.Len-start)
		bytes := rows * len(t.rowEnd)
		for i, v := range b.Columns {
			t.strip.Slice(v, start, start+rows)
			bytes += t.format(&t.columns[i], &t.strip)
		}
		dst = slices.Grow(dst, bytes+simd.MoveBytes)
		dst = dst[:len(dst)+t.weave(dst[len(dst):cap(dst)], rows)]
	}
	return dst
}

// format sets the cells to the rows of v, and returns a bound on the bytes that they take.
func (t *typesetter) format(c *cells, v *column.Vector) (bytes int) {
	c.quotes = append(c.quotes[:0], make([]uint8, v.Len)...)
	c.own.Reset(column.Blob, v.Len)
	c.spans = column.Values[column.Span](&c.own)
	switch {
	case c.cached:
		c.heap = c.cache.format(c.spans, c.Field, v)
		c.cache.heap = slices.Grow(c.heap, simd.MoveBytes)
		c.heap = c.cache.heap[:cap(c.cache.heap)]
	case c.Quoting != nil:
		t.copyStrings(c, v)
	default:
		for row := range c.spans {
			c.formatRow(v, row)
		}
	}
	if !c.cached {
		c.own.GrowHeap(simd.MoveBytes)
		c.heap = c.own.Heap
	}
	for _, span := range c.spans {
		bytes += span.Len()
	}
	return bytes + v.Len*(len(c.Lead)+len(`""`))
}

func (c *cells) formatRow(v *column.Vector, row int) {
	if v.IsNull(row) {
		c.own.SetAppended(row, append(c.own.Heap, c.Null...))
	} else {
		c.own.SetAppended(row, c.Format(c.own.Heap, v, row))
	}
}

// copyStrings gathers the strings, so that vector instructions can search them all at once.
func (t *typesetter) copyStrings(c *cells, v *column.Vector) {
	q := c.Quoting
	c.own.Reset(v.Type, 0)
	c.own.Append(v.Flatten(&t.flat))
	c.spans = column.Values[column.Span](&c.own)
	heap := c.own.Heap
	switch {
	case q.Always:
		resource.Fill(c.quotes, 1)
	case t.quoted.find(&q.Quoted, heap):
		quoted := resource.Cast[byte](t.quoted)
		for row, span := range c.spans {
			c.quotes[row] = anyMarked(quoted, span)
		}
	}
	escapes := t.escaped.find(&q.Escaped, heap)
	if !escapes && q.Always && q.Guarded == (ByteSet{}) && c.own.Nulls == nil {
		return
	}
	escaped := resource.Cast[byte](t.escaped)
	for row, span := range c.spans {
		if span.Len() == 0 || span.Len() == len(c.Null) && string(span.In(heap)) == c.Null || q.Guarded.Has(heap[span.Start()]) ||
			escapes && anyMarked(escaped, span) != 0 || v.IsNull(row) {
			c.formatRow(v, row)
			c.quotes[row] = 0
		}
	}
}

// weave writes the rows to dst, which has MoveBytes to spare as the heaps do, and returns their length.
func (t *typesetter) weave(dst []byte, rows int) (at int) {
	for row := range rows {
		for i := range t.columns {
			c := &t.columns[i]
			simd.Move(dst[at:at+simd.MoveBytes], c.lead)
			if len(c.Lead) > simd.MoveBytes {
				copy(dst[at:], c.Lead)
			}
			at += len(c.Lead)
			span, quotes := c.spans[row], int(c.quotes[row])
			dst[at] = c.quote
			at += quotes
			if start := span.Start(); span.Len() <= simd.MoveBytes {
				simd.Move(dst[at:at+simd.MoveBytes], c.heap[start:start+simd.MoveBytes])
			} else {
				copy(dst[at:], span.In(c.heap))
			}
			at += span.Len()
			dst[at] = c.quote
			at += quotes
		}
		at += copy(dst[at:], t.rowEnd)
	}
	return at
}
