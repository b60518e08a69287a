package simd

// Dot returns the sum of the products of a and b, which is at least as long. Fewer than 16 are added in turn. Of more, as in
// SumFloat, element i goes to the partial sum i%16. So every processor gives the same bits.
func Dot(a, b []float64) (sum float64) {
	if b = prefix(b, len(a)); len(a) < floatSums {
		for i, x := range a {
			sum += float64(x * b[i])
		}
		return sum
	}
	var sums [floatSums]float64
	for i := dotVector(&sums, a, b); i < len(a); i++ {
		sums[uint(i)%floatSums] += float64(a[i] * b[i]) // the conversion keeps the two steps from being fused
	}
	return addPartialSums(&sums)
}

// SquaredDistance is Dot for the squares of the differences.
func SquaredDistance(a, b []float64) (sum float64) {
	if b = prefix(b, len(a)); len(a) < floatSums {
		for i, x := range a {
			sum += float64((x - b[i]) * (x - b[i]))
		}
		return sum
	}
	var sums [floatSums]float64
	for i := squaredDistanceVector(&sums, a, b); i < len(a); i++ {
		d := a[i] - b[i]
		sums[uint(i)%floatSums] += float64(d * d)
	}
	return addPartialSums(&sums)
}
