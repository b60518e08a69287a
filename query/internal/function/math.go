package function

import (
	"math"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function/power"
	"github.com/cairn/cairn/simd"
)

// mathFunctions defines the numeric functions. Those on DOUBLE never fail: outside their domain they give NaN or an
// infinity.
func mathFunctions() []definition {
	return []definition{
		{"abs, @", "The absolute value.", "abs(-1.5)", "1.5", absolute},
		{"sign", "-1, 0 or 1.", "sign(-1.5)", "-1", sign},
		{"sqrt", "The square root.", "sqrt(16)", "4.0", ofDoubles(func(out, in []float64) {
			for i, v := range in {
				out[i] = math.Sqrt(v)
			}
		})},
		{"cbrt", "The cube root.", "cbrt(8)", "2.0", withPowers((*power.Tables).Cbrt)},
		{"exp", "e to a power.", "exp(0)", "1.0", withPowers((*power.Tables).Exp)},
		{"ln", "The natural logarithm.", "ln(1)", "0.0", ofDoubles(ln)},
		{"log2", "The logarithm to base 2.", "log2(8)", "3.0", ofDoubles(log2)},
		{"log, log10", "The logarithm to base 10, or to the base that comes first.", "log(1000)", "3.0",
			either(ofDoubles(log10), overloads(signature(column.Double, kernel{compute: logToBase}, column.Double, column.Double)))},
		{"pi", "The number π.", "round(pi(), 4)", "3.1416", overloads(signature(column.Double, giving(func(*call) column.Value { return column.NewFloat(column.Double, math.Pi) })))},
		{"degrees", "Radians as degrees.", "degrees(pi())", "180.0", timesFactor(180 / math.Pi)},
		{"radians", "Degrees as radians.", "radians(180) = pi()", "true", timesFactor(math.Pi / 180)},
		{"sin", "The sine.", "sin(0)", "0.0", ofDouble(math.Sin)},
		{"cos", "The cosine.", "cos(0)", "1.0", ofDouble(math.Cos)},
		{"tan", "The tangent.", "tan(0)", "0.0", ofDouble(math.Tan)},
		{"cot", "The cotangent.", "cot(0)", "inf", ofDouble(func(v float64) float64 { return 1 / math.Tan(v) })},
		{"asin", "The inverse sine.", "asin(0)", "0.0", ofDouble(math.Asin)},
		{"acos", "The inverse cosine.", "acos(1)", "0.0", ofDouble(arcCosine)},
		{"atan", "The inverse tangent.", "atan(0)", "0.0", ofDouble(math.Atan)},
		{"atan2", "The angle of the point (y, x).", "degrees(atan2(1, 0))", "90.0", ofTwoDoubles(math.Atan2)},
		{"sinh", "The hyperbolic sine.", "sinh(0)", "0.0", ofDouble(math.Sinh)},
		{"cosh", "The hyperbolic cosine.", "cosh(0)", "1.0", ofDouble(math.Cosh)},
		{"tanh", "The hyperbolic tangent.", "tanh(0)", "0.0", ofDouble(math.Tanh)},
		{"asinh", "The inverse hyperbolic sine.", "asinh(0)", "0.0", ofDouble(math.Asinh)},
		{"acosh", "The inverse hyperbolic cosine.", "acosh(1)", "0.0", ofDouble(math.Acosh)},
		{"atanh", "The inverse hyperbolic tangent.", "atanh(0)", "0.0", ofDouble(math.Atanh)},
		{"gamma", "The gamma function.", "gamma(5)", "24.0", ofDouble(math.Gamma)},
		{"lgamma", "The logarithm of its absolute value.", "lgamma(2)", "0.0", ofDouble(logGamma)},
		{"even", "Rounds away from zero to an even number.", "even(-2.5)", "-4.0", ofDouble(func(v float64) float64 { return math.Copysign(2*math.Ceil(math.Ceil(math.Abs(v))/2), v) })},
		{"nextafter", "The next floating-point number in the direction of another.", "nextafter(1::DOUBLE, 2)", "1.0000000000000002", overloads(
			signature(column.Double, pairwise(func(a, b float64) (float64, error) { return math.Nextafter(a, b), nil }), column.Double, column.Double),
			signature(column.Float, pairwise(func(a, b float64) (float64, error) {
				return float64(math.Nextafter32(float32(a), float32(b))), nil
			}), column.Float, column.Float))},
		{"signbit", "Whether a number has its sign set, as -0.0 has.", "signbit(-1)", "true", overloads(signature(column.Boolean, whole(func(out, in []uint64) {
			for i, bits := range in {
				out[i] = bits >> 63
			}
		}), column.Double))},
		{"factorial", "The product of the integers up to a number.", "factorial(5)", "120", overloads(signature(column.HugeInt, tryUnary(factorial), column.Integer).fallible())},
		{"binom", "The ways to choose k of n things.", "binom(5, 2)", "10", overloads(signature(column.HugeInt, pairwise(binomial), column.Integer, column.Integer).fallible())},
		{"isnan", "Whether a number is NaN.", "isnan(0 / 0)", "true", floatTest(math.Inf(1), false, false)},
		{"isinf", "Whether a number, date or timestamp is infinite.", "isinf(1 / 0)", "true",
			either(floatTest(math.MaxFloat64, true, false), overloads(finiteTests(false)...))},
		{"isfinite", "Whether a number, date or timestamp is neither NaN nor infinite.", "isfinite(1)", "true",
			either(floatTest(math.MaxFloat64, false, true), overloads(finiteTests(true)...))},
		{"gcd, greatest_common_divisor", "The greatest common divisor.", "gcd(12, -18)", "6", ofTwoIntegers(gcd)},
		{"lcm, least_common_multiple", "The least common multiple.", "lcm(4, 6)", "12", ofTwoIntegers(lcm)},
		{"bit_count", "The number of bits that are set.", "bit_count(7)", "3", bitCount},
		{"random", "A random number from 0 up to 1.", "random() < 1", "true", randomFunction(column.Double, randomFractions)},
		{"setseed", "Seeds the connection's random() with a number from -1 to 1. A query on one thread then repeats its values.", "setseed(0.5)", "NULL", setSeed},
	}
}

