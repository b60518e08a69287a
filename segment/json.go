package segment

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/simd"
)

// shredded is JSON documents, taken apart so that one path can be read without the others.
//
// The keys that are frequent in the segment form a tree of paths. A document is cut into leaves, which are the values at the ends
// of those paths, and the text between them. Leaves go to a field for their path and kind. The text before a leaf and its
// field make a step, and a document's steps its shape. Nothing is normalised, so joining the pieces gives the same bytes.
//
//	{"plan": "pro", "x7": [1], "geo": {"lat": 59.9}}
//	`{"plan": `→plan   ``→rest of the root   `, "geo": {"lat": `→geo.lat   `}}`
//	         "pro"       , "x7": [1]                         599, scale 1
//
//	number of paths but the root; for each: its parent, its key
//	number of fields; for each: its path, its kind
//	number of steps; for each: its text, its field plus one or else zero
//	number of shapes, ints of their lengths, ints of all their steps, ints of each row's shape
//	for each field: a node of its strings; or ints of its digits, and ints of their scales
//
// A field has values only for the rows whose shape has it. A NULL row has the empty shape.
type shredded struct {
	paths  []jsonKey
	fields []jsonField
	steps  []jsonStep
	// shapeSteps has the steps of all shapes, and shapeStarts where each begins.
	shapeSteps  []uint16
	shapeStarts []uint32
	// textBytes has the length of the text of each shape's steps, all of which lies in text.
	textBytes []int32
	text      []byte
	shapes    *compress.Ints
	// rowBytes estimates the length of a document, beside its strings.
	rowBytes int
}

// A jsonKey is a path: a key of the object at another. The first is the root.
type jsonKey struct {
	parent int
	key    string
}

type jsonStep struct {
	text  column.Span
	field int32 // -1 for the end of a document
}

// A leafKind says what a field holds. The numbers are stored.
type leafKind uint8

const (
	// leafValue is any value at the path, as text. At the root it is a document that is not taken apart.
	leafValue leafKind = iota
	// leafNumber is one that is spelt as its digits and scale would be printed.
	leafNumber
	// leafRest is a run of members with rare keys, of the object at the path, with the bracket or comma before it. Each further
	// run of one object has the next kind.
	leafRest
	leafKinds = leafRest + 8
)

// These bound what a segment's tables can grow to. Documents that would pass them stay whole.
const (
	maxJSONPaths      = 512
	maxJSONSteps      = 8192
	maxJSONShapeBytes = 64 << 10
	maxJSONScale      = 17
)

type jsonField struct {
	path int
	kind leafKind
	// rows has those with a value, or is nil for all. before counts them up to each of its words.
	rows   bitmap.Mask
	before []uint16
	count  int

	texts          *node
	digits, scales *compress.Ints
}

func parseShredded(c *compress.Cursor, rows int) *shredded {
	x := &shredded{paths: make([]jsonKey, 1+c.Count(maxJSONPaths))}
	for i := 1; i < len(x.paths); i++ {
		x.paths[i] = jsonKey{parent: c.Count(i - 1), key: string(c.Sized())}
		c.Hold(len(x.paths[i].key))
	}
	x.fields = make([]jsonField, c.Count(len(x.paths)*int(leafKinds)))
	for i := range x.fields {
		x.fields[i] = jsonField{path: c.Count(len(x.paths) - 1), kind: leafKind(c.Count(int(leafKinds) - 1))}
	}
	x.steps = make([]jsonStep, c.Count(maxJSONSteps))
	for i := range x.steps {
		text := c.Sized()
		c.Require(len(text) <= maxJSONShapeBytes, "a step is too long")
		x.steps[i] = jsonStep{column.NewSpan(len(x.text), min(len(text), maxJSONShapeBytes)), int32(c.Count(len(x.fields)) - 1)}
		x.text = append(x.text, text...)
	}
	x.text = append(x.text, make([]byte, simd.MoveBytes)...)
	c.Hold(len(x.text) + 16*len(x.steps) + nodeBytes*len(x.fields))
	if !c.Require(rows <= MaxRows, "there are too many documents") || !x.parseShapes(c, rows) || !x.findRows(c, rows) {
		return nil
	}
	for i := range x.fields {
		if f := &x.fields[i]; f.kind == leafNumber {
			f.digits, f.scales = compress.ParseInts(c, f.count), compress.ParseInts(c, f.count)
			c.Require(c.Err() != nil || f.scales.Base >= 0 && f.scales.Max() <= maxJSONScale, "a scale is out of range")
			x.rowBytes += 8 * f.count / rows
		} else {
			f.texts = parseNode(c, column.Varchar, f.count)
			_, global := f.texts.values.(codes)
			_, related := f.texts.values.(unresolved)
			c.Require(!global && !related && f.texts.nulls == nil, "a field is not plain strings")
		}
		if c.Err() != nil {
			return nil
		}
	}
	return x
}

