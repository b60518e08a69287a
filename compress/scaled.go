package compress

import (
	"encoding/binary"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// scaled divides out what the values have in common, as whole amounts in a DECIMAL or whole
// seconds in a TIMESTAMP do.
//
//	least value, divisor, stream of quotients
type scaled[T simd.Lane] struct{}

func gcd[T simd.Lane](a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// commonDivisor returns the greatest divisor of the values less lo; one if they are all lo.
func commonDivisor[T simd.Lane](values []T, lo T) T {
	var divisor T
	for _, v := range values {
		if divisor = gcd(v-lo, divisor); divisor == 1 {
			break
		}
	}
	return max(divisor, 1)
}

func divide[T simd.Lane](values []T) (quotients []T, lo, divisor T) {
	lo, _ = simd.MinMax(values)
	quotients, divisor = borrow[T](len(values)), commonDivisor(values[:min(len(values), 64)], lo)
	if divisor == 1 { // perhaps only because the first values are all the least
		divisor = commonDivisor(values, lo)
	}
	for i := 0; i < len(values); i++ {
		v := values[i] - lo
		if quotients[i] = v / divisor; quotients[i]*divisor != v {
			divisor, i = gcd(v, divisor), -1
		}
	}
	return quotients, lo, divisor
}

func (scaled[T]) Estimate(s *sample[T]) float64 {
	lo, _ := simd.MinMax(s.values)
	if commonDivisor(s.values, lo) == 1 {
		return never
	}
	quotients, _, _ := divide(s.values)
	defer release(quotients)
	return derivedBits(s, quotients)
}

func (scaled[T]) Encode(dst []byte, values []T, p plan) []byte {
	quotients, lo, divisor := divide(values)
	defer release(quotients)
	return appendStream(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(lo)), uint64(divisor)), quotients, p)
}

func (scaled[T]) Parse(c *Cursor, rows int) decoder[T] {
	m := &multiples[T]{least: T(c.Uint()), divisor: T(c.Uint()), quotients: parseStream[T](c, rows)}
	c.Require(m.divisor != 0, "a divisor is zero")
	return m
}

type multiples[T simd.Lane] struct {
	least, divisor T
	quotients      *stream[T]
}

func (m *multiples[T]) Decode(dst []T, block int) {
	m.quotients.Decode(dst, block)
	simd.Scale(dst, dst, m.divisor, m.least)
}

func (m *multiples[T]) Gather(dst []T, block int, positions []uint16) {
	m.quotients.Gather(dst, block, positions)
	for i, quotient := range dst[:len(positions)] {
		dst[i] = quotient*m.divisor + m.least
	}
}

func (m *multiples[T]) Keep(mask []uint64, block int, lo, hi T) {
	var first T
	if lo > m.least {
		first = (lo-m.least-1)/m.divisor + 1
	}
	if last := (hi - m.least) / m.divisor; hi >= m.least && first <= last {
		m.quotients.Keep(mask, block, first, last)
	} else {
		clear(mask)
	}
}

func (m *multiples[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	m.quotients.CountValues(live, func(quotient T, rows int) { add(quotient*m.divisor+m.least, rows) })
}
