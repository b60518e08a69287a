package dict

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// PageEntries is about how many entries can be loaded with all the others in the time that it takes to read one by its page.
const PageEntries = 1024

// A Request asks for the stored entry with some code as a row of a vector. Requests sort by code.
type Request uint64

// NewRequest returns the request for one row.
func NewRequest(code uint32, row int) Request { return Request(code)<<32 | Request(row) }

func (r Request) code() int { return int(r >> 32) }
func (r Request) row() int  { return int(uint32(r)) }

// Gather sets the requested rows of a flat vector that was Reset. It sorts the requests, so that it
// reads each page once, and copies each entry once.
func (d *Dict) Gather(dst *column.Vector, requests []Request) (err error) {
	slices.Sort(requests)
	spans := column.Values[column.Span](dst)
	var p *page
	for i, request := range requests {
		code := request.code()
		if i > 0 && code == requests[i-1].code() {
			spans[request.row()] = spans[requests[i-1].row()]
			continue
		}
		if p == nil || !p.has(code) {
			if p, err = d.pageOf(code); err != nil {
				return err
			}
		}
		entry := p.entry(code)
		spans[request.row()] = column.NewSpan(len(dst.Heap), len(entry))
		copy(dst.GrowHeap(len(entry)), entry)
	}
	return nil
}

// SizeNear returns the average length of the stored entries in the page of a code.
func (d *Dict) SizeNear(code uint32) (int, error) {
	p, err := d.pageOf(int(code))
	if err != nil {
		return 0, err
	}
	return len(p.text) / (p.to() - p.from), nil
}

// pageOf returns a page that has a code, through the cache.
func (d *Dict) pageOf(code int) (*page, error) {
	if p := d.options.Pages.get(d, code); p != nil {
		return p, nil
	}
	p := new(page)
	if err := d.options.Store.ReadFrom(code, func(chunk []byte) (bool, error) { return false, p.decode(chunk) }); err != nil {
		return nil, err
	}
	if !p.has(code) {
		return nil, missingEntry(code)
	}
	d.options.Pages.put(d, p)
	return p, nil
}