// arcCosine avoids math.Acos, which subtracts from π/2 and so loses half its digits near 1, where distances on a
// sphere are computed.
func arcCosine(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

func logGamma(x float64) float64 {
	result, _ := math.Lgamma(x)
	if math.IsInf(x, 0) {
		return math.Inf(1)
	}
	return result
}

// withPowers resolves a function that needs the tables of package power, which it looks up once a batch.
func withPowers(f func(*power.Tables, float64) float64) resolver {
	return overloads(signature(column.Double, kernel{compute: func(c *call) error {
		out, in, t := column.Values[float64](c.out), c.floats(0), power.Load()
		for _, i := range c.rows {
			out[i] = f(t, in[i])
		}
		return nil
	}}, column.Double))
}

func raise(c *call) error {
	out, bases, exponents, t := column.Values[float64](c.out), c.floats(0), c.floats(1), power.Load()
	for _, i := range c.rows {
		out[i] = t.Pow(bases[i], exponents[i])
	}
	return nil
}

func ofDouble(f func(float64) float64) resolver {
	return overloads(signature(column.Double, kernel{compute: func(c *call) error {
		out, in := column.Values[float64](c.out), c.floats(0)
		for _, i := range c.rows {
			out[i] = f(in[i])
		}
		return nil
	}}, column.Double))
}

func timesFactor(factor float64) resolver {
	return ofDoubles(func(out, in []float64) {
		for i, v := range in {
			out[i] = v * factor
		}
	})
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

// floatTest resolves the predicate that a number is inside, or else outside, the set of those up to a size and perhaps NaN.
func floatTest(size float64, withNaN, inside bool) resolver {
	return overloads(stateful(column.Boolean, func(*call) (kernel, error) {
		var within bitmap.Mask
		return kernel{test: func(c *call, keep bitmap.Mask) error {
			within = append(within[:0], keep...)
			simd.KeepFloatRange(within, c.floats(0), -size, size, withNaN)
			if inside {
				keep.And(within)
			} else {
				keep.AndNot(within)
			}
			return nil
		}}, nil
	}, column.Double))
}

// absolute resolves abs. It can fail only for the least value of a signed integer type. A vector whose bounds show no
// negative number is passed on as it is.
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
	k := whole(func(out, in []int64) {
		for i, v := range in {
			out[i] = v>>63 | int64(uint64(-v)>>63)
		}
	})
	switch t.Class() {
	case column.ClassWide:
		k = unary(func(v column.Int128) int64 { return int64(v.Compare(column.Int128{})) })
	case column.ClassFloat:
		k = unary(func(v float64) int64 { return column.NewBool(v > 0).Int() - column.NewBool(v < 0).Int() })
	}
	return signature(column.TinyInt, k, t), nil
}

// factorials has all that a HUGEINT holds.
var factorials = func() (all []column.Int128) {
	for product, fits := column.Int128From(1), true; fits; product, fits = product.Mul(column.Int128From(int64(len(all)))) {
		all = append(all, product)
	}
	return all
}()

func factorial(n int64) (column.Int128, error) {
	switch {
	case n < 0:
		return column.Int128{}, errNegative
	case n >= int64(len(factorials)):
		return column.Int128{}, errOverflow
	}
	return factorials[n], nil
}

// binomial goes along a diagonal of Pascal's triangle, so no step is greater than the result.
func binomial(n, k int64) (column.Int128, error) {
	if n < 0 || k < 0 {
		return column.Int128{}, errNegative
	} else if k > n {
		return column.Int128{}, nil
	}
	k = min(k, n-k)
	ways := column.Int128From(1)
	for i := int64(1); i <= k; i++ {
		factor := n - k + i
		if hi, lo := bits.Mul64(ways.Lo, uint64(factor)); hi == 0 && ways.Hi == 0 {
			ways.Lo = lo / uint64(i)
			continue
		}
		quotient, rest := ways.QuoRem(column.Int128From(i))
		product, fits := quotient.Mul(column.Int128From(factor))
		if fits {
			ways, fits = product.Add(column.Int128From(int64(rest.Lo) * factor / i))
		}
		if !fits {
			return ways, errOverflow
		}
	}
	return ways, nil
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

// ofDoubles is ofDouble for a function that takes a whole vector.
func ofDoubles(f func(out, in []float64)) resolver {
	return overloads(signature(column.Double, whole(f), column.Double))
}
