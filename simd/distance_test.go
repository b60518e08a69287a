package simd

import "testing"

func TestDotAndSquaredDistance(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			a, b, products, squares := t.floats(n), t.floats(n), make([]float64, n), make([]float64, n)
			for i := range a {
				a[i], b[i] = t.NormFloat64(), t.NormFloat64()
				products[i], squares[i] = a[i]*b[i], (a[i]-b[i])*(a[i]-b[i])
			}
			same(t, "Dot and SquaredDistance", floatBits(Dot(a, b), SquaredDistance(a, b)), floatBits(sumAsDot(products), sumAsDot(squares)))
		})
	})
}

func sumAsDot(values []float64) (sum float64) {
	if len(values) >= floatSums {
		return SumFloat(values, nil)
	}
	for _, v := range values {
		sum += v
	}
	return sum
}
