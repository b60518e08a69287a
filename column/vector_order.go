package column

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/simd"
)

// RowComparer returns a function that orders two rows of type t, neither NULL, as Compare does.
func RowComparer(t Type) func(a *Vector, i int, b *Vector, j int) int {
	switch t.Class() {
	case ClassInt:
		return func(a *Vector, i int, b *Vector, j int) int { return cmp.Compare(a.Int(i), b.Int(j)) }
	case ClassWide:
		return func(a *Vector, i int, b *Vector, j int) int { return a.Wide(i).Compare(b.Wide(j)) }
	case ClassFloat:
		return func(a *Vector, i int, b *Vector, j int) int {
			return cmp.Compare(simd.FloatKey(a.Float(i)), simd.FloatKey(b.Float(j)))
		}
	case ClassInterval:
		return func(a *Vector, i int, b *Vector, j int) int {
			x, y := a.Interval(i), b.Interval(j)
			if x.Micros == y.Micros {
				return cmp.Compare(int64(x.Months)*calendar.DaysPerMonth+int64(x.Days), int64(y.Months)*calendar.DaysPerMonth+int64(y.Days))
			}
			if x.Months == y.Months && x.Days == y.Days {
				return cmp.Compare(x.Micros, y.Micros)
			}
			return x.Length().Compare(y.Length())
		}
	case ClassBytes:
		return func(a *Vector, i int, b *Vector, j int) int { return bytes.Compare(a.Bytes(i), b.Bytes(j)) }
	case ClassList:
		compare := nullsLast(t.Element())
		return func(a *Vector, i int, b *Vector, j int) int {
			x, y := Values[Span](a)[a.index(i)], Values[Span](b)[b.index(j)]
			for at := range min(x.Len(), y.Len()) {
				if order := compare(a.Children[0], x.Start()+at, b.Children[0], y.Start()+at); order != 0 {
					return order
				}
			}
			return cmp.Compare(x.Len(), y.Len())
		}
	}
	var compares []func(a *Vector, i int, b *Vector, j int) int
	for _, field := range t.Children() {
		compares = append(compares, nullsLast(field.Type))
	}
	return func(a *Vector, i int, b *Vector, j int) int {
		for field, compare := range compares {
			if order := compare(a.Children[field], a.index(i), b.Children[field], b.index(j)); order != 0 {
				return order
			}
		}
		return 0
	}
}

// nullsLast is RowComparer for the parts of nested values, which may be NULL.
func nullsLast(t Type) func(a *Vector, i int, b *Vector, j int) int {
	compare := RowComparer(t)
	return func(a *Vector, i int, b *Vector, j int) int {
		switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
		case aNull && bNull:
			return 0
		case aNull:
			return 1
		case bNull:
			return -1
		}
		return compare(a, i, b, j)
	}
}

// TightBounds is Bounds, read from the rows, of a vector that has some and for which Bounds works.
func (v *Vector) TightBounds() (lo, hi int64) {
	switch v.Lane {
	case Lane8:
		return tightBounds(Values[uint8](v), v.Base)
	case Lane16:
		return tightBounds(Values[uint16](v), v.Base)
	case Lane32:
		return tightBounds(Values[uint32](v), v.Base)
	case Lane64:
		return tightBounds(Values[uint64](v), v.Base)
	}
	lo, hi, _ = v.Bounds()
	return lo, hi
}

func tightBounds[T simd.Lane](offsets []T, base int64) (lo, hi int64) {
	least, greatest := simd.MinMax(offsets)
	return base + int64(least), base + int64(greatest)
}

// ResetToFloatKeys makes v the BIGINTs that FloatKey gives for a flat vector of floats.
func (v *Vector) ResetToFloatKeys(src *Vector) {
	v.Reset(BigInt, src.Len)
	simd.FloatKeys(Values[int64](v), Values[float64](src))
	v.addNulls(0, src)
}

// The marks of an order key. The end of a list sorts before an element, and NULL after any value.
const (
	orderEnd byte = iota
	orderValue
	orderNull
)

// ResetToOrderKeys makes v a BLOB per row of src, of any type, such that the bytes compare as the
// rows do in Compare. NULL rows stay NULL.
func (v *Vector) ResetToOrderKeys(src *Vector) {
	v.Reset(Blob, src.Len)
	for row := range src.Len {
		v.SetAppended(row, src.appendOrderKey(v.Heap, row))
	}
	v.addNulls(0, src)
}

// appendOrderKey appends a row's normalized key: a mark that sorts NULL last, and then the value in big-endian order.
// Strings and lists end in a mark that sorts below any content, so no key is a prefix of another.
func (v *Vector) appendOrderKey(key []byte, row int) []byte {
	if v.IsNull(row) {
		return append(key, orderNull)
	}
	key = append(key, orderValue)
	//exhaustive:enforce
	switch v.Type.Class() {
	case ClassInt:
		return appendOrderedInt(key, v.Int(row))
	case ClassWide:
		return appendOrderedWide(key, v.Wide(row))
	case ClassFloat:
		return appendOrderedInt(key, simd.FloatKey(v.Float(row)))
	case ClassInterval:
		return appendOrderedWide(key, v.Interval(row).Length())
	case ClassBytes:
		for _, c := range v.Bytes(row) {
			if c <= 1 { // escaped, so that zero can end the string
				key, c = append(key, 1), c+1
			}
			key = append(key, c)
		}
	case ClassList:
		span := Values[Span](v)[v.index(row)]
		for i := span.Start(); i < span.End(); i++ {
			key = v.Children[0].appendOrderKey(key, i)
		}
	case ClassStruct:
		for _, child := range v.Children {
			key = child.appendOrderKey(key, v.index(row))
		}
	}
	return append(key, orderEnd)
}

func appendOrderedInt(key []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(v)^1<<63)
}

func appendOrderedWide(key []byte, v Int128) []byte {
	return binary.BigEndian.AppendUint64(appendOrderedInt(key, v.Hi), v.Lo)
}
