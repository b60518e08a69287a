package segment

import (
	"cmp"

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

// A pageReader is a Fetcher's scratch memory for reading strings by page.
type pageReader struct {
	codes    column.Vector
	requests []dict.Request
}

// fetch is in.read for an input that may have pages.
func (r *pageReader) fetch(dst *column.Vector, in *input, rows *selection) error {
	if in.pages == nil {
		in.read(dst, rows)
		return in.fault()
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
	return cmp.Or(in.fault(), in.pages.Gather(dst, r.requests))
}

// paging is what a Scanner needs to read dictionaries by page.
type paging struct {
	// memoryLimit, unless zero, is that of the scan's account.
	memoryLimit int64
	inputs      map[*input]*gathered
	all         selection
	requests    []dict.Request
	// err is the first that reading a page has met. The batch then has wrong strings.
	err error
}

// windowShare is the part of a scan's memory limit that one column's gathered strings should take.
const windowShare = 16

// gathered reads an input's strings for a window of the live rows at a time. The larger the window, the fewer pages
// are read twice, so it is the whole row group if memory allows.
type gathered struct {
	scanner *Scanner
	pages   *dict.Dict
	// Both have a row for each of the row group. The strings are set within the window, and empty for dead rows.
	codes, strings *column.Vector
	from, to       int
	rowBytes       int // of a usual string
}

// gather makes an input that has pages give strings in place of its codes.
func (s *Scanner) gather(in *input) {
	p := &s.paging
	if p.inputs == nil {
		p.inputs = map[*input]*gathered{}
	}
	x := p.inputs[in]
	if x == nil {
		x = &gathered{scanner: s, codes: column.NewVectorIn(s.arena), strings: column.NewVectorIn(s.arena)}
		p.inputs[in] = x
	}
	p.all.reset(blockLen)
	p.all.addRange(0, in.rows)
	in.read(x.codes, &p.all)
	for first := range s.live.Rows() { // whose page is about to be read anyway
		size, err := in.pages.SizeNear(uint32(x.codes.Int(first)))
		x.rowBytes, p.err = size, cmp.Or(p.err, err)
		break
	}
	root := *in.root
	root.values, x.pages, x.from, x.to = x, in.pages, 0, 0
	in.root, in.pages = &root, nil
}

// read takes rows that ascend.
func (x *gathered) read(v *column.Vector, t column.Type, rows *selection) {
	first, last := -1, 0
	for start, end := range rows.ranges {
		if last = end; first < 0 {
			first = start
		}
	}
	if p := &x.scanner.paging; first < x.from || last > x.to {
		p.err = cmp.Or(p.err, x.moveWindow(t, first, last))
	}
	from, total := column.Values[column.Span](x.strings), 0
	for start, end := range rows.ranges {
		for _, span := range from[start:end] {
			total += span.Len()
		}
	}
	v.Reset(t, rows.count)
	to, heap := column.Values[column.Span](v)[:0], v.GrowHeap(total)[:0]
	for start, end := range rows.ranges {
		for _, span := range from[start:end] {
			to = append(to, column.NewSpan(len(heap), span.Len()))
			heap = append(heap, span.In(x.strings.Heap)...)
		}
	}
}

// moveWindow gathers the live rows from first up to last, and as many after them as memory allows.
func (x *gathered) moveWindow(t column.Type, first, last int) error {
	p, rows := &x.scanner.paging, x.codes.Len
	x.strings.Reset(t, rows)
	clear(column.Values[column.Span](x.strings))
	most := rows
	if p.memoryLimit > 0 {
		size, err := x.pages.SizeNear(uint32(x.codes.Int(first)))
		if err != nil {
			return err
		}
		most = int(p.memoryLimit / windowShare / int64(size+1))
	}
	x.from, x.to, p.requests = first, first, p.requests[:0]
	for ; x.to < rows && (x.to < last || len(p.requests) < most); x.to++ {
		if x.scanner.live.Has(x.to) {
			p.requests = append(p.requests, dict.NewRequest(uint32(x.codes.Int(x.to)), x.to))
		}
	}
	return x.pages.Gather(x.strings, p.requests)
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
