package column

import (
	"github.com/cairn/cairn/bitmap"
)

// A Sieve applies the filters of a request to decoded batches, for one goroutine.
type Sieve struct {
	// Columns are those that Apply needs, in order: each once, whether wanted or only tested.
	Columns []int

	wanted    []int
	tests     []sieveTest
	args, out Batch
	keep      bitmap.Mask
}

type sieveTest struct {
	matcher Matcher
	inputs  []int
}

// NewSieve returns the sieve for a request.
func NewSieve(request ScanRequest) (*Sieve, error) {
	s := new(Sieve)
	positions := make(map[int]int, len(request.Columns))
	locate := func(columns []int) []int {
		located := make([]int, len(columns))
		for i, c := range columns {
			if _, ok := positions[c]; !ok {
				positions[c] = len(s.Columns)
				s.Columns = append(s.Columns, c)
			}
			located[i] = positions[c]
		}
		return located
	}
	s.wanted = locate(request.Columns)
	for _, filter := range request.Filters {
		matcher, err := filter.NewMatcher()
		if err != nil {
			return nil, err
		}
		s.tests = append(s.tests, sieveTest{matcher, locate(filter.Columns)})
	}
	return s, nil
}

// Apply takes a batch of s.Columns and returns a view with the requested columns, in which only
// the rows that pass are live. Perhaps none is.
func (s *Sieve) Apply(b *Batch) (*Batch, error) {
	s.out.Project(b, s.wanted)
	if len(s.tests) == 0 {
		return &s.out, nil
	}
	s.keep = b.LiveCopy(s.keep)
	for _, test := range s.tests {
		s.args.Project(b, test.inputs)
		if err := test.matcher.Match(&s.args, s.keep); err != nil {
			return nil, err
		}
	}
	s.out.Live = s.keep
	return &s.out, nil
}
