package keys

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

const (
	// A bitmap is worth clearing if it has at most so many bits per row that builds or probes it.
	bitsPerBuildRow = 256
	bitsPerProbeRow = 8
	maxSetBits      = 1 << 30
	// A set takes at most this share of the memory that is left.
	spareShare      = 4
	bloomBitsPerRow = 16
)

// A Set tests for the values of one number: exactly with a bitmap where their range allows, and
// roughly with a Bloom filter elsewhere. NULL is never a member. It is safe for concurrent use.
type Set struct {
	Min, Max int64

	memory *resource.Account
	words  []uint64
	exact  bool
	count  int // of members, if exact
	// descents is not zero if an exact set was given a number below the one before, which was at last.
	descents, last uint64
}

// NewSet returns an empty set for that many numbers from lo to hi. About `probes` rows will be tested.
func NewSet(memory *resource.Account, lo, hi int64, rows int, probes int64) *Set {
	s := &Set{memory: memory, Min: lo, Max: hi}
	affordable := min(8*memory.Spare()/spareShare, maxSetBits)
	s.exact = uint64(hi-lo) < uint64(min(bitsPerBuildRow*int64(rows)+bitsPerProbeRow*min(probes, maxSetBits), affordable))
	if s.exact {
		s.words = resource.AllocZeroed[uint64](memory, bitmap.Words(int(hi-lo+1)))
	} else {
		s.words = resource.AllocZeroed[uint64](memory, powerOfTwoFrom(min(rows*bloomBitsPerRow, int(affordable/2))/64))
	}
	return s
}

// Add adds the valid rows of a vector that is not Constant. A nil valid means all. It must precede all use.
// If the work is cancelled, it leaves some out.
func (s *Set) Add(v *column.Vector, valid bitmap.Mask) {
	eachOffsets(s.memory, v, valid, s.Min, func(offsets []uint64) {
		if !s.exact {
			s.bloom().Add(offsets)
			return
		}
		words, count, descents, last := s.words, uint64(0), s.descents, s.last
		for _, offset := range offsets {
			word := &words[offset>>6]
			count += ^*word >> (offset & 63) & 1
			*word |= 1 << (offset & 63)
			descents, last = descents|(offset-last)>>63, offset
		}
		s.count, s.descents, s.last = s.count+int(count), descents, last
	})
}

// eachOffsets visits the valid rows of a vector of any length, as distances from base, until the work is cancelled.
func eachOffsets(memory *resource.Account, v *column.Vector, valid bitmap.Mask, base int64, visit func(offsets []uint64)) {
	var part column.Vector
	buffer := make([]uint64, min(v.Len, column.BatchRows))
	for start := 0; start < v.Len && !memory.Cancelled(); start += column.BatchRows {
		part.Slice(v, start, min(start+column.BatchRows, v.Len))
		offsets := buffer[:part.Len]
		column.ConvertOffsets(offsets, &part, uint64(v.Base-base))
		if valid != nil {
			offsets = offsets[:simd.Compact(offsets, offsets, maskOf(valid, start, part.Len))]
		}
		visit(offsets)
	}
}

// maskOf returns the part of a mask for the batch that begins at start.
func maskOf(mask bitmap.Mask, start, rows int) bitmap.Mask {
	return mask[start/64:][:bitmap.Words(rows)]
}

func (s *Set) bloom() simd.Bloom { return resource.Cast[uint32](s.words) }

// Free gives back the set's memory.
func (s *Set) Free() {
	resource.Free(s.memory, s.words)
	s.words = nil
}

// Exact reports whether only members pass.
func (s *Set) Exact() bool { return s.exact }

// Full reports whether every number from Min to Max is a member.
func (s *Set) Full() bool { return s.exact && int64(s.count) == s.Max-s.Min+1 }

// Keep clears in live the rows of v that are certainly not members.
func (s *Set) Keep(v *column.Vector, live bitmap.Mask, scratch *column.Vector) {
	if v.Form == column.Constant {
		v = v.Narrowed(scratch)
	}
	live.AndNot(v.Nulls)
	if s.exact {
		v.KeepInSet(live, s.Min, s.words)
		return
	}
	offsets := resource.Alloc[uint64](nil, v.Len)
	column.ConvertOffsets(offsets, v, uint64(v.Base-s.Min))
	s.bloom().Keep(live, offsets)
	resource.Free(nil, offsets)
}

// Members returns the members, ascending, if the set is exact and has at most that many.
func (s *Set) Members(most int) (members []int64) {
	if s.exact && s.count <= most {
		for offset := range bitmap.Mask(s.words).Rows() {
			members = append(members, s.Min+int64(offset))
		}
	}
	return members
}
