package column

import (
	"github.com/cairn/cairn/bitmap"
)

// A Sieve applies the filters of a request to decoded batches, for one goroutine.
type Sieve struct {
	// Columns are those that Apply needs, in order: each once, whether wanted or only tested.
	Columns []int
	// Wanted has the position in Columns of each that the request asks for.
	Wanted []int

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
	s.Wanted = locate(request.Columns)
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
	if _, err := s.Test(b, func([]int) error { return nil }); err != nil {
		return nil, err
	}
	return s.Result(b), nil
}

// Test is the first half of Apply, for a source that decodes on demand. It asks for the columns of each filter in turn, by
// their positions in b, and stops once no row is left. It reports whether some row has passed.
func (s *Sieve) Test(b *Batch, decode func(positions []int) error) (passed bool, _ error) {
	if len(s.tests) == 0 {
		return true, nil
	}
	s.keep = b.LiveCopy(s.keep)
	for _, test := range s.tests {
		if err := decode(test.inputs); err != nil {
			return false, err
		}
		s.args.Project(b, test.inputs)
		if err := test.matcher.Match(&s.args, s.keep); err != nil || !s.keep.Any() {
			return false, err
		}
	}
	return true, nil
}

// Result follows Test, once b has the columns at the positions s.Wanted.
func (s *Sieve) Result(b *Batch) *Batch {
	s.out.Project(b, s.Wanted)
	if len(s.tests) > 0 {
		s.out.Live = s.keep
	}
	return &s.out
}
