package elementary

import "math"

const (
	// ln2Hi has few bits, so that its multiples are exact.
	ln2Hi = 0x1.62e42fep-1
	ln2Lo = math.Ln2 - ln2Hi
	// The nearest float64s to some constants.
	log2EHi, log10EHi, thirdHi = 0x1.715476p0, 0x1.bcb7b1p-2, 0x1.5555555555555p-2

	// maxExponent keeps a power of e, and the terms that correct it, clear of overflow and underflow.
	maxExponent = 650
)

func (t *Tables) exp(x pair) float64 {
	k := x.hi*(expSteps/math.Ln2) + rounder
	steps := math.Float64bits(k)
	k -= rounder
	r := x.hi - k*(ln2Hi/expSteps) + (x.lo - k*(ln2Lo/expSteps))
	square, power := r*r, t.powers[steps%expSteps]
	rest := r + square*((1.0/2+r*(1.0/6))+square*(1.0/24+r*(1.0/120)))
	return (power.hi + (power.lo + power.hi*rest)) * math.Float64frombits((steps/expSteps+1023)<<52)
}

// ordinary reports whether x is positive, finite and not subnormal.
func ordinary(x float64) bool { return math.Float64bits(x)>>52-1 < 0x7fe }

// reduce splits an ordinary x into 2^k * z, where z is near 1, and gives the nearest centre of the table.
func reduce(x float64) (k, z, centre float64, entry uint8) {
	const rootOfHalf = 0x3fe6a09e667f3bcd
	exponent := int64(math.Float64bits(x)-rootOfHalf) >> 52
	z = math.Float64frombits(math.Float64bits(x) - uint64(exponent)<<52)
	centre = z + rounder/logSteps
	return float64(exponent), z, centre - rounder/logSteps, uint8(math.Float64bits(centre))
}

// logRest returns ln(1 + r) - r for a small r.
func logRest(r float64) float64 {
	square := r * r
	return square * ((-1.0/2 + r*(1.0/3)) + square*((-1.0/4+r*(1.0/5))+square*((-1.0/6+r*(1.0/7))-square*(1.0/8))))
}

// log takes an ordinary number, and keeps the digits that raising to a power needs.
func (t *Tables) log(x float64) pair {
	k, z, centre, i := reduce(x)
	entry := &t.logs[i]
	r := float64((z - centre) * entry.inverse)
	missed := math.FMA(-r, centre, z-centre) * entry.inverse
	sum := orderedSum(k*ln2Hi+entry.hi, r)
	return orderedSum(sum.hi, (k*ln2Lo+entry.lo)+(sum.lo+missed)+logRest(r))
}

// Exp is math.Exp.
func (t *Tables) Exp(x float64) float64 {
	if math.Abs(x) < maxExponent {
		return t.exp(pair{hi: x})
	}
	return math.Exp(x)
}

// Log is math.Log.
func (t *Tables) Log(x float64) float64 {
	if !ordinary(x) {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	k, z, centre, i := reduce(x)
	r := (z - centre) * t.logs[i].inverse
	exact, rest := t.logs[i].logParts(k, r)
	return exact + (rest + logRest(r))
}

// Logs is Log for many numbers.
func (t *Tables) Logs(out, in []float64) { t.scaledLogs(out, in, pair{hi: 1}) }

// Logs2 is math.Log2 for many numbers.
func (t *Tables) Logs2(out, in []float64) { t.scaledLogs(out, in, pair{log2EHi, math.Log2E - log2EHi}) }

// Logs10 is math.Log10 for many numbers, but exact for powers of ten.
func (t *Tables) Logs10(out, in []float64) {
	t.scaledLogs(out, in, pair{log10EHi, math.Log10E - log10EHi})
}

// scaledLogs keeps the exact part of a logarithm apart until it is scaled, so that whole results come out whole.
func (t *Tables) scaledLogs(out, in []float64, scale pair) {
	const leadingBits = ^uint64(1<<28 - 1) // few enough for their product with scale.hi to be exact
	out = out[:len(in)]
	allOrdinary, scaled := true, scale.hi != 1
	for row, x := range in {
		if !ordinary(x) {
			allOrdinary = false
		}
		k, z, centre, i := reduce(x)
		entry := &t.logs[i]
		r := (z - centre) * entry.inverse
		exact, rest := entry.logParts(k, r)
		if rest += logRest(r); !scaled {
			out[row] = exact + rest
			continue
		}
		leading := math.Float64frombits(math.Float64bits(exact) & leadingBits)
		out[row] = leading*scale.hi + ((exact+rest)*scale.lo + ((exact-leading)+rest)*scale.hi)
	}
	for row := 0; row < len(in) && !allOrdinary; row++ {
		if x := in[row]; !ordinary(x) {
			out[row] = t.Log(x) * (scale.hi + scale.lo)
		}
	}
}

// logParts returns ln(2^k * centre) + r as a part without rounding, and the rest.
func (e *logEntry) logParts(k, r float64) (exact, rest float64) {
	return k*ln2Hi + e.hi, k*ln2Lo + e.lo + r
}

// Pow is math.Pow, with less error.
func (t *Tables) Pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	if size := math.Abs(x); ordinary(size) {
		exponent := t.log(size).times(pair{hi: y})
		switch whole := int32(y); {
		case !(math.Abs(exponent.hi) < maxExponent):
		case float64(whole) == y:
			return math.Float64frombits(math.Float64bits(t.exp(exponent)) | math.Float64bits(x)&(uint64(whole)<<63))
		case x > 0:
			return t.exp(exponent)
		}
	}
	return math.Pow(x, y)
}

// Cbrt is math.Cbrt.
func (t *Tables) Cbrt(x float64) float64 {
	if !ordinary(math.Abs(x)) {
		return math.Cbrt(x)
	}
	return math.Copysign(t.exp(t.log(math.Abs(x)).times(pair{thirdHi, 1.0/3 - thirdHi})), x)
}

// apart reports whether e^x and e^-x are finite, and far enough apart to be subtracted.
func apart(x float64) bool { return math.Abs(x) > 0.625 && math.Abs(x) < maxExponent }

// Sinh is math.Sinh.
func (t *Tables) Sinh(x float64) float64 {
	if !apart(x) {
		return math.Sinh(x)
	}
	power := t.exp(pair{hi: x})
	return (power - 1/power) / 2
}

// Cosh is math.Cosh.
func (t *Tables) Cosh(x float64) float64 {
	power := t.Exp(math.Abs(x))
	return (power + 1/power) / 2
}

// Tanh is math.Tanh.
func (t *Tables) Tanh(x float64) float64 {
	if !apart(2 * x) {
		return math.Tanh(x)
	}
	power := t.exp(pair{hi: 2 * x})
	return (power - 1) / (power + 1)
}

// Asinh is math.Asinh.
func (t *Tables) Asinh(x float64) float64 {
	if !apart(x) {
		return math.Asinh(x)
	}
	return math.Copysign(t.Log(math.Abs(x)+math.Sqrt(x*x+1)), x)
}

// Acosh is math.Acosh.
func (t *Tables) Acosh(x float64) float64 {
	if !(x > 2 && x < 1e100) {
		return math.Acosh(x)
	}
	return t.Log(x + math.Sqrt(x*x-1))
}
