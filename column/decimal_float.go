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

func shiftedPowerOfFive(exponent int) (power uint64, shift int) {
	shift = bits.LeadingZeros64(powersOfFive[exponent])
	return powersOfFive[exponent] << shift, shift
}

// ScaledFloat returns the float of 32 or 64 bits that is nearest to a over ten to the power of scale.
//
// It is long division, rounded to odd: the last bit kept is set if anything was dropped. With two bits
// to spare, rounding that again gives what rounding the exact quotient would.
func (a Int128) ScaledFloat(scale, size int) float64 {
	hi, lo := a.magnitude()
	if hi|lo == 0 {
		return 0
	}
	// The number is hi:lo times 2^exponent. Of each ten, the two goes to the exponent and the five is divided by.
	exponent := -scale
	if hi == 0 {
		hi, lo, exponent = lo, 0, exponent-64
	}
	shift := bits.LeadingZeros64(hi)
	hi, lo, exponent = hi<<shift|lo>>(64-shift), lo<<shift, exponent-shift
	// A divisor has its top bit set and the dividend is halved, so that each quotient fills its words.
	var dropped uint64
	if scale > maxFiveExponent {
		divisor, shift := shiftedPowerOfFive(scale - maxFiveExponent)
		hi, dropped = bits.Div64(hi>>1, hi<<63|lo>>1, divisor)
		lo, dropped = bits.Div64(dropped, lo<<63, divisor)
		exponent += shift + 1 - 64
	}
	divisor, shift := shiftedPowerOfFive(min(scale, maxFiveExponent))
	quotient, rest := bits.Div64(hi>>1, hi<<63|lo>>1, divisor)
	exponent += shift + 1
	spare := 1 // to suit an int64
	if size == 32 {
		spare = 11 // to be exact in a float64
	}
	kept := quotient >> spare
	if dropped|rest|lo&1|quotient<<(64-spare) != 0 {
		kept |= 1
	}
	f := float64(int64(kept)) * math.Float64frombits(uint64(1023+exponent+spare)<<52|uint64(a.Hi)&(1<<63))
	if size == 32 {
		return float64(float32(f))
	}
	return f
}
