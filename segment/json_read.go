package segment

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// This file puts shredded documents together again.

// read makes v the flat texts of some of a field's values, with simd.MoveBytes to spare in the heap.
func (f *jsonField) read(v *column.Vector, values *selection, scratch *[2]column.Vector) {
	if f.kind == leafNumber {
		var scales []int64
		if f.scales.Max() > 0 {
			scales = readPart(f.scales, values)
			defer resource.Free(nil, scales)
		}
		digits := readPart(f.digits, values)
		defer resource.Free(nil, digits)
		vecops.DecimalTexts(v, digits, scales)
		return
	}
	f.texts.read(&scratch[0], values)
	flat := scratch[0].Flatten(&scratch[1])
	if cap(flat.Heap)-len(flat.Heap) >= simd.MoveBytes {
		v.Alias(flat)
		v.Heap = v.Heap[:len(v.Heap)+simd.MoveBytes]
		return
	}
	v.Reset(column.Varchar, 0)
	v.Append(flat)
	v.GrowHeap(simd.MoveBytes)
}

// jsonScratch is the memory for reading one batch.
type jsonScratch struct {
	values    selection
	vectors   []column.Vector    // for each field
	stored    [][2]column.Vector // for each field
	strands   []simd.Strand
	codes     column.Vector
	positions []uint16
	marked    bitmap.Mask
}

var jsonScratches = sync.Pool{New: func() any { return new(jsonScratch) }}

// readField gives the texts of a field for those of some rows that have it.
func (s *jsonScratch) readField(x *shredded, field int, rows *selection) (spans []column.Span, heap []byte) {
	if len(s.vectors) < len(x.fields) {
		s.vectors, s.stored = make([]column.Vector, len(x.fields)), make([][2]column.Vector, len(x.fields))
	}
	f, v := &x.fields[field], &s.vectors[field]
	values := f.valuesOf(rows, &s.values)
	if values.count == 0 {
		return nil, nil
	}
	f.read(v, values, &s.stored[field])
	return column.Values[column.Span](v), v.Heap
}

func (x *shredded) read(v *column.Vector, t column.Type, rows *selection) {
	s := jsonScratches.Get().(*jsonScratch)
	defer jsonScratches.Put(s)
	shapes, total := readPart(x.shapes, rows), 0
	defer resource.Free(nil, shapes)
	for _, shape := range shapes {
		total += int(x.textBytes[shape])
	}
	s.strands = slices.Grow(s.strands[:0], len(x.fields))[:len(x.fields)]
	for i := range s.strands {
		spans, heap := s.readField(x, i, rows)
		s.strands[i], total = simd.Strand{Spans: resource.Cast[uint64](spans), Heap: heap}, total+totalBytes(spans)
	}
	v.Reset(t, rows.count)
	x.templates.Fill(v.GrowHeap(total+simd.MoveBytes), column.Values[uint64](v), shapes, s.strands)
	v.Heap = v.Heap[:total]
}
