package function

import (
	"math"
	"math/big"

	"github.com/cairn/cairn/column"
)

// castNumber casts between booleans, integers, decimals and floats. Integers count as decimals of scale 0, so a cast
// between exact types multiplies or divides by a power of ten. It is Fallible only if some value of the source type
// would not fit.
func castNumber(from, to column.Type) Scalar {
	switch {
	case to.Kind == column.KindBoolean:
		return casting(exactRows(to, func(c *call, row int) (column.Int128, error) {
			v := c.args[0]
			return column.NewBool(isFloat(from) && v.Float(row) != 0 || !isFloat(from) && v.Wide(row) != column.Int128{}).Wide(), nil
		}))
	case from.Kind == column.KindFloat && isFloat(to):
		return casting(relabel)
	case isFloat(from) && isFloat(to):
		return casting(kernel{compute: castToFloat32}).fallible()
	case isFloat(from):
		return casting(castFromFloat(to)).fallible()
	case isFloat(to):
		return casting(kernel{direct: lanesToFloat, compute: wideToFloat}).ascending()
	case to.Scale >= from.Scale:
		return scaleUp(from, to, column.Pow10(int(to.Scale-from.Scale)))
	}
	divisor := column.Pow10(int(from.Scale - to.Scale))
	_, greatest := from.Range()
	greatest = divideRounding(greatest, divisor)
	return casting(exactUnary(to, func(v column.Int128) (column.Int128, bool) {
		return divideRounding(v, divisor), true
	})).failsIf(!inRange(greatest, to) || !inRange(greatest.Neg(), to)).ascending()
}

// scaleUp returns the cast that multiplies the held number by a factor.
func scaleUp(from, to column.Type, factor column.Int128) Scalar {
	f := casting(exactUnary(to, factor.Mul)).ascending()
	lo, hi := from.Range()
	lo, loFits := lo.Mul(factor)
	hi, hiFits := hi.Mul(factor)
	f.Fallible = !loFits || !hiFits || !inRange(lo, to) || !inRange(hi, to)
	// Casts that only fail far beyond everyday values count as widening too.
	if !f.Fallible || !isExact(from) || to.Precision == column.MaxPrecision {
		f.factor = factor
	}
	if small, ok := factor.Int64(); ok {
		same := small == 1 && !f.Fallible && from.Class() == to.Class()
		f.direct = func(c *call, args []*column.Vector) bool {
			return same && relabel.direct(c, args) || scaleLanes(c, args[0], small)
		}
	}
	return f
}

// divideRounding divides by a positive number, and rounds halves away from zero.
func divideRounding(v, divisor column.Int128) column.Int128 {
	quotient, rest := quoRem(v, divisor)
	step := column.Int128From(1)
	if v.Hi < 0 {
		rest, step = rest.Neg(), step.Neg()
	}
	if other, _ := divisor.Sub(rest); rest.Compare(other) >= 0 {
		quotient, _ = quotient.Add(step)
	}
	return quotient
}

func castToFloat32(c *call) error {
	out, in := column.Values[float64](c.out), c.floats(0)
	for _, i := range c.rows {
		if out[i] = float64(float32(in[i])); math.IsInf(out[i], 0) && !math.IsInf(in[i], 0) {
			if err := c.reject(i, errOverflow); err != nil {
				return err
			}
		}
	}
	return nil
}

// castFromFloat casts to an integer or a decimal. As in DuckDB, halves go to the even integer, but away from zero for a
// decimal. NaN and the infinities count as overflow.
func castFromFloat(to column.Type) kernel {
	scale, round := column.Pow10(int(to.Scale)).Float64(), math.RoundToEven
	if isDecimal(to) {
		round = math.Round
	}
	k := exactRows(to, func(c *call, row int) (column.Int128, error) {
		f := round(c.args[0].Float(row) * scale)
		switch {
		case math.Abs(f) < 1<<63:
			return column.Int128From(int64(f)), nil
		case math.Abs(f) < 1<<127:
			n, _ := big.NewFloat(f).Int(nil)
			return checked(column.Int128FromBig(n))
		}
		return column.Int128{}, errOverflow
	})
	switch {
	case to.Class() != column.ClassInt:
	case isDecimal(to):
		k.direct = floatsToDecimals
	default:
		k.direct = floatsToInts
	}
	return k
}

// floatsToInts gives up if any row, even one that does not count, is out of range.
func floatsToInts(c *call, args []*column.Vector) bool {
	c.out.Reset(c.f.Result, c.len)
	out, limits := column.Values[int64](c.out), limitsOf(c.f.Result)
	for i, f := range column.Values[float64](args[0]) {
		if out[i] = int64(math.RoundToEven(f)); !(math.Abs(f) < 1<<63) || !limits.has(out[i]) {
			return false
		}
	}
	return true
}

// floatsToDecimals gives up as floatsToInts does.
func floatsToDecimals(c *call, args []*column.Vector) bool {
	c.out.Reset(c.f.Result, c.len)
	out, limits := column.Values[int64](c.out), limitsOf(c.f.Result)
	scale := column.Pow10(int(c.f.Result.Scale)).Float64()
	for i, f := range column.Values[float64](args[0]) {
		f = math.Round(f * scale)
		if out[i] = int64(f); !(math.Abs(f) < 1<<63) || !limits.has(out[i]) {
			return false
		}
	}
	return true
}
