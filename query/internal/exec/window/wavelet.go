package window

import (
	"math/bits"

	"github.com/cairn/cairn/internal/resource"
)

// A waveletMatrix holds a list of numbers. For any few ranges of the list, it counts the numbers below a bound and finds
// the k-th least, in a step for each bit. Each level has one bit of every number, from the highest, and the next level
// has the numbers with a zero there before those with a one, so that a range becomes two ranges.
type waveletMatrix []waveletLevel

type waveletLevel struct {
	bits []uint64
	// onesBefore counts the bits that are set before each word.
	onesBefore []uint32
	zeros      int
}

// newWaveletMatrix takes numbers that are less than their count, and leaves them in another order.
func newWaveletMatrix(arena *resource.Arena, numbers []uint32) waveletMatrix {
	m, ones := make(waveletMatrix, bits.Len(uint(len(numbers)))), resource.Take[uint32](arena, len(numbers))
	for depth := range m {
		words, shift := len(numbers)/64+1, len(m)-1-depth
		level := waveletLevel{bits: resource.TakeZeroed[uint64](arena, words), onesBefore: resource.TakeZeroed[uint32](arena, words)}
		ones = ones[:0]
		for i, n := range numbers {
			if n>>shift&1 == 0 {
				numbers[level.zeros] = n
				level.zeros++
			} else {
				level.bits[i/64] |= 1 << (i % 64)
				ones = append(ones, n)
			}
		}
		copy(numbers[level.zeros:], ones)
		for w := 1; w < words; w++ {
			level.onesBefore[w] = level.onesBefore[w-1] + uint32(bits.OnesCount64(level.bits[w-1]))
		}
		m[depth] = level
	}
	return m
}

func (l *waveletLevel) ones(end int) int {
	return int(l.onesBefore[end/64]) + bits.OnesCount64(l.bits[end/64]&(1<<(end%64)-1))
}

// split returns where the next level has the numbers of some ranges whose bit is zero, and where those whose bit is one.
func (l *waveletLevel) split(ranges [3]frame) (zeros, ones [3]frame) {
	for i, f := range ranges {
		if f.start < f.end {
			before, through := l.ones(f.start), l.ones(f.end)
			zeros[i], ones[i] = frame{f.start - before, f.end - through}, frame{l.zeros + before, l.zeros + through}
		}
	}
	return zeros, ones
}

func sizeOf(ranges [3]frame) (size int) {
	for _, f := range ranges {
		size += f.end - f.start
	}
	return size
}

// countBelow takes a bound that is at most the count of all numbers.
func (m waveletMatrix) countBelow(ranges [3]frame, bound int) (count int) {
	for depth := range m {
		zeros, ones := m[depth].split(ranges)
		ranges = zeros
		if bound>>(len(m)-1-depth)&1 == 1 {
			count, ranges = count+sizeOf(zeros), ones
		}
	}
	return count
}

// least returns the number that has k others below it, of which the ranges must have that many.
func (m waveletMatrix) least(ranges [3]frame, k int) (number int) {
	for depth := range m {
		zeros, ones := m[depth].split(ranges)
		number, ranges = number<<1, zeros
		if k >= sizeOf(zeros) {
			number, ranges, k = number|1, ones, k-sizeOf(zeros)
		}
	}
	return number
}
