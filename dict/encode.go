package dict

import (
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/shorttext"
)

// Encode sets codes[i] to the code of row i of v, a vector of ClassBytes in any form, and adds
// the strings that are new. A NULL row adds nothing and gets zero or some other code.
// If the new strings would pass the cap, it adds none of them and returns false.
//
// Only adding takes a lock, so that several loaders can encode at once.
func (d *Dict) Encode(v *column.Vector, codes []uint32) (bool, error) {
	codes = codes[:v.Len]
	if v.Len == 0 {
		return true, nil
	}
	if v.Form == column.Coded && v.Dict.ID() == d.ID() {
		column.ConvertOffsets(codes, v, uint32(v.Base))
		return true, nil
	}
	r, err := d.load()
	if err != nil {
		return false, err
	}
	w := workspaces.Get().(*workspace)
	defer w.release()
	switch v.Form {
	case column.Coded:
		return w.encodeForeign(r, v, codes)
	case column.Constant:
		ok, err := w.encodeFlat(r, v, codes[:1])
		resource.Fill(codes, codes[0])
		return ok, err
	}
	return w.encodeFlat(r, v, codes)
}

// A workspace holds the strings that one call of Encode has yet to find codes for.
type workspace struct {
	heap    []byte
	pending []pendingRow
	foreign []uint32 // for each pending row of a Coded vector, its code there
	short   *shorttext.CodeCache
	lookup  lookup
}

type pendingRow struct {
	span      column.Span
	row, hash uint32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) release() {
	w.heap, w.pending = nil, w.pending[:0]
	workspaces.Put(w)
}

func (w *workspace) encodeFlat(r *resident, v *column.Vector, codes []uint32) (bool, error) {
	w.heap = v.Heap
	if t := r.indexed(); len(t.spans) <= shortCacheEntries && len(codes) >= shortCacheRows {
		w.lookUpShort(t, v, codes)
	} else {
		w.lookUp(t, v, codes)
	}
	return w.addPending(r.owner, codes)
}

// codeOf returns the code of one row, or absent after making the row pending.
func (w *workspace) codeOf(t *table, v *column.Vector, row int, span column.Span, hash uint32) uint32 {
	if v.Nulls != nil && v.Nulls.Has(row) {
		return 0
	}
	code := t.find(span.In(v.Heap), hash)
	if code == absent {
		w.pending = append(w.pending, pendingRow{span, uint32(row), hash})
	}
	return code
}

// encodeForeign encodes a vector that is coded in another dictionary. Each of that one's codes is looked up by its string
// once, and from then on found in a cached translation.
func (w *workspace) encodeForeign(r *resident, v *column.Vector, codes []uint32) (bool, error) {
	t, ours, entries := r.indexed(), r.translationFrom(v.Dict), v.Dict.Entries()
	spans := column.Values[column.Span](entries)
	w.heap, w.foreign = entries.Heap, w.foreign[:0]
	column.ConvertOffsets(codes, v, uint32(v.Base))
	for row, foreign := range codes {
		if v.Nulls != nil && v.Nulls.Has(row) {
			codes[row] = 0
			continue
		}
		if codes[row] = ours[foreign].Load() - 1; codes[row] != absent {
			continue
		}
		value := spans[foreign].In(w.heap)
		hash := hashOf(value)
		if codes[row] = t.find(value, hash); codes[row] != absent {
			ours[foreign].Store(codes[row] + 1)
			continue
		}
		w.pending = append(w.pending, pendingRow{spans[foreign], uint32(row), hash})
		w.foreign = append(w.foreign, foreign)
	}
	if ok, err := w.addPending(r.owner, codes); !ok {
		return false, err
	}
	for i, p := range w.pending {
		ours[w.foreign[i]].Store(codes[p.row] + 1)
	}
	return true, nil
}

// addPending gives codes to the pending rows: to all, or to none.
func (w *workspace) addPending(d *Dict, codes []uint32) (bool, error) {
	if len(w.pending) == 0 {
		return true, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.loadLocked() // it may have been evicted since the lookups
	if err != nil {
		return false, err
	}
	t := *r.indexedLocked()
	if !w.fits(&t, d.options.MaxBytes-t.bytes()) {
		return false, nil
	}
	for _, p := range w.pending {
		codes[p.row] = t.intern(p.span.In(w.heap), p.hash)
	}
	r.publish(&t)
	return true, nil
}

// fits reports whether the pending strings that t lacks take at most room bytes.
func (w *workspace) fits(t *table, room int64) bool {
	var atMost int64
	for _, p := range w.pending {
		atMost += int64(p.span.Len()) + spanBytes
	}
	if atMost <= room {
		return true
	}
	// That counted repeats, and strings that another loader has just added.
	var fresh table
	fresh.buildIndex()
	for _, p := range w.pending {
		if value := p.span.In(w.heap); t.find(value, p.hash) == absent {
			fresh.intern(value, p.hash)
			if fresh.bytes() > room {
				return false
			}
		}
	}
	return true
}
