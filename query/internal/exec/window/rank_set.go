package window

import (
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
)

// A rankSet is a set with rank and select in O(log n): a bitmap, with a Fenwick tree over the counts of its words.
type rankSet struct {
	words []uint64
	sums  []int32 // counting from one
	size  int
}

func (s *rankSet) toggle(rank uint32, by int32) {
	s.words[rank/64] ^= 1 << (rank % 64)
	s.size += int(by)
	for i := int(rank/64) + 1; i < len(s.sums); i += i & -i {
		s.sums[i] += by
	}
}

// before counts the members below a rank.
func (s *rankSet) before(rank uint32) int {
	count := bits.OnesCount64(s.words[rank/64] & (1<<(rank%64) - 1))
	for i := rank / 64; i > 0; i &= i - 1 {
		count += int(s.sums[i])
	}
	return count
}

// nth returns the member that has n before it.
func (s *rankSet) nth(n int) int {
	word := 0
	for step := 1 << bits.Len(uint(len(s.words))) >> 1; step > 0; step /= 2 {
		if next := word + step; next < len(s.sums) && int(s.sums[next]) <= n {
			word, n = next, n-int(s.sums[next])
		}
	}
	left := s.words[word]
	for range n {
		left &= left - 1
	}
	return word*64 + bits.TrailingZeros64(left)
}

func newRankSet(arena *resource.Arena, ranks int) rankSet {
	return rankSet{words: resource.TakeZeroed[uint64](arena, bitmap.Words(ranks)), sums: resource.TakeZeroed[int32](arena, bitmap.Words(ranks)+1)}
}
