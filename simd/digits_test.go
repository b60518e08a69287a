package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFromDigitsDivides(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	integers := []int64{0, MaxDigits - 1, 1 - MaxDigits}
	for range 600 {
		integers = append(integers, (r.Int64N(2*MaxDigits-1)-MaxDigits+1)>>r.IntN(51))
	}
	for exponent := range MaxExponent + 1 {
		values := make([]float64, len(integers))
		for i, integer := range integers {
			values[i] = math.Float64frombits(DigitsBias + uint64(integer))
		}
		FromDigits(values, exponent)
		for i, integer := range integers {
			if want := float64(integer) / math.Pow10(exponent); math.Float64bits(values[i]) != math.Float64bits(want) {
				t.Fatalf("%d over 1e%d is %v, want %v", integer, exponent, values[i], want)
			}
		}
	}
}
