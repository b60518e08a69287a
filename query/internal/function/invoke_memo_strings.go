package function

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
)

// fewStrings is how many distinct result strings a memo deduplicates. Up to there a code fits in a byte.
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
		s.index[at] = uint16(s.entries.Len + 1)
		if s.entries.Len == fewStrings {
			s.index = nil
		}
	}
	code := s.entries.Len
	s.entries.Resize(code + 1)
	column.Values[column.Span](s.entries)[code] = column.NewSpan(len(s.entries.Heap), len(text))
	copy(s.entries.GrowHeap(len(text)), text)
	return code
}
