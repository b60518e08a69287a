package segment

import (
	"cmp"
	"slices"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
)

// A filter is a column.Filter with what one scanner has made for it and learnt about it.
type filter struct {
	column.Filter
	inputs  []*input
	overlap column.Overlap // with the current row group
	domain  domainTest
	matcher column.Matcher
	args    column.Batch
	text    textReader

	searched *dict.Dict
	search   *dict.Search // of its pages, for the domain's strings

	// The time spent and the rows removed. Both fade, so that the order follows the data.
	nanos, removed float64
}

func newFilter(f column.Filter, inputs []*input) *filter {
	made := &filter{Filter: f, inputs: inputs, text: textReader{need: f.TextNeed}, domain: domainTest{Domain: f.Domain}, nanos: 10, removed: 1}
	if f.Domain != nil && f.Exact {
		made.nanos = 0.1 // until it is measured, what may run on packed values goes first
	}
	return made
}

// rank is the time that the filter takes to remove a row. The lowest goes first.
func (f *filter) rank() float64 { return f.nanos / f.removed }

// apply clears the rows that fail a filter, and returns how many of those before it are left.
func (s *Scanner) apply(f *filter, before int) (int, error) {
	if err := s.searchPages(f, before); err != nil {
		return 0, err
	}
	if err := s.load(f.inputs, before); err != nil {
		return 0, err
	}
	began := time.Now()
	if f.Cutoff != nil {
		if wanted := f.Cutoff.Domain.Load(); wanted != nil && wanted != f.domain.Domain {
			f.domain = domainTest{Domain: wanted}
		}
	}
	if err := s.test(f, candidates{f.inputs, s.live, s.group.Rows()}); err != nil {
		return 0, err
	}
	if err := cmp.Or(firstFault(f.inputs), s.paging.err); err != nil {
		return 0, err
	}
	const fade = 0.75
	after := s.live.Count()
	f.nanos = fade*f.nanos + float64(time.Since(began))
	f.removed = fade*f.removed + float64(before-after) + 1
	return after, nil
}

// candidates are what a filter is applied to: the rows of the row group, or the entries of a local dictionary.
type candidates struct {
	inputs []*input
	live   bitmap.Mask
	rows   int
}

// test clears the candidates that fail, on their encoded values as far as it can.
func (s *Scanner) test(f *filter, c candidates) error {
	if f.domain.Domain != nil && c.inputs[0].root != nil && f.domain.keep(c.live, c.inputs[0], f.Exact) {
		return nil
	}
	return s.matchPart(f, c)
}

// matchPart searches encoded strings for the filter's Part, and leaves to match the rows which that does not settle.
func (s *Scanner) matchPart(f *filter, c candidates) error {
	if f.Part == nil || c.inputs[0].root == nil {
		return s.match(f, c)
	}
	root := c.inputs[0].root
	x, ok := root.values.(*texts)
	if !ok {
		return s.match(f, c)
	}
	c.live.AndNot(root.nulls)
	lacking := bitmap.Mask(resource.Alloc[uint64](nil, len(c.live)))
	defer resource.Free(nil, lacking)
	copy(lacking, c.live)
	settled := x.keepPart(c.live, f.Part) && f.Part.Decides
	lacking.AndNot(c.live)
	var err error
	if !settled {
		err = s.match(f, c)
	} else if f.Part.Negated {
		clear(c.live)
	}
	if f.Part.Negated {
		c.live.Or(lacking)
	}
	return err
}

// match decodes the filter's columns for its matcher.
func (s *Scanner) match(f *filter, c candidates) error {
	if f.matcher == nil {
		matcher, err := f.NewMatcher()
		if err != nil {
			return err
		}
		f.matcher, f.args.Columns = matcher, s.vectors(len(c.inputs))
	}
	if len(c.inputs) == 1 && c.inputs[0].root != nil {
		root := c.inputs[0].root
		if x, ok := root.values.(*localDictionary); ok && x.count <= c.live.Count() {
			return s.matchEntries(f, root, x)
		}
	}
	denseFrom := denseForTest
	if slices.ContainsFunc(c.inputs, (*input).slowToDecode) {
		denseFrom = denseForOutput
	}
	b := &s.batches
	b.start(c.live, c.rows, denseFrom)
	for b.limitBytes(c.inputs, s.mostBytes); b.next(); b.applyVerdicts() {
		f.args.Len = b.count
		for i, in := range c.inputs {
			f.text.read(f.args.Columns[i], in, &b.selection)
		}
		if err := f.matcher.Match(&f.args, b.verdicts()); err != nil {
			return err
		}
	}
	return nil
}
