package elementary

import (
	"math"
	"math/rand/v2"
	"testing"
)

func samples() []float64 {
	r := rand.New(rand.NewPCG(7, 7))
	all := []float64{0, 1, 2, 3, 0.5, math.Inf(1), math.NaN(), math.MaxFloat64, 1e-300, 649, 709, 1 << 31, 1e10}
	for range 10_000 {
		all = append(all, r.Float64(), 1+r.Float64()/50, 300*r.Float64(), math.Exp(40*r.Float64()-30))
	}
	var signed []float64
	for _, v := range all {
		signed = append(signed, v, -v)
	}
	return signed
}

func near(got, want, tolerance float64) bool {
	return math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want) ||
		want != 0 && !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*math.Abs(want)
}

func one(many func(out, in []float64)) func(float64) float64 {
	return func(x float64) float64 {
		var out [1]float64
		many(out[:], []float64{x})
		return out[0]
	}
}

// The wider tolerances allow for the errors of package math.
func TestAgreesWithMath(t *testing.T) {
	e, all := Load(), samples()
	for name, f := range map[string]struct {
		got, want func(float64) float64
		tolerance float64
	}{
		"exp": {e.Exp, math.Exp, 5e-16}, "log": {one(Log), math.Log, 5e-16}, "log10": {one(Log10), math.Log10, 1e-15},
		"log2": {one(Log2), func(x float64) float64 { return math.Log(x) * math.Log2E }, 1e-15}, "cbrt": {e.Cbrt, math.Cbrt, 3e-16},
		"sinh": {e.Sinh, math.Sinh, 1e-15}, "cosh": {e.Cosh, math.Cosh, 1e-15}, "tanh": {e.Tanh, math.Tanh, 1e-15},
		"asinh": {one(Asinh), math.Asinh, 1e-15}, "acosh": {one(Acosh), math.Acosh, 1e-15}, "atanh": {e.Atanh, math.Atanh, 1e-15},
		"sin": {e.Sin, math.Sin, 1e-14}, "cos": {e.Cos, math.Cos, 1e-14}, "tan": {e.Tan, math.Tan, 1e-14},
		"atan": {e.Atan, math.Atan, 1e-15}, "asin": {e.Asin, math.Asin, 1e-14}, "acos": {e.Acos, math.Acos, 1e-11},
	} {
		for _, x := range all {
			if got, want := f.got(x), f.want(x); !near(got, want, f.tolerance) {
				t.Errorf("%s(%v) = %v, want %v", name, x, got, want)
				break
			}
		}
	}
	for _, x := range all[:400] {
		for _, y := range all[:400] {
			if got, want := e.Pow(x, y), math.Pow(x, y); !near(got, want, 1e-15*(50+math.Abs(y))) {
				t.Fatalf("pow(%v, %v) = %v, want %v", x, y, got, want)
			}
			if got, want := e.Atan2(y, x), math.Atan2(y, x); !near(got, want, 1e-15) && y/x != 0 {
				t.Fatalf("atan2(%v, %v) = %v, want %v", y, x, got, want)
			}
		}
	}
}

func TestExactResults(t *testing.T) {
	e := Load()
	for n := -300; n <= 300; n++ {
		if f := float64(n); one(Log10)(math.Pow10(n)) != f || one(Log2)(math.Ldexp(1, 3*n)) != 3*f || e.Pow(2, f) != math.Ldexp(1, n) || e.Cbrt(f*f*f) != f {
			t.Errorf("a result for %d is not exact", n)
		}
	}
	for base := -100.0; base <= 100; base++ {
		for n, want := 0.0, 1.0; n < 50 && math.Abs(want) < 1<<53; n, want = n+1, want*base {
			if got := e.Pow(base, n); got != want {
				t.Errorf("pow(%v, %v) = %v, want %v", base, n, got, want)
			}
		}
	}
	if one(Log)(math.E) != 1 || e.Exp(1) != math.E || e.Sin(math.Pi/2) != 1 || e.Cos(math.Pi) != -1 || e.Atan(1) != math.Pi/4 || e.Acos(-1) != math.Pi {
		t.Error("a well-known value is not the nearest")
	}
}
