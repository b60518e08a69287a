package segment

import (
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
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
	// templates has one for each shape, whose strands are the fields.
	templates simd.Templates
	// textBytes has the length of the text of each shape's steps.
	textBytes []int32
	shapes    *compress.Ints
	// rowBytes estimates the length of a document, beside its strings.
	rowBytes int
}

// A jsonKey is a path: a key of the object at another. The first is the root.
type jsonKey struct {
	parent int
	key    string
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
	t := &x.templates
	t.Steps = make([]simd.TemplateStep, c.Count(maxJSONSteps))
	for i := range t.Steps {
		text := c.Sized()
		c.Require(len(text) <= maxJSONShapeBytes, "a step is too long")
		t.Steps[i] = simd.TemplateStep{Start: uint32(len(t.Text)), Len: uint32(len(text)), Strand: int64(c.Count(len(x.fields)) - 1)}
		t.Text = append(t.Text, text...)
	}
	t.Text = append(t.Text, make([]byte, simd.MoveBytes)...)
	c.Hold(len(t.Text) + 16*len(t.Steps) + nodeBytes*len(x.fields))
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
	t, shapes := &x.templates, c.Count(rows)
	if !c.Require(shapes > 0, "there is no shape") {
		return false
	}
	t.Starts = compress.ParseStarts(c, shapes, shapes*(len(x.fields)+1))
	if c.Err() != nil || !c.Allot(10*int(t.Starts[shapes])) {
		return false
	}
	steps := resource.Alloc[int64](nil, int(t.Starts[shapes]))
	defer resource.Free(nil, steps)
	if compress.ParseValues(c, steps); c.Err() != nil {
		return false
	}
	t.Lists, x.textBytes = make([]uint16, len(steps)), make([]int32, shapes)
	c.Hold(2*len(steps) + 4*shapes)
	for shape := range shapes {
		for at := t.Starts[shape]; at < t.Starts[shape+1]; at++ {
			if !c.Require(uint64(steps[at]) < uint64(len(t.Steps)) && x.textBytes[shape] <= maxJSONShapeBytes, "a shape is malformed") {
				return false
			}
			t.Lists[at] = uint16(steps[at])
			x.textBytes[shape] += int32(t.Steps[steps[at]].Len)
		}
	}
	x.shapes = compress.ParseInts(c, rows)
	return c.Err() == nil && c.Require(x.shapes.Base >= 0 && x.shapes.Max() < int64(shapes), "a shape is out of range")
}

func (x *shredded) stepsOf(shape int64) []uint16 {
	return x.templates.Lists[x.templates.Starts[shape]:x.templates.Starts[shape+1]]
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
					if field := x.templates.Steps[step].Strand; field >= 0 {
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
