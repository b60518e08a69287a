package format

import "math"

// Float16 returns a number of half precision. Arrow's own conversion gets subnormal numbers wrong.
func Float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	magnitude := math.Ldexp(0x400+fraction, exponent-25)
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		magnitude = math.Inf(1)
	case exponent == 0x1f:
		return math.NaN()
	}
	return math.Copysign(magnitude, float64(int16(bits)))
}
