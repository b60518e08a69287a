package column

import (
	"math"
	"unsafe"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// Form says how a vector lays out its values.
type Form uint8

const (
	// Flat has one element per row, of the Go type that the Class names.
	Flat Form = iota
	// Constant is a flat vector of one row that stands for all Len of them.
	Constant
	// Narrow has an unsigned offset per row; the value is Base plus the offset. It serves
	// ClassInt, and ClassWide where all values fit in an int64.
	Narrow
	// Coded is like Narrow, but Base plus the offset is a code in Dict. It serves ClassBytes.
	Coded
)

// Lane is the size of an offset in bytes.
type Lane uint8

// The lanes, whose offsets are uint8, uint16, uint32 and uint64.
const (
	Lane8  Lane = 1
	Lane16 Lane = 2
	Lane32 Lane = 4
	Lane64 Lane = 8
)

// LaneFor returns the narrowest lane that holds offsets up to spread.
func LaneFor(spread uint64) Lane {
	switch {
	case spread <= math.MaxUint8:
		return Lane8
	case spread <= math.MaxUint16:
		return Lane16
	case spread <= math.MaxUint32:
		return Lane32
	}
	return Lane64
}

// A Span is a range of a heap or of a list's child: 36 bits of start above 28 bits of length.
// Spans may overlap and come in any order, so that picking rows moves no bytes.
type Span uint64

const spanLenBits = simd.SpanLenBits

// MaxValueBytes is the length of the longest string, and of the longest list.
const MaxValueBytes = 1<<spanLenBits - 1

// NewSpan returns a span. The caller has checked length against MaxValueBytes.
func NewSpan(start, length int) Span { return Span(start)<<spanLenBits | Span(length) }

// Start returns where the span begins.
func (s Span) Start() int { return int(s >> spanLenBits) }

// Len returns the span's length.
func (s Span) Len() int { return int(s & MaxValueBytes) }

// End returns the position after the span.
func (s Span) End() int { return s.Start() + s.Len() }

// In returns the span's bytes.
func (s Span) In(heap []byte) []byte { return heap[s.Start():s.End()] }

// CopyTo copies the span's bytes to the start of dst, and may overwrite what follows them there.
func (s Span) CopyTo(dst, heap []byte) {
	if heap = heap[s>>spanLenBits:]; s&MaxValueBytes <= simd.MoveBytes && len(heap) >= simd.MoveBytes && len(dst) >= simd.MoveBytes {
		simd.Move(dst, heap)
	} else {
		copy(dst, heap[:s&MaxValueBytes])
	}
}

// An Element is what a vector holds for one row.
type Element interface {
	int64 | float64 | Int128 | IntervalValue | Span | uint8 | uint16 | uint32 | uint64
}

// A Vector holds the values of one column for some rows.
//
// Whoever makes a vector owns it and reuses its memory for the next batch, so others only read it,
// and Clone what they keep. A NULL row holds an arbitrary but safe element: an offset within Spread,
// a code of the dictionary, a span inside the heap or the child. The zero Vector is ready for Reset.
type Vector struct {
	Type Type
	Form Form
	Lane Lane // Narrow and Coded
	Len  int

	// Nulls has the NULL rows, or is nil if there is none. In a Constant it has one bit.
	Nulls bitmap.Mask

	// In Narrow and Coded vectors no offset is above Spread, and Base+Spread fits in an int64.
	Base   int64
	Spread uint64

	Dict     Dictionary // Coded
	Heap     []byte     // ClassBytes, when not Coded
	Children []*Vector  // nested types; they may have any form

	data []byte
	own  buffers
}

// buffers is the memory that a vector may write to. The public fields may point into another's.
type buffers struct {
	data      []byte
	nulls     bitmap.Mask
	heap      []byte
	children  []*Vector
	allocator Allocator // where data and nulls grow; nil for the Go heap
}

var flatSizes = [...]int{ClassInt: 8, ClassWide: 16, ClassFloat: 8, ClassInterval: 16, ClassBytes: 8, ClassList: 8, ClassStruct: 0}

// NewVector returns a flat vector, as Reset leaves it.
func NewVector(t Type, rows int) *Vector {
	v := new(Vector)
	v.Reset(t, rows)
	return v
}

// NewVectorIn returns an empty vector whose elements will come from an allocator.
func NewVectorIn(allocator Allocator) *Vector { return &Vector{own: buffers{allocator: allocator}} }

// Values returns v's elements: the offsets of a Narrow or Coded vector, or else those of its Class.
func Values[T Element](v *Vector) []T { return resource.Cast[T](v.data) }

// ElementSize returns the bytes that v holds per row, apart from its heap and children.
func (v *Vector) ElementSize() int {
	if v.HasOffsets() {
		return int(v.Lane)
	}
	return flatSizes[v.Type.Class()]
}

// HasOffsets reports whether v is Narrow or Coded.
func (v *Vector) HasOffsets() bool { return v.Form >= Narrow }

// Max returns the greatest value or code that a Narrow or Coded vector may hold.
func (v *Vector) Max() int64 { return v.Base + int64(v.Spread) }

// Reset makes v flat with no NULLs and an empty heap. The caller must then write every row.
// A STRUCT's children are reset likewise, and a list's child to no rows.
func (v *Vector) Reset(t Type, rows int) {
	v.reshape(t, Flat, rows, rows*flatSizes[t.Class()])
	v.Heap = v.own.heap[:0]
	if !t.IsNested() {
		return
	}
	if t.Class() == ClassList {
		rows = 0
	}
	v.Children = v.ownChildren(len(t.Children()))
	for i, field := range t.Children() {
		v.Children[i].Reset(field.Type, rows)
	}
}

// ResetNarrow makes v Narrow with no NULLs. The caller must then write every offset.
func (v *Vector) ResetNarrow(t Type, rows int, lane Lane, base int64, spread uint64) {
	v.reshape(t, Narrow, rows, rows*int(lane))
	v.Lane, v.Base, v.Spread = lane, base, spread
}

// SetDictionary turns a Narrow vector of codes into a Coded one of type t.
func (v *Vector) SetDictionary(t Type, dict Dictionary) { v.Type, v.Form, v.Dict = t, Coded, dict }

// ResetConstant makes v that many rows of one value.
func (v *Vector) ResetConstant(value Value, rows int) {
	v.Reset(value.Type, 1)
	v.SetValue(0, value)
	v.Form, v.Len = Constant, rows
}

func (v *Vector) reshape(t Type, form Form, rows, bytes int) {
	if bytes > len(v.own.data) {
		v.own.data = allocate(v.own.allocator, max(bytes, 2*len(v.own.data)))
	}
	v.Type, v.Form, v.Len, v.data = t, form, rows, v.own.data[:bytes]
	v.Lane, v.Base, v.Spread = 0, 0, 0
	v.Nulls, v.Dict, v.Heap, v.Children = nil, nil, nil, nil
}

func (v *Vector) ownChildren(n int) []*Vector {
	for len(v.own.children) < n {
		v.own.children = append(v.own.children, NewVectorIn(v.own.allocator))
	}
	return v.own.children[:n:n]
}

// Alias makes v a view of src, valid while src is unchanged. The caller may then replace v's
// public fields, for instance to relabel the Type or to move the Base, but not write through them.
func (v *Vector) Alias(src *Vector) {
	own := v.own
	*v = *src
	v.own = own
}

// Wrap makes v a flat view of values, which must be the elements of t's Class.
func Wrap[T Element](v *Vector, t Type, values []T) {
	v.reshape(t, Flat, len(values), 0)
	v.data = resource.Cast[byte](values)
}

// WrapNarrow makes v a Narrow view of offsets.
func WrapNarrow[T uint8 | uint16 | uint32 | uint64](v *Vector, t Type, offsets []T, base int64, spread uint64) {
	Wrap(v, t, offsets)
	v.Form, v.Lane, v.Base, v.Spread = Narrow, Lane(unsafe.Sizeof(T(0))), base, spread
}

// Resize changes the length of a vector that was Reset, keeping its rows. The caller must write new ones.
func (v *Vector) Resize(rows int) {
	bytes := rows * v.ElementSize()
	if bytes > len(v.own.data) {
		v.own.data = allocate(v.own.allocator, max(bytes, 2*len(v.own.data)))
		copy(v.own.data, v.data)
	}
	v.data = v.own.data[:bytes]
	if v.Nulls != nil {
		nulls := v.OwnNulls()
		nulls.ClearRange(rows, v.Len)
		nulls = append(nulls, make(bitmap.Mask, max(0, bitmap.Words(rows)-len(nulls)))...)
		v.own.nulls, v.Nulls = nulls, nulls[:bitmap.Words(rows)]
	}
	v.Len = rows
	if v.Type.Class() == ClassStruct {
		for _, child := range v.Children {
			child.Resize(rows)
		}
	}
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool {
	return v.Nulls != nil && v.Nulls.Has(v.index(row))
}

// index returns where a row's element is.
func (v *Vector) index(row int) int {
	if v.Form == Constant {
		return 0
	}
	return row
}

// stored returns the number of elements.
func (v *Vector) stored() int {
	if v.Form == Constant {
		return 1
	}
	return v.Len
}

// OwnNulls returns v.Nulls, after making it a mask that exists and that the caller may change.
func (v *Vector) OwnNulls() bitmap.Mask {
	if len(v.Nulls) == 0 || unsafe.SliceData(v.Nulls) != unsafe.SliceData(v.own.nulls) {
		if words := bitmap.Words(v.stored()); words > cap(v.own.nulls) {
			v.own.nulls = resource.Cast[uint64](allocate(v.own.allocator, 8*words))
		}
		v.own.nulls = v.own.nulls.Cleared(v.stored())
		copy(v.own.nulls, v.Nulls)
		v.Nulls = v.own.nulls
	}
	return v.Nulls
}

// SetNull makes a row of a vector that was Reset NULL, and gives it a safe element.
func (v *Vector) SetNull(row int) {
	v.OwnNulls().Set(row)
	size := v.ElementSize()
	clear(v.data[row*size : (row+1)*size])
	if v.Type.Class() == ClassStruct {
		for _, child := range v.Children {
			child.SetNull(row)
		}
	}
}

// SetBytes copies value to the heap of a vector that was Reset, as that row's.
func (v *Vector) SetBytes(row int, value []byte) { v.SetAppended(row, append(v.Heap, value...)) }

// SetAppended takes v.Heap with a row's bytes appended, as in v.SetAppended(i, strconv.AppendInt(v.Heap, n, 10)).
func (v *Vector) SetAppended(row int, heap []byte) {
	Values[Span](v)[row] = NewSpan(len(v.Heap), len(heap)-len(v.Heap))
	if cap(heap) != cap(v.Heap) {
		v.Heap, v.own.heap = heap, heap
		return
	}
	v.Heap = v.Heap[:len(heap)]
}

// GrowHeap adds bytes with arbitrary contents to the heap of a vector that was Reset, and returns them.
func (v *Vector) GrowHeap(bytes int) []byte {
	old := len(v.Heap)
	if old+bytes > cap(v.Heap) {
		v.own.heap = allocate(v.own.allocator, max(old+bytes, 2*cap(v.Heap)))
		copy(v.own.heap, v.Heap)
		v.Heap = v.own.heap
	}
	v.Heap = v.Heap[:old+bytes]
	return v.Heap[old:]
}

// Footprint returns the bytes that v refers to, apart from its dictionary.
func (v *Vector) Footprint() int {
	bytes := len(v.data) + 8*len(v.Nulls) + len(v.Heap)
	for _, child := range v.Children {
		bytes += child.Footprint()
	}
	return bytes
}

// VariableBytes estimates what the strings and lists of v's own rows take in a copy. Footprint also counts what v shares
// with other rows.
func (v *Vector) VariableBytes() (bytes int) {
	if _, numbers := v.Dict.(NumberDictionary); numbers {
		return v.Len * numberTextBytes
	}
	if v.HasTransientCodes() {
		entries := v.Dict.Entries()
		return v.Len * (len(entries.Heap) / entries.Len)
	}
	if v.Form != Flat {
		return 0
	}
	switch v.Type.Class() {
	case ClassBytes:
		return totalLen(Values[Span](v))
	case ClassList:
		var sample Vector
		sample.Slice(v.Children[0], 0, min(v.Children[0].Len, BatchRows))
		return totalLen(Values[Span](v)) * (8 + sample.VariableBytes()/max(sample.Len, 1))
	case ClassStruct:
		for _, child := range v.Children {
			bytes += child.VariableBytes()
		}
	}
	return bytes
}
