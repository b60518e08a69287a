package column

import (
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// Flatten returns v if it is flat, or else scratch holding the same rows flat. The result may share
// memory with v, and its children keep their forms.
func (v *Vector) Flatten(scratch *Vector) *Vector {
	switch v.Form {
	case Flat:
		return v
	case Constant:
		scratch.repeat(v)
		return scratch
	}
	scratch.reshape(v.Type, Flat, v.Len, v.Len*flatSizes[v.Type.Class()])
	scratch.Nulls = v.Nulls
	numbers := Values[uint64](scratch)[:v.Len]
	ConvertOffsets(numbers, v, uint64(v.Base))
	switch v.Type.Class() {
	case ClassWide:
		wide := Values[Int128](scratch)
		for i := len(numbers) - 1; i >= 0; i-- { // backwards, since the two overlap
			wide[i] = Int128From(int64(numbers[i]))
		}
	case ClassBytes:
		entries := v.Dict.Entries()
		spans := Values[uint64](entries)
		for i, code := range numbers {
			numbers[i] = spans[code]
		}
		scratch.Heap = entries.Heap
	}
	return scratch
}

// repeat makes v the flat form of a constant.
func (v *Vector) repeat(constant *Vector) {
	size := constant.ElementSize()
	v.reshape(constant.Type, Flat, constant.Len, constant.Len*size)
	v.Heap, v.Children = constant.Heap, constant.Children
	switch size {
	case 8:
		resource.Fill(Values[uint64](v), Values[uint64](constant)[0])
	case 16:
		resource.Fill(Values[Int128](v), Values[Int128](constant)[0])
	default:
		v.Children = v.ownChildren(len(constant.Children))
		for i, child := range constant.Children {
			v.Children[i].Broadcast(child, 0, v.Len)
		}
	}
	if constant.IsNull(0) {
		v.OwnNulls().SetRange(0, v.Len)
	}
}

// Broadcast makes v a constant of that many rows from one row of src, whose memory it may share.
func (v *Vector) Broadcast(src *Vector, row, rows int) {
	var one Vector
	one.Slice(src, row, row+1)
	switch one.Form {
	case Coded:
		one.Slice(src.Dict.Entries(), int(src.Int(row)), int(src.Int(row))+1)
		one.Type = src.Type
		v.Alias(&one)
	case Narrow:
		v.ResetConstant(NewInt(src.Type, src.Int(row)), 1)
	default:
		v.Alias(&one)
	}
	v.Form, v.Len, v.Nulls = Constant, rows, nil
	if src.IsNull(row) {
		v.OwnNulls().Set(0)
	}
}

// ConvertOffsets sets dst[i] to the offset of row i of a Narrow or Coded vector, plus add, wrapping.
// A flat vector of ClassInt counts as offsets from zero.
func ConvertOffsets[T simd.Lane](dst []T, v *Vector, add T) {
	dst = dst[:v.Len]
	switch v.ElementSize() {
	case 1:
		simd.Convert(dst, Values[uint8](v), add)
	case 2:
		simd.Convert(dst, Values[uint16](v), add)
	case 4:
		simd.Convert(dst, Values[uint32](v), add)
	default:
		simd.Convert(dst, Values[uint64](v), add)
	}
}

// Bounds returns limits to the numbers or codes in v, those under NULLs included. It reads the
// rows only if v is flat, and fails for a vector that holds anything but int64s or codes.
func (v *Vector) Bounds() (lo, hi int64, ok bool) {
	switch class := v.Type.Class(); {
	case v.HasOffsets():
		return v.Base, v.Max(), true
	case v.Len == 0 || class != ClassInt && class != ClassWide:
		return 0, 0, class == ClassInt || class == ClassWide
	case v.Form == Constant:
		lo, ok = v.Wide(0).Int64()
		return lo, lo, ok
	case class == ClassInt:
		lo, hi = simd.MinMaxInt64(Values[int64](v))
		return lo, hi, true
	}
	return 0, 0, false
}

// WriteOffsets stores src's numbers or codes, less v.Base, in the rows of v that begin at `at`.
// v is Narrow or Coded and was Reset; src is one for which Bounds works, and lies within v's.
func (v *Vector) WriteOffsets(at int, src *Vector) {
	switch v.Lane {
	case Lane8:
		writeOffsets(Values[uint8](v)[at:], src, v.Base)
	case Lane16:
		writeOffsets(Values[uint16](v)[at:], src, v.Base)
	case Lane32:
		writeOffsets(Values[uint32](v)[at:], src, v.Base)
	default:
		writeOffsets(Values[uint64](v)[at:], src, v.Base)
	}
}

func writeOffsets[T simd.Lane](dst []T, src *Vector, base int64) {
	if src.Form == Constant {
		resource.Fill(dst[:src.Len], T(src.Int(0)-base))
		return
	}
	ConvertOffsets(dst, src, T(src.Base-base))
}

// Narrowed returns v if it has offsets or Bounds fails, or else scratch holding the same rows Narrow.
func (v *Vector) Narrowed(scratch *Vector) *Vector {
	if v.HasOffsets() {
		return v
	}
	lo, hi, ok := v.Bounds()
	if !ok {
		return v
	}
	scratch.ResetNarrow(v.Type, v.Len, LaneFor(uint64(hi-lo)), lo, uint64(hi-lo))
	scratch.WriteOffsets(0, v)
	scratch.addNulls(0, v)
	return scratch
}

// addNulls marks src's NULLs in the rows of v that begin at `at`.
func (v *Vector) addNulls(at int, src *Vector) {
	switch {
	case src.Nulls == nil:
	case src.Form != Constant:
		v.OwnNulls().OrAt(at, src.Nulls)
	case src.IsNull(0):
		v.OwnNulls().SetRange(at, at+src.Len)
	}
}
