package column

import (
	"math"
	"sync"

	"github.com/cairn/cairn/simd"
)

// The functions of this file copy rows. The result shares nothing with its input but a dictionary that is not transient.

// Clone returns a copy of v in the same form, in memory from an allocator.
func (v *Vector) Clone(allocator Allocator) *Vector {
	clone := NewVectorIn(allocator)
	switch {
	case v.HasOffsets() && !v.HasTransientCodes():
		clone.shapeLike(v, v.Len)
		copy(clone.data, v.data)
		clone.addNulls(0, v)
	case v.Form == Constant:
		var single Vector
		single.Alias(v)
		single.Form, single.Len = Flat, 1
		clone.concatFlat(v.Type, []*Vector{&single}, 1)
		clone.Form, clone.Len = Constant, v.Len
	default:
		clone.concatFlat(v.Type, []*Vector{v}, v.Len)
	}
	return clone
}

// Concat makes v the rows of parts, one after another, in the most compact form that suits them all:
// Narrow for numbers that fit in an int64, Coded for codes of one dictionary, or else Flat.
func (v *Vector) Concat(t Type, parts []*Vector) {
	rows := 0
	for _, part := range parts {
		rows += part.Len
	}
	lo, hi, dict, ok := commonBounds(parts)
	if !ok || rows == 0 {
		v.concatFlat(t, parts, rows)
		return
	}
	v.ResetNarrow(t, rows, LaneFor(uint64(hi-lo)), lo, uint64(hi-lo))
	if dict != nil {
		v.SetDictionary(t, dict)
	}
	at := 0
	for _, part := range parts {
		if isNullConstant(part) {
			clear(v.data[at*int(v.Lane) : (at+part.Len)*int(v.Lane)])
		} else {
			v.WriteOffsets(at, part)
		}
		v.addNulls(at, part)
		at += part.Len
	}
}

func isNullConstant(v *Vector) bool { return v.Len == 0 || v.Form == Constant && v.IsNull(0) }

// commonBounds returns limits to the numbers in all parts, or to their codes in the longest of
// their dictionaries, if these are one.
func commonBounds(parts []*Vector) (lo, hi int64, dict Dictionary, ok bool) {
	lo, hi = math.MaxInt64, math.MinInt64
	for _, part := range parts {
		if isNullConstant(part) {
			continue
		}
		partLo, partHi, ok := part.Bounds()
		if !ok || part.HasTransientCodes() || dict != nil && part.Dict.ID() != dict.ID() {
			return 0, 0, nil, false
		}
		lo, hi = min(lo, partLo), max(hi, partHi)
		if part.Form == Coded && (dict == nil || part.Dict.Entries().Len > dict.Entries().Len) {
			dict = part.Dict
		}
	}
	return lo, hi, dict, lo <= hi
}

func (v *Vector) concatFlat(t Type, parts []*Vector, rows int) {
	if t.IsNested() {
		v.concatNested(t, parts, rows)
		return
	}
	v.Reset(t, rows)
	var scratch Vector
	if t.Class() == ClassBytes {
		bytes := 0
		for _, part := range parts {
			bytes += totalLen(Values[Span](part.Flatten(&scratch)))
		}
		v.Heap = v.GrowHeap(bytes)[:0]
	}
	at := 0
	for _, part := range parts {
		v.writeFlat(at, part.Flatten(&scratch))
		at += part.Len
	}
}

// concatNested joins each child in one step, so that it takes no more memory than it fills.
func (v *Vector) concatNested(t Type, parts []*Vector, rows int) {
	v.reshape(t, Flat, rows, rows*flatSizes[t.Class()])
	v.Children = v.ownChildren(len(t.Children()))
	flat, children, at := make([]*Vector, len(parts)), make([]*Vector, len(parts)), 0
	for i, part := range parts {
		flat[i] = part
		if part.Form != Flat {
			flat[i] = part.Flatten(new(Vector))
		}
		v.addNulls(at, flat[i])
		at += part.Len
	}
	if t.Class() == ClassList {
		spans, elements := Values[Span](v), 0
		for i, part := range flat {
			children[i] = ListElements(spans, elements, part)
			spans, elements = spans[part.Len:], elements+children[i].Len
		}
		v.Children[0].concatFlat(t.Children()[0].Type, children, elements)
		return
	}
	for field, child := range v.Children {
		for i, part := range flat {
			children[i] = part.Children[field]
		}
		child.concatFlat(t.Children()[field].Type, children, rows)
	}
}

