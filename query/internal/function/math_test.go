package function

import (
	"math"
	"testing"

	"github.com/cairn/cairn/query/internal/function/power"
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

// The expected values are those of the C library.
func TestDigitsThatPackageMathLoses(t *testing.T) {
	for _, c := range []struct {
		call      string
		got, want float64
	}{
		{"acos(1 - 1e-15)", arcCosine(1 - 1e-15), 4.4703483581542975e-08},
		{"acos(1 - 7e-9)", arcCosine(1 - 7e-9), 0.00011832159593445105},
		{"acos(-1)", arcCosine(-1), 3.141592653589793},
		{"1.000000001 ** 1e9", power.Load().Pow(1.000000001, 1e9), 2.7182820520115603},
		{"-1.000000001 ** (1e9 + 1)", power.Load().Pow(-1.000000001, 1e9+1), -2.7182820547298427},
		{"1 ** infinity", power.Load().Pow(1, math.Inf(1)), 1},
	} {
		if !(math.Abs(c.got-c.want) <= 1e-14*math.Abs(c.want)) {
			t.Errorf("%s = %v, want %v", c.call, c.got, c.want)
		}
	}
}
