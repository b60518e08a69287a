package power

import "math"

const (
	// ln2Hi has few bits, so that its multiples are exact.
	ln2Hi   = 0x1.62e42fep-1
	ln2Lo   = math.Ln2 - ln2Hi
	thirdHi = 0x1.5555555555555p-2

	// maxExponent keeps a power of e, and the terms that correct it, clear of overflow and underflow.
	maxExponent = 650
)

// exp writes x as k·ln2/expSteps + r. The table and the exponent bits give the first factor, and a short series e^r.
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
