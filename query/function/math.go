package function

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

func mathFunctions() []definition {
	return []definition{
		{"abs, @", "The absolute value.", "abs(-1.5)", "1.5", absolute},
		{"sign", "-1, 0 or 1.", "sign(-1.5)", "-1", sign},
		{"sqrt", "The square root.", "sqrt(16)", "4.0", overloads(signature(column.Double, whole(func(out, in []float64) {
			for i, v := range in {
				out[i] = math.Sqrt(v)
			}
		}), column.Double))},
		{"cbrt", "The cube root.", "cbrt(8)", "2.0", ofDouble(math.Cbrt)},
		{"exp", "e to a power.", "exp(0)", "1.0", ofDouble(math.Exp)},
		{"ln", "The natural logarithm.", "ln(1)", "0.0", ofDouble(math.Log)},
		{"log2", "The logarithm to base 2.", "log2(8)", "3.0", ofDouble(math.Log2)},
		{"log, log10", "The logarithm to base 10, or to the base that comes first.", "log(1000)", "3.0",
			either(ofDouble(log10), ofTwoDoubles(func(base, v float64) float64 { return log10(v) / log10(base) }))},
		{"pi", "The number π.", "round(pi(), 4)", "3.1416", overloads(signature(column.Double, giving(func(*call) column.Value { return column.NewFloat(column.Double, math.Pi) })))},
		{"degrees", "Radians as degrees.", "degrees(pi())", "180.0", ofDouble(func(v float64) float64 { return v * (180 / math.Pi) })},
		{"radians", "Degrees as radians.", "radians(180) = pi()", "true", ofDouble(func(v float64) float64 { return v * (math.Pi / 180) })},
		{"sin", "The sine.", "sin(0)", "0.0", ofDouble(math.Sin)},
		{"cos", "The cosine.", "cos(0)", "1.0", ofDouble(math.Cos)},
		{"tan", "The tangent.", "tan(0)", "0.0", ofDouble(math.Tan)},
		{"cot", "The cotangent.", "cot(0)", "inf", ofDouble(func(v float64) float64 { return 1 / math.Tan(v) })},
		{"asin", "The inverse sine.", "asin(0)", "0.0", ofDouble(math.Asin)},
		{"acos", "The inverse cosine.", "acos(1)", "0.0", ofDouble(math.Acos)},
		{"atan", "The inverse tangent.", "atan(0)", "0.0", ofDouble(math.Atan)},
		{"atan2", "The angle of the point (y, x).", "degrees(atan2(1, 0))", "90.0", ofTwoDoubles(math.Atan2)},
		{"sinh", "The hyperbolic sine.", "sinh(0)", "0.0", ofDouble(math.Sinh)},
		{"cosh", "The hyperbolic cosine.", "cosh(0)", "1.0", ofDouble(math.Cosh)},
		{"tanh", "The hyperbolic tangent.", "tanh(0)", "0.0", ofDouble(math.Tanh)},
		{"isnan", "Whether a number is NaN.", "isnan(0 / 0)", "true", floatTest(math.IsNaN)},
		{"isinf", "Whether a number is infinite.", "isinf(1 / 0)", "true", floatTest(func(v float64) bool { return math.IsInf(v, 0) })},
		{"isfinite", "Whether a number is neither NaN nor infinite.", "isfinite(1)", "true", floatTest(func(v float64) bool { return math.Abs(v) <= math.MaxFloat64 })},
		{"gcd, greatest_common_divisor", "The greatest common divisor.", "gcd(12, -18)", "6", ofTwoIntegers(gcd)},
		{"lcm, least_common_multiple", "The least common multiple.", "lcm(4, 6)", "12", ofTwoIntegers(lcm)},
		{"bit_count", "The number of bits that are set.", "bit_count(7)", "3", bitCount},
		{"random", "A random number from 0 up to 1.", "random() < 1", "true", overloads(volatile(column.Double, perRow(func(*call, uint16) (float64, error) { return rand.Float64(), nil })))},
	}
}

