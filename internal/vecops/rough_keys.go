package vecops

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// RoughKeys makes v a flat BIGINT per row of src that never disagrees with their order: a
// row that is less has no greater key. Only for integers and floats do equal keys mean equal rows.
// The keys of NULL rows are arbitrary.
func RoughKeys(v, src, scratch *column.Vector) {
	class := src.Type.Class()
	if class == column.ClassInt && src.Form != column.Constant {
		v.Reset(column.BigInt, src.Len)
		column.ConvertOffsets(column.Values[uint64](v), src, uint64(src.Base))
		copyNulls(v, src)
		return
	}
	src = src.Flatten(scratch)
	if class == column.ClassFloat {
		v.ResetToFloatKeys(src)
		return
	}
	v.Reset(column.BigInt, src.Len)
	copyNulls(v, src)
	switch keys := column.Values[int64](v); class {
	case column.ClassInt:
		copy(keys, column.Values[int64](src))
	case column.ClassWide:
		for i, value := range column.Values[column.Int128](src) {
			keys[i] = rough(value)
		}
	case column.ClassInterval:
		for i, value := range column.Values[column.IntervalValue](src) {
			keys[i] = rough(value.Length())
		}
	case column.ClassBytes:
		for i, span := range column.Values[column.Span](src) {
			keys[i] = int64(prefix(span, src.Heap) ^ 1<<63)
		}
	default:
		clear(keys)
	}
}

func copyNulls(dst, src *column.Vector) {
	if src.Nulls != nil {
		copy(dst.OwnNulls(), src.Nulls)
	}
}

// rough keeps a small number whole, and of a larger one at least 26 leading bits.
func rough(x column.Int128) int64 {
	const step = 1 << 61
	sign := uint64(x.Hi >> 63)
	switch hi, lo := uint64(x.Hi)^sign, x.Lo^sign; {
	case hi >= 1<<32:
		return int64((2*step + hi>>1) ^ sign)
	case hi|lo>>61 != 0:
		return int64((step + (hi<<29 | lo>>35)) ^ sign)
	}
	return int64(x.Lo)
}

// A RoughOrder makes numbers that ascend as the rows of a sort key do, but may tie where those differ.
// The zero value is ready.
type RoughOrder struct{ keys, scratch column.Vector }

// Keys returns the numbers of a vector, valid until the next call.
func (o *RoughOrder) Keys(v *column.Vector, descending, nullsFirst bool) []int64 {
	RoughKeys(&o.keys, v, &o.scratch)
	keys, null := column.Values[int64](&o.keys), int64(math.MaxInt64)
	if descending {
		words := column.Values[uint64](&o.keys)
		simd.Scale(words, words, math.MaxUint64, math.MaxUint64) // the complement
	}
	if nullsFirst {
		null = math.MinInt64
	}
	for row := range o.keys.Nulls.Rows() {
		keys[row] = null
	}
	return keys
}