func (x *shredded) parseShapes(c *compress.Cursor, rows int) bool {
	shapes := c.Count(rows)
	if !c.Require(shapes > 0, "there is no shape") {
		return false
	}
	x.shapeStarts = compress.ParseStarts(c, shapes, shapes*(len(x.fields)+1))
	if c.Err() != nil || !c.Allot(10*int(x.shapeStarts[shapes])) {
		return false
	}
	steps := resource.Alloc[int64](nil, int(x.shapeStarts[shapes]))
	defer resource.Free(nil, steps)
	if compress.ParseValues(c, steps); c.Err() != nil {
		return false
	}
	x.shapeSteps, x.textBytes = make([]uint16, len(steps)), make([]int32, shapes)
	c.Hold(2*len(steps) + 4*shapes)
	for shape := range shapes {
		for at := x.shapeStarts[shape]; at < x.shapeStarts[shape+1]; at++ {
			if !c.Require(uint64(steps[at]) < uint64(len(x.steps)) && x.textBytes[shape] <= maxJSONShapeBytes, "a shape is malformed") {
				return false
			}
			x.shapeSteps[at] = uint16(steps[at])
			x.textBytes[shape] += int32(x.steps[steps[at]].text.Len())
		}
	}
	x.shapes = compress.ParseInts(c, rows)
	return c.Err() == nil && c.Require(x.shapes.Base >= 0 && x.shapes.Max() < int64(shapes), "a shape is out of range")
}

func (x *shredded) stepsOf(shape int64) []uint16 {
	return x.shapeSteps[x.shapeStarts[shape]:x.shapeStarts[shape+1]]
}

// findRows derives from the shapes which rows each field has. It takes 64 rows at a time, so that a shape's steps are
// visited once for all of those that have it.
func (x *shredded) findRows(c *compress.Cursor, rows int) bool {
	words := bitmap.Words(rows)
	if !c.Allot(10 * words * len(x.fields)) {
		return false
	}
	shapes, masks := resource.Alloc[int64](nil, rows), resource.AllocZeroed[uint64](nil, len(x.textBytes))
	defer resource.Free(nil, shapes)
	defer resource.Free(nil, masks)
	x.shapes.ReadAll(shapes)
	for i := range x.fields {
		x.fields[i].rows = bitmap.New(rows)
	}
	var repeated uint64
	textBytes := 0
	for word := range words {
		own := shapes[64*word : min(64*word+64, rows)]
		for i, shape := range own {
			masks[shape] |= 1 << i
			textBytes += int(x.textBytes[shape])
		}
		for _, shape := range own {
			if mask := masks[shape]; mask != 0 {
				for _, step := range x.stepsOf(shape) {
					if field := x.steps[step].field; field >= 0 {
						repeated |= x.fields[field].rows[word] & mask
						x.fields[field].rows[word] |= mask
					}
				}
				masks[shape] = 0
			}
		}
	}
	x.rowBytes = textBytes / rows
	for i := range x.fields {
		f := &x.fields[i]
		if f.count = f.rows.Count(); f.count == rows {
			f.rows = nil
			continue
		}
		f.before = make([]uint16, words)
		for word := 1; word < words; word++ {
			f.before[word] = f.before[word-1] + uint16(bits.OnesCount64(f.rows[word-1]))
		}
		c.Hold(10 * words)
		c.Require(f.count > 0, "a field has no value")
	}
	return c.Require(repeated == 0, "a shape has a field twice")
}

// rank returns how many of the rows before one have a value.
func (f *jsonField) rank(row int) int {
	switch word := row >> 6; {
	case f.rows == nil:
		return row
	case word == len(f.rows):
		return f.count
	default:
		return int(f.before[word]) + bits.OnesCount64(f.rows[word]&(1<<(row&63)-1))
	}
}

