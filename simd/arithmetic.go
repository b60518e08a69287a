package simd

import "math"

// The functions in this file work on as many values as their first source has.
// Integers wrap, and dst may be one of the sources.

// Convert sets dst[i] = D(src[i]) + add, widening or truncating.
func Convert[D, S Lane](dst []D, src []S, add D) {
	dst = prefix(dst, len(src))
	if laneBytes[D]() > laneBytes[S]() && address(dst) == address(src) {
		for i := len(src) - 1; i >= 0; i-- { // going forwards would overwrite unread values
			dst[i] = D(src[i]) + add
		}
		return
	}
	for i := convertVector(dst, src, add); i < len(src); i++ {
		dst[i] = D(src[i]) + add
	}
}

// Add sets dst[i] = a[i] + b[i] + add.
func Add[T Lane](dst, a, b []T, add T) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := addVector(dst, a, b, add); i < len(a); i++ {
		dst[i] = a[i] + b[i] + add
	}
}

// Sub sets dst[i] = a[i] - b[i] + add.
func Sub[T Lane](dst, a, b []T, add T) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := subVector(dst, a, b, add); i < len(a); i++ {
		dst[i] = a[i] - b[i] + add
	}
}

// Mul sets dst[i] = a[i]*b[i] + add.
func Mul[T Lane](dst, a, b []T, add T) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := mulVector(dst, a, b, add); i < len(a); i++ {
		dst[i] = a[i]*b[i] + add
	}
}

// Scale sets dst[i] = a[i]*factor + add.
func Scale[T Lane](dst, a []T, factor, add T) {
	dst = prefix(dst, len(a))
	for i := scaleVector(dst, a, factor, add); i < len(a); i++ {
		dst[i] = a[i]*factor + add
	}
}

// MulAdd sets dst[i] = a[i]*factor + b[i], which packs two keys into one.
func MulAdd[T Lane](dst, a []T, factor T, b []T) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := mulAddVector(dst, a, b, factor); i < len(a); i++ {
		dst[i] = a[i]*factor + b[i]
	}
}

// FloatAdd sets dst[i] = a[i] + b[i].
func FloatAdd(dst, a, b []float64) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := floatVector('+', dst, a, b); i < len(a); i++ {
		dst[i] = a[i] + b[i]
	}
}

// FloatSub sets dst[i] = a[i] - b[i].
func FloatSub(dst, a, b []float64) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := floatVector('-', dst, a, b); i < len(a); i++ {
		dst[i] = a[i] - b[i]
	}
}

// FloatMul sets dst[i] = a[i] * b[i].
func FloatMul(dst, a, b []float64) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := floatVector('*', dst, a, b); i < len(a); i++ {
		dst[i] = a[i] * b[i]
	}
}

// FloatDiv sets dst[i] = a[i] / b[i].
func FloatDiv(dst, a, b []float64) {
	dst, b = prefix(dst, len(a)), prefix(b, len(a))
	for i := floatVector('/', dst, a, b); i < len(a); i++ {
		dst[i] = a[i] / b[i]
	}
}

// FloatKey maps floats to integers in SQL's order: the two zeros are equal, and all NaNs are
// equal and greatest.
func FloatKey(f float64) int64 {
	if f != f {
		return math.MaxInt64
	}
	key := int64(math.Float64bits(f + 0)) // adding zero drops the sign of -0.0
	return key ^ int64(uint64(key>>63)>>1)
}

// FloatKeys sets dst[i] = FloatKey(src[i]).
func FloatKeys(dst []int64, src []float64) {
	dst = prefix(dst, len(src))
	for i := floatKeysVector(dst, src); i < len(src); i++ {
		dst[i] = FloatKey(src[i])
	}
}

// FloatFromKey undoes FloatKey.
func FloatFromKey(key int64) float64 {
	if key == math.MaxInt64 {
		return math.NaN()
	}
	return math.Float64frombits(uint64(key ^ int64(uint64(key>>63)>>1)))
}