func totalLen(spans []Span) int {
	total := 0
	for _, span := range spans {
		total += span.Len()
	}
	return total
}

// Append copies the rows of src, in any form, to the end of a flat vector that was Reset.
// Memory that the vector has outgrown is left as it was, so earlier views of it stay valid.
func (v *Vector) Append(src *Vector) {
	at := v.Len
	v.Resize(at + src.Len)
	if src.Form == Flat {
		v.writeFlat(at, src)
		return
	}
	scratch, _ := flattened.Get().(*Vector)
	if scratch == nil {
		scratch = new(Vector)
	}
	v.writeFlat(at, src.Flatten(scratch))
	scratch.reshape(src.Type, Flat, 0, 0) // lets go of src
	flattened.Put(scratch)
}

// flattened spares Append an allocation per batch.
var flattened sync.Pool

// writeFlat copies a flat vector into the rows that begin at `at`.
func (v *Vector) writeFlat(at int, src *Vector) {
	v.addNulls(at, src)
	switch v.Type.Class() {
	case ClassBytes:
		v.writeBytes(Values[Span](v)[at:], src)
	case ClassList:
		v.Children[0].Append(ListElements(Values[Span](v)[at:], v.Children[0].Len, src))
	case ClassStruct:
		for i, child := range src.Children {
			v.Children[i].writeFlat(at, child.Flatten(new(Vector)))
		}
	default:
		copy(v.data[at*v.ElementSize():], src.data)
	}
}

// writeBytes copies strings that are all adjacent in one move.
func (v *Vector) writeBytes(dst []Span, src *Vector) {
	spans := Values[Span](src)
	if len(spans) == 0 {
		return
	}
	heap, next, first := src.Heap, len(v.Heap), spans[0].Start()
	total, gaps := 0, 0
	for _, span := range spans {
		gaps |= span.Start() - first - total
		total += span.Len()
	}
	room := v.GrowHeap(total)
	if gaps == 0 {
		copy(room, heap[first:first+total])
		for i, span := range spans {
			dst[i] = span + NewSpan(next-first, 0)
		}
		return
	}
	const nearBytes = 64 * prefetchRows // the processor fetches what lies closer by itself
	scattered := len(heap) > cachedHeapBytes && uint(spans[min(len(spans), prefetchRows)-1].Start()-first) > nearBytes
	if scattered {
		prefetchSpans(heap, spans[:min(prefetchRows, len(spans))])
	}
	for i, span := range spans {
		if ahead := i + prefetchRows; scattered && i%prefetchRows == 0 && ahead < len(spans) {
			prefetchSpans(heap, spans[ahead:min(ahead+prefetchRows, len(spans))])
		}
		span.CopyTo(room, heap)
		dst[i] = NewSpan(next, span.Len())
		next, room = next+span.Len(), room[span.Len():]
	}
}

const (
	// Strings from all over a heap of more than cachedHeapBytes are fetched prefetchRows at a time.
	cachedHeapBytes = 256 << 10
	prefetchRows    = 64
)

func prefetchSpans(heap []byte, spans []Span) {
	var ends [2 * prefetchRows]uint32
	for i, span := range spans {
		ends[2*i], ends[2*i+1] = uint32(span.Start()), uint32(min(span.Start()+simd.MoveBytes, len(heap))-1)
	}
	simd.Prefetch(heap, ends[:2*len(spans)])
}

// ListElements returns the elements of a flat vector's lists, one list after another. It may share src's memory.
// dst gets the lists' spans, as they will be once the elements stand at next.
func ListElements(dst []Span, next int, src *Vector) *Vector {
	spans := Values[Span](src)
	first, total, gaps := 0, 0, 0
	for i, span := range spans {
		if src.IsNull(i) {
			span = 0
		}
		dst[i] = NewSpan(next+total, span.Len())
		if span.Len() == 0 {
			continue
		}
		if total == 0 {
			first = span.Start()
		}
		gaps |= span.Start() - first - total
		total += span.Len()
	}
	elements := new(Vector)
	if gaps == 0 {
		elements.Slice(src.Children[0], first, first+total)
		return elements
	}
	positions := make([]uint32, 0, total)
	for i, span := range spans {
		for element := range dst[i].Len() {
			positions = append(positions, uint32(span.Start()+element))
		}
	}
	Gather(elements, src.Children[0], positions)
	return elements
}
