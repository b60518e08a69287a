package power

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

// The wider tolerances allow for the errors of package math.
func TestAgreesWithMath(t *testing.T) {
	e, all := Load(), samples()
	for name, f := range map[string]struct {
		got, want func(float64) float64
		tolerance float64
	}{
		"exp": {e.Exp, math.Exp, 5e-16}, "cbrt": {e.Cbrt, math.Cbrt, 3e-16},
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
		}
	}
}

func TestExactResults(t *testing.T) {
	e := Load()
	for n := -300; n <= 300; n++ {
		if f := float64(n); e.Pow(2, f) != math.Ldexp(1, n) || e.Cbrt(f*f*f) != f {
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
	if e.Exp(1) != math.E || e.Pow(27, 1.0/3) != 3 || e.Pow(100, 1.5) != 1000 {
		t.Error("a well-known value is not the nearest")
	}
}
