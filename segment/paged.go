package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
)

// This file reads codes whose dictionary is not in memory. The strings of the rows that are needed come
// from its pages, and leave the segment as flat vectors.

// A PagedGroup is a RowGroup whose dictionaries can be read by page.
type PagedGroup interface {
	// Pages returns the dictionary of a column if it should be read by page, or nil to have Dictionary called.
	Pages(column int, demand Demand) (*dict.Dict, error)
}

// A Demand says what a reader needs of a dictionary for one segment.
type Demand struct {
	// Rows is the most rows whose strings it will read.
	Rows int
	// Lookups says that it will find the codes of some strings, for which a whole dictionary builds an index.
	Lookups bool
}

// loadDictionary sets in.dictionary or in.pages, and returns the number of entries.
func (in *input) loadDictionary(g RowGroup, demand Demand) (entries int, err error) {
	if paged, ok := g.(PagedGroup); ok {
		if in.pages, err = paged.Pages(in.index, demand); err != nil {
			return 0, err
		}
	}
	if in.pages != nil {
		return in.pages.Stored(), nil
	}
	if in.dictionary, err = g.Dictionary(in.index); err != nil {
		return 0, err
	}
	return in.dictionary.Entries().Len, nil
}

// A pageReader is the scratch memory for reading strings by page.
type pageReader struct {
	codes    column.Vector
	requests []dict.Request
}

// fetch is in.read for an input that may have pages.
func (r *pageReader) fetch(dst *column.Vector, in *input, rows *selection) error {
	if in.pages == nil {
		in.read(dst, rows)
		return nil
	}
	in.read(&r.codes, rows)
	r.requests = r.requests[:0]
	for row := range rows.count {
		r.requests = append(r.requests, dict.NewRequest(uint32(r.codes.Int(row)), row))
	}
	dst.Reset(in.root.typ, rows.count)
	if r.codes.Nulls != nil {
		copy(dst.OwnNulls(), r.codes.Nulls)
	}
	return in.pages.Gather(dst, r.requests)
}

// gather replaces an input's codes by the strings of the live rows. Taking the whole row group at once reads no page twice.
func (s *Scanner) gather(in *input) error {
	if s.paging == nil {
		s.paging = &paging{strings: map[*input]*column.Vector{}}
	}
	p := s.paging
	if p.strings[in] == nil {
		p.strings[in] = column.NewVectorIn(s.arena)
	}
	p.all.reset(blockLen)
	p.all.addRange(0, in.rows)
	in.read(&p.codes, &p.all)
	p.requests = p.requests[:0]
	for row := range s.live.Rows() {
		p.requests = append(p.requests, dict.NewRequest(uint32(p.codes.Int(row)), row))
	}
	strings, root, pages := p.strings[in], *in.root, in.pages
	strings.Reset(root.typ, in.rows)
	clear(column.Values[column.Span](strings))
	root.values = gathered{strings}
	in.root, in.pages = &root, nil
	return pages.Gather(strings, p.requests)
}

// paging is what a Scanner needs once it has met a dictionary that is read by page.
type paging struct {
	pageReader
	all     selection
	strings map[*input]*column.Vector
}

// gathered has a string for each row of a row group. Those of dead rows are empty.
type gathered struct{ strings *column.Vector }

func (x gathered) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	from, to := column.Values[column.Span](x.strings), column.Values[column.Span](v)[:0]
	for start, end := range rows.ranges {
		for _, span := range from[start:end] {
			to = append(to, column.NewSpan(len(v.Heap), span.Len()))
			copy(v.GrowHeap(span.Len()), span.In(x.strings.Heap))
		}
	}
}

// searchPages narrows the live rows by a filter that lists its strings, so that only those that have one are gathered.
func (s *Scanner) searchPages(f *filter, rows int) error {
	d := &f.domain
	if d.Domain == nil || f.Cutoff != nil || d.Null || d.Min.IsNull() || d.Min.Type.Class() != column.ClassBytes || !d.listTexts() {
		return nil
	}
	in := f.inputs[0]
	if err := in.load(s.group, Demand{Rows: rows, Lookups: true}); err != nil || in.pages == nil {
		return err
	}
	x := in.numbers()
	if uint64(rows)*dict.PageEntries < x.Spread {
		return nil // the pages of so few rows are fewer than those to search
	}
	if f.searched != in.pages {
		f.searched, f.search = in.pages, in.pages.NewSearch(d.texts)
	}
	found, err := f.search.Codes(int(x.Base), int(x.Max())+1)
	if err != nil {
		return err
	}
	var ranges []intRange
	for _, code := range found {
		ranges = appendMember(ranges, code)
	}
	d.keepRanges(s.live, x, ranges, true)
	return nil
}
