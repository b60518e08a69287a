package elementary

import "math"

const (
	// ln2Hi has few bits, so that its multiples are exact.
	ln2Hi = 0x1.62e42fep-1
	ln2Lo = math.Ln2 - ln2Hi
	// The nearest float64s to some constants.
	log2EHi, log10EHi, thirdHi = 0x1.71547652b82fep0, 0x1.bcb7b1526e50ep-2, 0x1.5555555555555p-2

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

// log takes an ordinary number.
func (t *Tables) log(x float64) pair {
	const rootOfHalf = 0x3fe6a09e667f3bcd
	// x = 2^k * z, where z is near 1, and z = centre * (1 + r)
	exponent := int64(math.Float64bits(x)-rootOfHalf) >> 52
	k, z := float64(exponent), math.Float64frombits(math.Float64bits(x)-uint64(exponent)<<52)
	centre := z + rounder/logSteps
	entry := &t.logs[uint8(math.Float64bits(centre))]
	centre -= rounder / logSteps
	r := float64((z - centre) * entry.inverse)
	square, missed := r*r, math.FMA(-r, centre, z-centre)*entry.inverse
	rest := square * ((-1.0/2 + r*(1.0/3)) + square*((-1.0/4+r*(1.0/5))+square*((-1.0/6+r*(1.0/7))-square*(1.0/8))))
	sum := orderedSum(k*ln2Hi+entry.hi, r)
	return orderedSum(sum.hi, (k*ln2Lo+entry.lo)+(sum.lo+missed)+rest)
}

// Exp is math.Exp.
func (t *Tables) Exp(x float64) float64 {
	if math.Abs(x) < maxExponent {
		return t.exp(pair{hi: x})
	}
	return math.Exp(x)
}

// Log is math.Log.
func (t *Tables) Log(x float64) float64 { return t.scaledLog(x, pair{hi: 1}) }

// Log2 is math.Log2.
func (t *Tables) Log2(x float64) float64 { return t.scaledLog(x, pair{log2EHi, math.Log2E - log2EHi}) }

// Log10 is math.Log10, but exact for powers of ten.
func (t *Tables) Log10(x float64) float64 {
	return t.scaledLog(x, pair{log10EHi, math.Log10E - log10EHi})
}

func (t *Tables) scaledLog(x float64, scale pair) float64 {
	if !ordinary(x) {
		return (math.Log(x*0x1p64) - 64*math.Ln2) * scale.hi
	}
	product := t.log(x).times(scale)
	return product.hi + product.lo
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
	return math.Copysign(t.log(math.Abs(x)+math.Sqrt(x*x+1)).hi, x)
}

// Acosh is math.Acosh.
func (t *Tables) Acosh(x float64) float64 {
	if !(x > 2 && x < 1e100) {
		return math.Acosh(x)
	}
	return t.log(x + math.Sqrt(x*x-1)).hi
}

// Atanh is math.Atanh.
func (t *Tables) Atanh(x float64) float64 {
	size := math.Abs(x)
	if !(size < 1) {
		return math.Atanh(x)
	}
	// The second term makes up for the digits that adding 1 loses.
	excess := 2 * size / (1 - size)
	sum := 1 + excess
	return math.Copysign(t.log(sum).hi+(excess-(sum-1))/sum, x) / 2
}
