package simd

import "math"

// A LogScale is the factor from natural logarithms to those of another base, as the sum of Hi,
// which has at most 24 significant bits, and Lo.
type LogScale struct{ Hi, Lo float64 }

// logConstants are read by the kernel too, whose generator knows their order.
type logConstants struct {
	toMantissa, mantissa, rootOfHalf, wholeBits, leadingBits uint64
	bias, one, two, half, ln2Hi, ln2Lo                       float64
	series                                                   [10]float64
}

const (
	rootOfHalfBits = 0x3fe6a09e667f3bcd
	// ln2Hi has few bits, so that its multiples are exact.
	ln2Hi = 0x1.62e42fep-1
)

var forLog = logConstants{
	toMantissa: 1023<<52 - rootOfHalfBits, mantissa: 1<<52 - 1, rootOfHalf: rootOfHalfBits, wholeBits: 1075 << 52, leadingBits: ^uint64(1<<28 - 1),
	bias: 1<<52 + 1023, one: 1, two: 2, half: 0.5, ln2Hi: ln2Hi, ln2Lo: math.Ln2 - ln2Hi,
	series: [10]float64{2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21},
}

// Log sets dst[i] to the logarithm of src[i], within a unit of the last place, and exactly where that
// is a whole number. It is arbitrary unless src[i] is positive, finite and not subnormal. dst may be src.
func Log(dst, src []float64, scale LogScale) {
	dst = prefix(dst, len(src))
	for i := logVector(dst, src, scale); i < len(src); i++ {
		dst[i] = logOf(src[i], scale)
	}
}

// logOf splits x into 2^k * (1+f), with 1+f within √2 of one, and sums the series of
// ln(1+f) = 2 atanh(f/(2+f)). The conversions forbid fused operations, so that all machines agree.
func logOf(x float64, scale LogScale) float64 {
	c := &forLog
	shifted := math.Float64bits(x) + c.toMantissa
	k := math.Float64frombits(shifted>>52|c.wholeBits) - c.bias
	f := math.Float64frombits(shifted&c.mantissa+c.rootOfHalf) - c.one
	s := f / (f + c.two)
	square := float64(s * s)
	fourth := float64(square * square)
	even, odd := c.series[8], c.series[9]
	for i := 6; i >= 0; i -= 2 {
		even, odd = float64(even*fourth)+c.series[i], float64(odd*fourth)+c.series[i+1]
	}
	rest, halfSquare := float64(even*square)+float64(odd*fourth), float64(f*f*c.half)
	whole := float64(k * c.ln2Hi)
	hi := whole + f
	lo := (whole - hi + f) + (float64(s*(halfSquare+rest)) + float64(k*c.ln2Lo) - halfSquare)
	// The leading bits times scale.Hi are exact, so that whole results come out whole.
	leading := math.Float64frombits(math.Float64bits(hi) & c.leadingBits)
	return float64(leading*scale.Hi) + (float64((hi+lo)*scale.Lo) + float64((hi-leading+lo)*scale.Hi))
}