func volatile(result column.Type, k kernel) Scalar {
	f := signature(result, k)
	f.Volatile = true
	return f
}

func ofDouble(f func(float64) float64) resolver {
	return overloads(signature(column.Double, unary(f), column.Double))
}

func ofTwoDoubles(f func(a, b float64) float64) resolver {
	return overloads(signature(column.Double, kernel{compute: func(c *call) error {
		out, a, b := column.Values[float64](c.out), c.floats(0), c.floats(1)
		for _, i := range c.rows {
			out[i] = f(a[i], b[i])
		}
		return nil
	}}, column.Double, column.Double))
}

func ofTwoIntegers(f func(a, b int64) (int64, error)) resolver {
	return overloads(signature(column.BigInt, pairwise(f), column.BigInt, column.BigInt).fallible())
}

func floatTest(f func(float64) bool) resolver {
	return overloads(signature(column.Boolean, kernel{test: func(c *call, keep bitmap.Mask) error {
		in := c.floats(0)
		for _, i := range c.rows {
			keepIf(keep, i, f(in[i]))
		}
		return nil
	}}, column.Double))
}

func power(base, exponent float64) float64 {
	if exponent == 2 {
		return base * base
	}
	return math.Pow(base, exponent)
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(v float64) float64 {
	result := math.Log10(v)
	if near := math.Round(result); math.Abs(result-near) < 1e-12 && math.Pow10(int(near)) == v {
		return near
	}
	return result
}

func absolute(args []Arg, _ Settings) (Scalar, error) {
	t, ok := ownNumericType(args)
	switch {
	case !ok:
		return Scalar{}, nil
	case isFloat(t):
		return signature(t, whole(func(out, in []float64) {
			for i, v := range in {
				out[i] = math.Abs(v)
			}
		}), t), nil
	}
	k := exactUnary(t, func(v column.Int128) (column.Int128, bool) {
		if v.Hi >= 0 {
			return v, true
		}
		return column.Int128{}.Sub(v)
	})
	k.direct = func(c *call, args []*column.Vector) bool {
		r, ok := boundsOf(args[0])
		switch {
		case ok && r.lo >= 0:
			return relabel.direct(c, args)
		case !ok || t.Class() != column.ClassInt || r.lo <= limitsOf(t).lo:
			return false
		}
		c.out.Reset(t, c.len)
		column.ConvertOffsets(column.Values[uint64](c.out), args[0], uint64(args[0].Base))
		out := column.Values[int64](c.out)
		for i, v := range out {
			out[i] = max(v, -v)
		}
		return true
	}
	return signature(t, k, t).failsIf(t.IsInteger() && !t.IsUnsigned()), nil
}

func sign(args []Arg, _ Settings) (Scalar, error) {
	t, ok := ownNumericType(args)
	if !ok {
		return Scalar{}, nil
	}
	k := unary(func(v int64) int64 { return min(max(v, -1), 1) })
	switch t.Class() {
	case column.ClassWide:
		k = unary(func(v column.Int128) int64 { return int64(v.Compare(column.Int128{})) })
	case column.ClassFloat:
		k = unary(func(v float64) int64 { return column.NewBool(v > 0).Int() - column.NewBool(v < 0).Int() })
	}
	return signature(column.TinyInt, k, t), nil
}

func gcd(a, b int64) (int64, error) {
	for b != 0 {
		a, b = b, a%b
	}
	return checked(max(a, -a), a != math.MinInt64)
}

func lcm(a, b int64) (int64, error) {
	divisor, err := gcd(a, b)
	if err != nil || divisor == 0 {
		return 0, err
	}
	product, fits := mulInt(a/divisor, b)
	return checked(max(product, -product), fits && product != math.MinInt64)
}

func bitCount(args []Arg, _ Settings) (Scalar, error) {
	t, ok := integerType(args, 1)
	if !ok || t.Class() != column.ClassInt {
		return Scalar{}, nil
	}
	used := limitsOf(t).spread()
	return signature(column.TinyInt, unary(func(v uint64) int64 { return int64(bits.OnesCount64(v & used)) }), t), nil
}
