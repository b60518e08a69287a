package function

import (
	"errors"
	"math"

	"github.com/cairn/cairn/column"
)

func roundingFunctions() []definition {
	return []definition{
		{"round", "Rounds to some digits after the point, or to none. Halves go away from zero.", "round(1.25, 1)", "1.3", rounding{roundAll, divideRounding, true}.resolve},
		{"round_even, roundbankers", "Like round, but halves go to the even neighbour.", "round_even(1.25, 1)", "1.2", rounding{roundAllToEven, divideToEven, true}.resolve},
		{"trunc", "Rounds towards zero.", "trunc(-1.7)", "-1", rounding{truncateAll, func(v, unit column.Int128) column.Int128 {
			quotient, _ := quoRem(v, unit)
			return quotient
		}, true}.resolve},
		{"floor", "Rounds down.", "floor(-1.2)", "-2", rounding{floorAll, divideDown, false}.resolve},
		{"ceil, ceiling", "Rounds up.", "ceil(1.2)", "2", rounding{ceilAll, func(v, unit column.Int128) column.Int128 {
			return divideDown(v.Neg(), unit).Neg()
		}, false}.resolve},
	}
}

// A rounding is one way to round floats, and quotients of integers.
type rounding struct {
	floats func(out, in []float64)
	divide func(v, unit column.Int128) column.Int128
	// takesDigits is false for functions that have no second argument, and treat integers as DOUBLE.
	takesDigits bool
}

// DivideDown returns v over a positive unit, rounded down, and whether that is exact.
func DivideDown(v, unit column.Int128) (quotient column.Int128, exact bool) {
	quotient, rest := quoRem(v, unit)
	quotient, _ = quotient.Add(column.Int128From(rest.Hi >> 63))
	return quotient, rest == column.Int128{}
}

func divideDown(v, unit column.Int128) column.Int128 {
	quotient, _ := DivideDown(v, unit)
	return quotient
}

func divideToEven(v, unit column.Int128) column.Int128 {
	quotient, rest := quoRem(v, unit)
	if twice, _ := rest.Add(rest); quotient.Lo&1 == 0 && (twice == unit || twice == unit.Neg()) {
		return quotient
	}
	return divideRounding(v, unit)
}

// resolve picks a kernel by the type. A decimal's result has the scale that it is rounded to, which must therefore be a
// constant. Rounding an exact number to digits that it does not exceed does nothing, and only rounding to tens or more
// can overflow.
func (r rounding) resolve(args []Arg, _ Settings) (Scalar, error) {
	hasDigits := len(args) == 2 && r.takesDigits && implicitCost(args[1], column.BigInt) < impossible
	if len(args) != 1 && !hasDigits {
		return Scalar{}, nil
	}
	t, ok := ownNumericType(args[:1])
	if t.IsInteger() && !r.takesDigits {
		t = column.Double
	}
	params := []column.Type{t, column.BigInt}[:len(args)]
	switch {
	case !ok:
		return Scalar{}, nil
	case isFloat(t) && hasDigits:
		return signature(t, kernel{compute: r.floatsToDigits}, params...), nil
	case isFloat(t):
		return signature(t, whole(r.floats), t).ascending(), nil
	case isDecimal(t) && hasDigits && args[1].Constant == nil:
		return Scalar{}, errors.New("the digits to which a DECIMAL is rounded must be a constant")
	}
	var kept column.Value
	if hasDigits && args[1].Constant != nil {
		var err error
		if kept, err = CastValue(*args[1].Constant, column.BigInt, nil); err != nil {
			return Scalar{}, err
		}
	}
	result := t
	result.Scale = uint8(min(max(kept.Int(), 0), int64(t.Scale)))
	known := !hasDigits || args[1].Constant != nil
	if known && kept.Int() >= int64(t.Scale) {
		return signature(t, relabel, params...), nil
	}
	return signature(result, r.exact(result), params...).failsIf(!known || kept.Int() < 0), nil
}

func (r rounding) exact(result column.Type) kernel {
	k := r.byRow(result)
	k.direct = r.onSmall
	return k
}

