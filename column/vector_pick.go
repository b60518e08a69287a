package column

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// The functions of this file pick rows. They keep the form, and share src's heap, dictionary and
// list elements, so the result is valid while src is unchanged. The result is never src itself.

// A Position is the number of a row: 16 bits within a batch or row group, 32 in larger vectors.
type Position interface{ uint16 | uint32 }

// Slice makes v a view of the rows of src from start up to end.
func (v *Vector) Slice(src *Vector, start, end int) {
	v.Alias(src)
	v.Len = end - start
	if src.Form == Constant {
		return
	}
	size := src.ElementSize()
	v.data = src.data[start*size : end*size]
	if src.Nulls != nil {
		v.Nulls = nil
		v.OwnNulls().Extract(src.Nulls, start, v.Len)
		v.dropEmptyNulls()
	}
	if size == 0 {
		v.Children = v.ownChildren(len(src.Children))
		for i, child := range src.Children {
			v.Children[i].Slice(child, start, end)
		}
	}
}

func (v *Vector) dropEmptyNulls() {
	if !v.Nulls.Any() {
		v.Nulls = nil
	}
}

// shapeLike gives v room for that many rows in the form of src.
func (v *Vector) shapeLike(src *Vector, rows int) {
	v.reshape(src.Type, src.Form, rows, rows*src.ElementSize())
	v.Lane, v.Base, v.Spread = src.Lane, src.Base, src.Spread
	v.Dict, v.Heap, v.Children = src.Dict, src.Heap, src.Children
}

// Gather makes dst the rows of src at positions, which may repeat and come in any order.
func Gather[P Position](dst, src *Vector, positions []P) {
	if src.Form == Constant {
		dst.Slice(src, 0, len(positions))
		return
	}
	dst.shapeLike(src, len(positions))
	switch src.ElementSize() {
	case 0:
		dst.Children = dst.ownChildren(len(src.Children))
		for i, child := range src.Children {
			Gather(dst.Children[i], child, positions)
		}
	case 1:
		gather(Values[uint8](dst), Values[uint8](src), positions)
	case 2:
		gather(Values[uint16](dst), Values[uint16](src), positions)
	case 4:
		gather(Values[uint32](dst), Values[uint32](src), positions)
	case 8:
		gather(Values[uint64](dst), Values[uint64](src), positions)
	default:
		gather(Values[Int128](dst), Values[Int128](src), positions)
	}
	if src.Nulls != nil {
		nulls := dst.OwnNulls()
		for i, position := range positions {
			nulls[i>>6] |= src.Nulls.Bit(int(position)) << (i & 63)
		}
		dst.dropEmptyNulls()
	}
}

func gather[T Element, P Position](dst, src []T, positions []P) {
	dst = dst[:len(positions)]
	for i, position := range positions {
		dst[i] = src[position]
	}
}

// compact is Gather for callers that have the ascending positions as a mask too.
func (v *Vector) compact(src *Vector, mask bitmap.Mask, positions []uint16) {
	size := src.ElementSize()
	if dense := 4*len(positions) > src.Len; !dense || src.Form == Constant || src.Nulls != nil || size == 0 || size > 8 {
		Gather(v, src, positions)
		return
	}
	v.shapeLike(src, len(positions))
	switch size {
	case 1:
		simd.Compact(Values[uint8](v), Values[uint8](src), mask)
	case 2:
		simd.Compact(Values[uint16](v), Values[uint16](src), mask)
	case 4:
		simd.Compact(Values[uint32](v), Values[uint32](src), mask)
	default:
		simd.Compact(Values[uint64](v), Values[uint64](src), mask)
	}
}
