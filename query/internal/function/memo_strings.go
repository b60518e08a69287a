package function

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// fewStrings is how many different strings a memo stores once each, with a byte for a code.
const fewStrings = 256

// memoStrings are the results of a memo. Many arguments often give a few strings, such as the hosts of some links.
type memoStrings struct {
	entries *column.Vector
	// index is a hash table of codes plus one. It is dropped when the strings are no longer few.
	index *[4 * fewStrings]uint16
}

func newMemoStrings(t column.Type) *memoStrings {
	return &memoStrings{column.NewVector(t, 0), new([4 * fewStrings]uint16)}
}

func (s *memoStrings) code(text []byte) int {
	if s.index != nil {
		entries := texts{column.Values[column.Span](s.entries), s.entries.Heap}
		at := xxh3.Hash(text) % uint64(len(s.index))
		for ; s.index[at] != 0; at = (at + 1) % uint64(len(s.index)) {
			if code := s.index[at] - 1; bytes.Equal(entries.at(code), text) {
				return int(code)
			}
		}
		if s.index[at] = uint16(s.entries.Len + 1); s.entries.Len == fewStrings {
			s.index = nil
		}
	}
	code := s.entries.Len
	s.entries.Resize(code + 1)
	column.Values[column.Span](s.entries)[code] = column.NewSpan(len(s.entries.Heap), len(text))
	copy(s.entries.GrowHeap(len(text)), text)
	return code
}

// cachedHeapBytes is the size beyond which the strings of a dictionary are unlikely to be in the processor's caches.
const cachedHeapBytes = 2 << 20

// prefetch starts to load some rows of a flat vector of dictionary entries.
func prefetch(v *column.Vector, rows []uint16) {
	if len(v.Heap) < cachedHeapBytes {
		return
	}
	var ends [128]uint32
	spans := column.Values[column.Span](v)
	for len(rows) > 0 {
		part := rows[:min(len(rows), len(ends)/2)]
		for i, row := range part {
			ends[2*i], ends[2*i+1] = uint32(spans[row].Start()), uint32(spans[row].End())
		}
		simd.Prefetch(v.Heap, ends[:2*len(part)])
		rows = rows[len(part):]
	}
}
