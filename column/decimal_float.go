package column

import (
	"math"
	"math/bits"
)

// maxFiveExponent is that of the greatest power of five below 2^63.
const maxFiveExponent = 27

var powersOfFive = func() (powers [maxFiveExponent + 1]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// ScaledFloat returns the float of 32 or 64 bits that is nearest to a over ten to the power of scale.
//
// It is long division, rounded to odd: the last bit kept is set if anything was dropped. With two bits
// to spare, rounding that again gives what rounding the exact quotient would.
func (a Int128) ScaledFloat(scale, size int) float64 {
	hi, lo := a.magnitude()
	if hi|lo == 0 {
		return 0
	}
	// The number is hi:lo:tail times 2^exponent, with the point after hi. Of each ten, the two goes to the exponent.
	var tail, dropped uint64
	exponent := 64 - scale
	normalize := func() {
		if hi == 0 {
			hi, lo, tail, exponent = lo, tail, 0, exponent-64
		}
		shift := bits.LeadingZeros64(hi)
		hi, lo, tail, exponent = hi<<shift|lo>>(64-shift), lo<<shift|tail>>(64-shift), tail<<shift, exponent-shift
	}
	normalize()
	for left := scale; left > 0; left -= maxFiveExponent {
		divisor := powersOfFive[min(left, maxFiveExponent)]
		var rest uint64
		hi, rest = bits.Div64(0, hi, divisor)
		lo, rest = bits.Div64(rest, lo, divisor)
		if scale > maxFiveExponent { // two words would leave too few bits
			tail, rest = bits.Div64(rest, tail, divisor)
		}
		dropped |= rest
	}
	normalize()
	spare := 1 // to suit an int64
	if size == 32 {
		spare = 11 // to be exact in a float64
	}
	kept := hi >> spare
	if dropped|lo|tail|hi<<(64-spare) != 0 {
		kept |= 1
	}
	f := float64(int64(kept)) * math.Float64frombits(uint64(1023+exponent+spare)<<52|uint64(a.Hi)&(1<<63))
	if size == 32 {
		return float64(float32(f))
	}
	return f
}
