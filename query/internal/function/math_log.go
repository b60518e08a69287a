package function

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// Logarithms use simd.Log, because it is exact where the result is whole. math.Log10(1000) is just below 3, which would
// make floor(log10(n)) miscount digits.

// log2EHi and log10EHi are the leading 24 bits of the factors from natural logarithms.
const log2EHi, log10EHi = 0x1.715476p0, 0x1.bcb7b1p-2

func ln(out, in []float64) { scaledLog(out, in, simd.LogScale{Hi: 1}) }

func log2(out, in []float64) {
	scaledLog(out, in, simd.LogScale{Hi: log2EHi, Lo: math.Log2E - log2EHi})
}

func log10(out, in []float64) {
	scaledLog(out, in, simd.LogScale{Hi: log10EHi, Lo: math.Log10E - log10EHi})
}

// scaledLog runs simd.Log, and then redoes the arguments that it does not take. out and in must not overlap.
func scaledLog(out, in []float64, scale simd.LogScale) {
	simd.Log(out, in, scale)
	least, greatest := simd.MinMax(resource.Cast[uint64](in))
	if isPositiveNormal(math.Float64frombits(least)) && isPositiveNormal(math.Float64frombits(greatest)) {
		return
	}
	for i, x := range in {
		if !isPositiveNormal(x) { // scaling by 2^64 makes a subnormal number normal
			out[i] = (math.Log(x*0x1p64) - 64*math.Ln2) * (scale.Hi + scale.Lo)
		}
	}
}

// isPositiveNormal reports whether x is positive, finite and not subnormal.
func isPositiveNormal(x float64) bool { return math.Float64bits(x)>>52-1 < 0x7fe }

func logToBase(c *call) error {
	c.temp(0).Reset(column.Double, c.len)
	out, bases := column.Values[float64](c.out), column.Values[float64](c.temp(0))
	log10(bases, c.floats(0))
	log10(out, c.floats(1))
	simd.FloatDiv(out, out, bases)
	return nil
}
