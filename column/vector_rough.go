package column

import (
	"math"

	"github.com/cairn/cairn/simd"
)

// ResetToRoughKeys makes v a flat BIGINT per row of src that never disagrees with their order: a
// row that is less has no greater key. Only for integers and floats do equal keys mean equal rows.
// The keys of NULL rows are arbitrary.
func (v *Vector) ResetToRoughKeys(src, scratch *Vector) {
	class := src.Type.Class()
	if class == ClassInt && src.Form != Constant {
		v.Reset(BigInt, src.Len)
		ConvertOffsets(Values[uint64](v), src, uint64(src.Base))
		v.addNulls(0, src)
		return
	}
	if src = src.Flatten(scratch); class == ClassFloat {
		v.ResetToFloatKeys(src)
		return
	}
	v.Reset(BigInt, src.Len)
	v.addNulls(0, src)
	switch keys := Values[int64](v); class {
	case ClassInt:
		copy(keys, Values[int64](src))
	case ClassWide:
		for i, value := range Values[Int128](src) {
			keys[i] = value.rough()
		}
	case ClassInterval:
		for i, value := range Values[IntervalValue](src) {
			keys[i] = value.Length().rough()
		}
	case ClassBytes:
		for i, span := range Values[Span](src) {
			keys[i] = int64(span.prefix(src.Heap) ^ 1<<63)
		}
	default:
		clear(keys)
	}
}

// rough keeps a small number whole, and of a larger one at least 26 leading bits.
func (x Int128) rough() int64 {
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
type RoughOrder struct{ keys, scratch Vector }

// Keys returns the numbers of a vector, valid until the next call.
func (o *RoughOrder) Keys(v *Vector, descending, nullsFirst bool) []int64 {
	o.keys.ResetToRoughKeys(v, &o.scratch)
	keys, null := Values[int64](&o.keys), int64(math.MaxInt64)
	if descending {
		words := Values[uint64](&o.keys)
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