// onSmall rounds numbers of up to 62 bits to a constant number of digits after the point. Away from
// halves, and from whole units, the way of rounding depends only on the sign and the nearer neighbour.
func (r rounding) onSmall(c *call, args []*column.Vector) bool {
	const limit = 1 << 61
	v, kept := args[0], int64(0)
	if len(args) > 1 {
		if args[1].Form != column.Constant {
			return false
		}
		kept = min(args[1].Int(0), int64(v.Type.Scale))
	}
	dropped := int64(v.Type.Scale) - kept
	if v.Form != column.Narrow || v.Base < -limit || v.Max() > limit || kept < 0 || dropped < 1 || dropped > 17 {
		return false
	}
	unit := int64(column.Pow10(int(dropped)).Lo)
	// steps has what to add to the truncated quotient: by sign, by its last bit, and by the rest being none, less than half, half or more.
	var steps [16]int64
	for i := range steps {
		sign, odd := int64(1-i>>3*2), int64(i>>2&1)
		example := sign * (odd*unit + [...]int64{0, 1, unit / 2, unit - 1}[i&3])
		steps[i] = int64(r.divide(column.Int128From(example), column.Int128From(unit)).Lo) - sign*odd
	}
	lo, hi := v.Base/unit-1, v.Max()/unit+1
	c.out.ResetNarrow(c.f.Result, v.Len, column.Lane64, lo, uint64(hi-lo))
	values := column.Values[uint64](c.out)
	column.ConvertOffsets(values, v, uint64(v.Base))
	for i, value := range values {
		quotient, rest := int64(value)/unit, int64(value)%unit
		twice := 2 * max(rest, -rest)
		kind := uint64(-twice)>>63 + uint64(unit-1-twice)>>63 + uint64(unit-twice)>>63
		values[i] = uint64(quotient + steps[(value>>63<<3|uint64(quotient&1)<<2|kind)%16] - lo)
	}
	return true
}

func (r rounding) byRow(result column.Type) kernel {
	return exactRows(result, func(c *call, row int) (column.Int128, error) {
		v, kept := c.args[0], int64(0)
		if len(c.args) > 1 {
			kept = min(c.ints(1)[row], int64(v.Type.Scale))
		}
		if kept < int64(v.Type.Scale)-column.MaxPrecision {
			return column.Int128{}, nil
		}
		rounded := r.divide(v.Wide(row), column.Pow10(int(int64(v.Type.Scale)-kept)))
		if kept >= 0 {
			return rounded, nil
		}
		return checked(rounded.Mul(column.Pow10(int(-kept))))
	})
}

func (r rounding) floatsToDigits(c *call) error {
	out, in, digits := column.Values[float64](c.out), c.floats(0), c.ints(1)
	for start, end := 0, 0; start < c.len; start = end {
		for end < c.len && digits[end] == digits[start] {
			end++
		}
		r.toDigits(out[start:end], in[start:end], digits[start])
	}
	roundToType(c.out)
	return nil
}

func (r rounding) toDigits(out, in []float64, kept int64) {
	unit := math.Pow10(int(min(uint64(max(kept, -kept)), 400)))
	for i, v := range in {
		if kept < 0 {
			out[i] = v / unit
		} else {
			out[i] = v * unit
		}
	}
	r.floats(out, out)
	for i, v := range in {
		if kept < 0 {
			out[i] *= unit
		} else {
			out[i] /= unit
		}
		if !(math.Abs(out[i]) <= math.MaxFloat64) {
			out[i] = v
			if kept < 0 && math.Abs(v) <= math.MaxFloat64 {
				out[i] = 0
			}
		}
	}
}

// Each way to round has its own loop, in which it is one instruction.

func roundAll(out, in []float64) {
	for i, v := range in {
		out[i] = math.Trunc(v + math.Copysign(0.5-0x1p-54, v))
	}
}

func roundAllToEven(out, in []float64) {
	for i, v := range in {
		out[i] = math.RoundToEven(v)
	}
}

func truncateAll(out, in []float64) {
	for i, v := range in {
		out[i] = math.Trunc(v)
	}
}

func floorAll(out, in []float64) {
	for i, v := range in {
		out[i] = math.Floor(v)
	}
}

func ceilAll(out, in []float64) {
	for i, v := range in {
		out[i] = math.Ceil(v)
	}
}
