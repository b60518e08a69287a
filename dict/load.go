package dict

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

var errTooLarge = errors.New("the entries do not fit")

// LoadWithin brings all entries into memory, unless they take more than some bytes. It reports whether they are there.
func (d *Dict) LoadWithin(bytes int64) (bool, error) {
	if d.Resident() {
		return true, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, err := d.loadWithin(bytes)
	if errors.Is(err, errTooLarge) {
		return false, nil
	}
	return err == nil, err
}

func (d *Dict) load() (*resident, error) {
	if r := d.resident.Load(); r != nil {
		return r, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.loadLocked()
}

func (d *Dict) loadLocked() (*resident, error) { return d.loadWithin(math.MaxInt64) }

// loadWithin is called under mu. It remembers a size that was too large, so as not to read that far again.
func (d *Dict) loadWithin(limit int64) (*resident, error) {
	if r := d.resident.Load(); r != nil {
		return r, nil
	}
	if d.leastBytes > limit {
		return nil, errTooLarge
	}
	t, length := new(table), d.Stored()
	laterSize, err := d.laterEntrySize()
	if err != nil {
		return nil, fmt.Errorf("load dictionary: %w", err)
	}
	err = d.eachPageInParallel(length, laterSize, func(p *page, first, end int) error {
		text := p.text[p.starts[first-p.from]:p.starts[end-p.from]]
		if least := int64(len(t.heap)+len(text)) + spanBytes*int64(length); least > limit {
			d.leastBytes = max(d.leastBytes, least)
			return errTooLarge
		}
		if first == 0 {
			t.reserve(length, max(float64(len(text))/float64(end), laterSize), limit)
		}
		t.spans = withRoom(t.spans, end-first)
		at := len(t.heap)
		for code := first; code < end; code++ {
			size := len(p.entry(code))
			t.spans = append(t.spans, column.NewSpan(at, size))
			at += size
		}
		t.heap = append(withRoom(t.heap, len(text)), text...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load dictionary: %w", err)
	}
	d.options.Pages.forget(d)
	return d.install(t), nil
}

// laterEntrySize samples the length of the entries in the second half of a large dictionary. Those with a counter in them are
// longer than the first, and growing the heap for them would take as long as loading it.
func (d *Dict) laterEntrySize() (float64, error) {
	if d.Stored() < 64*PageEntries {
		return 0, nil
	}
	size, err := d.SizeNear(uint32(d.Stored() / 4 * 3))
	return float64(size + 1), err
}

// reserve makes room for some entries of an expected size.
func (t *table) reserve(entries int, size float64, limit int64) {
	const slack = 1.05
	limit = min(limit, DefaultMaxBytes) // since the number could be damaged
	entries = min(entries, int(float64(limit)/(spanBytes+size)))
	t.spans, t.heap = make([]column.Span, 0, entries), make([]byte, 0, int(float64(entries)*size*slack))
	resource.WillFill(unsafe.Pointer(unsafe.SliceData(t.spans)), spanBytes*entries)
	resource.WillFill(unsafe.Pointer(unsafe.SliceData(t.heap)), cap(t.heap))
}

// eachPage reads the stored entries with codes from up to to, past the cache. It visits each once, in order, as
// the entries of a page from first up to end. The page is valid during the call.
func (d *Dict) eachPage(from, to int, visit func(p *page, first, end int) error) error {
	var p page
	read := func(chunk []byte) (bool, error) {
		if err := p.decode(chunk); err != nil || p.from > from {
			return false, err
		}
		if !p.has(from) {
			return true, nil
		}
		first := from
		from = min(p.to(), to)
		return from < to, visit(&p, first, from)
	}
	// What looks like a gap may be covered by a long chunk that begins before the first one read.
	for from < to {
		start := from
		if err := d.options.Store.ReadFrom(from, read); err != nil {
			return err
		}
		if from == start {
			return missingEntry(from)
		}
	}
	return nil
}

func missingEntry(code int) error { return fmt.Errorf("%w: entry %d is missing", ErrDamaged, code) }