// valuesOf returns the selection of a field's values for those of some rows that have one. It may be scratch.
func (f *jsonField) valuesOf(rows, scratch *selection) *selection {
	if f.rows == nil {
		return rows
	}
	scratch.reset(rows.count)
	for start, end := range rows.ranges {
		scratch.addRange(f.rank(start), f.rank(end))
	}
	return scratch
}

// read makes v the flat texts of some of a field's values.
func (f *jsonField) read(v *column.Vector, values *selection, scratch *column.Vector) {
	if f.kind != leafNumber {
		if f.texts.read(scratch, values); scratch.Form == column.Flat {
			v.Alias(scratch)
		} else {
			scratch.Flatten(v)
		}
		return
	}
	digits, scales := readPart(f.digits, values), readPart(f.scales, values)
	defer resource.Free(nil, digits)
	defer resource.Free(nil, scales)
	v.Reset(column.Varchar, values.count)
	const longestNumber = 22
	heap, spans := v.GrowHeap(longestNumber*values.count + simd.MoveBytes)[:0], column.Values[column.Span](v)
	for i := range spans {
		start := len(heap)
		heap = textform.AppendDecimal(heap, digits[i], int(scales[i]))
		spans[i] = column.NewSpan(start, len(heap)-start)
	}
	v.Heap = v.Heap[:len(heap)+simd.MoveBytes]
}

// leaves are the texts of one field for a batch, and a cursor in them.
type leaves struct {
	spans []column.Span
	heap  []byte
	next  int
}

// jsonScratch is the memory for reading one batch.
type jsonScratch struct {
	values          selection
	vectors, stored []column.Vector // for each field
	leaves          []leaves
	codes           column.Vector
	positions       []uint16
	marked          bitmap.Mask
}

var jsonScratches = sync.Pool{New: func() any { return new(jsonScratch) }}

// readField gives the texts of a field for those of some rows that have it.
func (s *jsonScratch) readField(x *shredded, field int, rows *selection) leaves {
	if len(s.vectors) < len(x.fields) {
		s.vectors, s.stored = make([]column.Vector, len(x.fields)), make([]column.Vector, len(x.fields))
	}
	f, v := &x.fields[field], &s.vectors[field]
	values := f.valuesOf(rows, &s.values)
	if values.count == 0 {
		return leaves{}
	}
	f.read(v, values, &s.stored[field])
	return leaves{spans: column.Values[column.Span](v), heap: v.Heap}
}

// read puts the documents together again.
func (x *shredded) read(v *column.Vector, t column.Type, rows *selection) {
	s := jsonScratches.Get().(*jsonScratch)
	defer jsonScratches.Put(s)
	shapes, total := readPart(x.shapes, rows), 0
	defer resource.Free(nil, shapes)
	for _, shape := range shapes {
		total += int(x.textBytes[shape])
	}
	s.leaves = slices.Grow(s.leaves[:0], len(x.fields))[:len(x.fields)]
	for i := range s.leaves {
		s.leaves[i] = s.readField(x, i, rows)
		total += totalBytes(s.leaves[i].spans)
	}
	v.Reset(t, rows.count)
	heap, spans, all, at := v.GrowHeap(total+simd.MoveBytes), column.Values[column.Span](v), s.leaves, 0
	for row, shape := range shapes {
		start := at
		for _, id := range x.stepsOf(shape) {
			step := x.steps[id]
			step.text.CopyTo(heap[at:], x.text)
			if at += step.text.Len(); step.field >= 0 {
				from := &all[step.field]
				leaf := from.spans[from.next]
				leaf.CopyTo(heap[at:], from.heap)
				at, from.next = at+leaf.Len(), from.next+1
			}
		}
		spans[row] = column.NewSpan(start, min(at-start, column.MaxValueBytes))
	}
	v.Heap = v.Heap[:total]
}

func (x *shredded) decodedBytes(start, end int) int {
	bytes := x.rowBytes * (end - start)
	for i := range x.fields {
		bytes += x.fields[i].decodedBytes(start, end)
	}
	return bytes
}

func (f *jsonField) decodedBytes(start, end int) int {
	if f.texts == nil {
		return 0
	}
	start, end = f.rank(start), f.rank(end)
	if local, ok := f.texts.values.(*localDictionary); ok { // whose entries are copied here
		entries := local.dictionary().Entries()
		return len(entries.Heap) / max(entries.Len, 1) * (end - start)
	}
	return f.texts.decodedBytes(start, end)
}
