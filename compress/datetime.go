package compress

import (
	"cmp"
	"encoding/binary"

	"github.com/cairn/cairn/simd"
)

// datetime stores the day, the second of the day and the fraction of timestamps apart, since each
// has a pattern of its own. A part may overflow the lane: the sum wraps back to the right value.
//
//	units per second, time of day of the base, streams of days, seconds and fractions
type datetime[T simd.Lane] struct{}

const secondsPerDay = 24 * 60 * 60

type timeParts[T simd.Lane] struct {
	second, shift uint64
	parts         [3][]T
}

func splitTimes[T simd.Lane](values []T, p plan) timeParts[T] {
	second := cmp.Or(p.UnitsPerSecond, 1e6)
	day := second * secondsPerDay
	t := timeParts[T]{second: uint64(second), shift: uint64((p.base%day + day) % day)}
	days, seconds, fractions := borrow[T](len(values)), borrow[T](len(values)), borrow[T](len(values))
	for i, v := range values {
		time := uint64(v) + t.shift
		whole := time / t.second
		days[i], seconds[i], fractions[i] = T(whole/secondsPerDay), T(whole%secondsPerDay), T(time%t.second)
	}
	t.parts = [...][]T{days, seconds, fractions}
	return t
}

func (datetime[T]) Estimate(s *sample[T]) float64 {
	if s.UnitsPerSecond == 0 || s.depth > 0 {
		return never
	}
	var bits float64
	for _, part := range splitTimes(s.values, s.plan).parts {
		bits += derivedBits(s, part)
		release(part)
	}
	return bits
}

func (datetime[T]) Encode(dst []byte, values []T, p plan) []byte {
	t := splitTimes(values, p)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, t.second), t.shift)
	for _, part := range t.parts {
		dst = appendStream(dst, part, p)
		release(part)
	}
	return dst
}

func (datetime[T]) Parse(c *Cursor, rows int) decoder[T] {
	return &times[T]{
		second: T(c.Uint()), shift: T(c.Uint()),
		days: parseStream[T](c, rows), seconds: parseStream[T](c, rows), fractions: parseStream[T](c, rows),
	}
}

type times[T simd.Lane] struct {
	second, shift            T
	days, seconds, fractions *stream[T]
}

func (t *times[T]) Decode(dst []T, block int) {
	t.days.Decode(dst, block)
	part, perDay := t.seconds.decoded(block), uint64(secondsPerDay)
	simd.MulAdd(dst, dst, T(perDay), part)
	simd.Scale(dst, dst, t.second, -t.shift)
	t.fractions.Decode(part, block)
	simd.Add(dst, dst, part, 0)
	release(part)
}
