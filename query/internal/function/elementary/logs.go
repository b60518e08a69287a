package elementary

import (
	"math"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// The functions of this file take whole vectors. out and in must not overlap.

const log2EHi, log10EHi = 0x1.715476p0, 0x1.bcb7b1p-2

var natural = simd.LogScale{Hi: 1}

// Log is math.Log.
func Log(out, in []float64) { scaledLog(out, in, natural) }

// Log2 is math.Log2.
func Log2(out, in []float64) {
	scaledLog(out, in, simd.LogScale{Hi: log2EHi, Lo: math.Log2E - log2EHi})
}

// Log10 is math.Log10, but exact for powers of ten.
func Log10(out, in []float64) {
	scaledLog(out, in, simd.LogScale{Hi: log10EHi, Lo: math.Log10E - log10EHi})
}

func scaledLog(out, in []float64, scale simd.LogScale) {
	simd.Log(out, in, scale)
	least, greatest := simd.MinMax(resource.Cast[uint64](in))
	if ordinary(math.Float64frombits(least)) && ordinary(math.Float64frombits(greatest)) {
		return
	}
	for i, x := range in {
		if !ordinary(x) {
			out[i] = (math.Log(x*0x1p64) - 64*math.Ln2) * (scale.Hi + scale.Lo)
		}
	}
}

// Asinh is math.Asinh.
func Asinh(out, in []float64) {
	out = out[:len(in)]
	for i, x := range in {
		out[i] = math.Abs(x) + math.Sqrt(x*x+1)
	}
	simd.Log(out, out, natural)
	for i, x := range in {
		if out[i] = math.Copysign(out[i], x); !(math.Abs(x) > 0.625 && math.Abs(x) < 1e100) {
			out[i] = math.Asinh(x)
		}
	}
}

// Acosh is math.Acosh.
func Acosh(out, in []float64) {
	out = out[:len(in)]
	for i, x := range in {
		out[i] = x + math.Sqrt(x*x-1)
	}
	simd.Log(out, out, natural)
	for i, x := range in {
		if !(x > 2 && x < 1e100) {
			out[i] = math.Acosh(x)
		}
	}
}
