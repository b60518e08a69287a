package dict

import (
	"bytes"
	"slices"
)

// A Search finds the codes of a few strings among the stored entries, without an index. It reads only
// the range of codes that it has been asked about, and each page of that once.
type Search struct {
	dict     *Dict
	values   [][]byte
	from, to int // the codes that have been searched
	found    []int64
}

// NewSearch returns a search for values, which ascend and differ.
func (d *Dict) NewSearch(values [][]byte) *Search { return &Search{dict: d, values: values} }

// Codes returns, ascending, the codes of the values that lie from one code up to another, and perhaps of others.
func (s *Search) Codes(from, to int) ([]int64, error) {
	if s.from == s.to {
		s.from, s.to = from, from
	}
	for _, rest := range [...][2]int{{from, s.from}, {s.to, to}} {
		if len(s.found) == len(s.values) {
			break
		}
		if err := s.dict.eachPage(rest[0], rest[1], s.searchPage); err != nil {
			return nil, err
		}
	}
	s.from, s.to = min(s.from, from), max(s.to, to)
	slices.Sort(s.found)
	return s.found, nil
}

func (s *Search) searchPage(p *page, first, end int) error {
	for code := first; code < end; code++ {
		if _, ok := slices.BinarySearchFunc(s.values, p.entry(code), bytes.Compare); ok {
			s.found = append(s.found, int64(code))
		}
	}
	return nil
}
