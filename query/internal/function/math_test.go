package function

import (
	"math"
	"testing"
)

func TestWholeLogarithmsAreExact(t *testing.T) {
	var out [1]float64
	for n := -300; n <= 300; n++ {
		if log10(out[:], []float64{math.Pow10(n)}); out[0] != float64(n) {
			t.Errorf("log10(1e%d) = %v", n, out[0])
		}
		if log2(out[:], []float64{math.Ldexp(1, 3*n)}); out[0] != float64(3*n) {
			t.Errorf("log2(2 ** %d) = %v", 3*n, out[0])
		}
	}
}

func TestWholePowersAreExact(t *testing.T) {
	for base := -100.0; base <= 100; base++ {
		for n, want := 0.0, 1.0; n < 50 && math.Abs(want) < 1<<53; n, want = n+1, want*base {
			if got := power(base, n); got != want {
				t.Errorf("%v ** %v = %v, want %v", base, n, got, want)
			}
		}
	}
}

func TestWholeRootsAreExact(t *testing.T) {
	for n := 1.0; n <= 1000; n++ {
		if a, b, c := power(n*n*n, 1.0/3), power(n*n*n*n, 0.25), power(n*n, 1.5); a != n || b != n || c != n*n*n {
			t.Errorf("for %v: the cube root is %v, the fourth root %v, and the square to the power 1.5 is %v", n, a, b, c)
		}
	}
}

// The expected values are those of the C library.
func TestDigitsThatPackageMathLoses(t *testing.T) {
	for _, c := range []struct {
		call      string
		got, want float64
	}{
		{"acos(1 - 1e-15)", arcCosine(1 - 1e-15), 4.4703483581542975e-08},
		{"acos(1 - 7e-9)", arcCosine(1 - 7e-9), 0.00011832159593445105},
		{"acos(-1)", arcCosine(-1), 3.141592653589793},
		{"1.000000001 ** 1e9", power(1.000000001, 1e9), 2.7182820520115603},
		{"-1.000000001 ** (1e9 + 1)", power(-1.000000001, 1e9+1), -2.7182820547298427},
		{"1 ** infinity", power(1, math.Inf(1)), 1},
	} {
		if !(math.Abs(c.got-c.want) <= 1e-14*math.Abs(c.want)) {
			t.Errorf("%s = %v, want %v", c.call, c.got, c.want)
		}
	}
}
