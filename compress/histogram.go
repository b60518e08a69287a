package compress

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/simd"
)

// A histogram has the distinct values of a slice, in the order in which they first occur, and how often each does.
type histogram[T simd.Lane] struct {
	values []T
	counts []uint32
}

// newHistogram counts values. If codes is not nil, it gets the index of each value in the result.
func newHistogram[T simd.Lane](values, codes []T) *histogram[T] {
	most := len(values)
	if laneBits[T]() <= 16 {
		most = min(most, 1<<laneBits[T]())
	}
	slotBits := bits.Len(uint(most)) + 1
	slots := borrow[uint32](1 << slotBits) // an index plus one
	defer release(slots)
	clear(slots)
	found, counts := borrow[T](most)[:0], borrow[uint32](most)[:0]
	for i, v := range values {
		hash := uint64(v) * 0x9E3779B97F4A7C15
		slot := (hash ^ hash>>32) * 0x9E3779B97F4A7C15 >> (64 - slotBits)
		for slots[slot] != 0 && found[slots[slot]-1] != v {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		if slots[slot] == 0 {
			found, counts = append(found, v), append(counts, 0)
			slots[slot] = uint32(len(found))
		}
		counts[slots[slot]-1]++
		if codes != nil {
			codes[i] = T(slots[slot] - 1)
		}
	}
	return &histogram[T]{found, counts}
}

func (c *histogram[T]) free() {
	release(c.values)
	release(c.counts)
}

// commonest returns the value that occurs most, and how often it does.
func (c *histogram[T]) commonest() (T, int) {
	count := slices.Max(c.counts)
	return c.values[slices.Index(c.counts, count)], int(count)
}

// extrapolate estimates the distinct values among rows, given that the histogram counted only seen of them. It uses Chao's
// estimator, which infers the unseen values from those seen once and twice.
func (c *histogram[T]) extrapolate(seen, rows int) int {
	once, twice := 0, 0
	for _, count := range c.counts {
		once, twice = once+bit(count == 1), twice+bit(count == 2)
	}
	return len(c.values) + min(once*(once-1)/(2*(twice+1)), once*(rows-seen)/seen)
}

// EstimateDistinct guesses the different values among rows from the keys of some of them.
func EstimateDistinct(keys []uint64, rows int) int {
	if len(keys) == 0 {
		return 0
	}
	c := newHistogram(keys, nil)
	defer c.free()
	return c.extrapolate(len(keys), rows)
}
