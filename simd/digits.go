package simd

import (
	"math"
	"slices"
	"sync"
)

const (
	// MaxExponent is the last power of ten that a float64 holds exactly.
	MaxExponent = 22
	// MaxDigits bounds the magnitude of the integers that FromDigits takes.
	MaxDigits = 1 << 51
	// DigitsBias is the bits of the float magic. Adding an integer to them gives magic plus that integer.
	DigitsBias = 0x4338 << 48
	magic      = 3 << 51
	// repeatedLen is the length of the operands that stand for one number in every lane.
	repeatedLen = 256
)

var (
	magics = slices.Repeat([]float64{magic}, repeatedLen)
	powers = sync.OnceValue(func() (powers [MaxExponent + 1][]float64) {
		for exponent := range powers {
			powers[exponent] = slices.Repeat([]float64{math.Pow10(exponent)}, repeatedLen)
		}
		return powers
	})
)

// FromDigits turns values whose bits are an integer plus DigitsBias into that integer over a power of ten.
// AVX2 has no conversion from 64-bit integers.
func FromDigits(values []float64, exponent int) {
	power := powers()[exponent]
	for part := range slices.Chunk(values, repeatedLen) {
		FloatSub(part, part, magics)
		if exponent > 0 {
			FloatDiv(part, part, power)
		}
	}
}
