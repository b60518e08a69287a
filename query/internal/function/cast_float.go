package function

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// This file casts integers and decimals to the nearest float. One division rounds correctly if a
// float64 holds both operands exactly; other numbers go through Int128.ScaledFloat.
const (
	exactFloats     = 1 << 53
	maxExactTenfold = 22
)

// lanesToFloat converts integers or decimals of up to 64 bits with at most one division each, which rounds correctly
// because a float64 holds both operands exactly. It reports false if the vector's bounds do not prove that.
func lanesToFloat(c *call, args []*column.Vector) bool {
	v := args[0]
	if !hasLanes(v) || v.Type.Scale > maxExactTenfold {
		return false
	}
	r, _ := boundsOf(v)
	if v.Type.Scale > 0 && (r.lo < -exactFloats || r.hi > exactFloats) {
		return false
	}
	c.out.Reset(c.f.Result, c.len)
	out, numbers := column.Values[float64](c.out), column.Values[uint64](c.out)
	switch {
	case -simd.MaxDigits < r.lo && r.hi < simd.MaxDigits && v.Type.Scale <= simd.MaxExponent:
		column.ConvertOffsets(numbers, v, simd.DigitsBias+uint64(v.Base))
		simd.FromDigits(out, int(v.Type.Scale))
	case v.Type.Scale == 0:
		column.ConvertOffsets(numbers, v, uint64(v.Base))
		for i, n := range numbers {
			out[i] = float64(int64(n))
		}
	default:
		column.ConvertOffsets(numbers, v, uint64(v.Base))
		divisor := column.Pow10(int(v.Type.Scale)).Float64()
		for i, n := range numbers {
			out[i] = float64(int64(n)) / divisor
		}
	}
	// Rounding to a double and then to a FLOAT is safe for these numbers: the double can lie halfway between two FLOATs
	// only if the exact quotient does.
	if v.Type.Scale <= 11 && -exactFloats/2 < r.lo && r.hi < exactFloats/2 {
		roundToType(c.out)
	} else {
		narrowToType(c.out, v)
	}
	return true
}

func wideToFloat(c *call) error {
	v, out, scale := c.args[0], column.Values[float64](c.out), int(c.args[0].Type.Scale)
	divisor := column.Pow10(scale).Float64()
	for _, i := range c.rows {
		n := v.Wide(int(i))
		if small, fits := n.Int64(); fits && (scale == 0 || -exactFloats <= small && small <= exactFloats && scale <= maxExactTenfold) {
			out[i] = float64(small) / divisor
		} else {
			out[i] = n.ScaledFloat(scale, 64)
		}
	}
	narrowToType(c.out, v)
	return nil
}

// narrowToType is roundToType for the doubles that are nearest to some exact numbers. Rounding twice
// can go wrong only where the double is halfway between two FLOATs.
func narrowToType(out, exact *column.Vector) {
	if out.Type.Kind != column.KindFloat {
		return
	}
	const droppedBits = 52 - 23
	values := column.Values[float64](out)
	for i, f := range values {
		values[i] = float64(float32(f))
		if math.Float64bits(f)&(1<<droppedBits-1) == 1<<(droppedBits-1) {
			values[i] = exact.Wide(i).ScaledFloat(int(exact.Type.Scale), 32)
		}
	}
}
