package dict

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/shorttext"
)

const (
	// The cache of short strings is cleared for each call, which is worth it only from this many rows.
	// With more entries than this, too many would collide in its slots.
	shortCacheRows    = 128
	shortCacheEntries = 400
)

// lookUpShort is lookUp for a table of few entries.
func (w *workspace) lookUpShort(t *table, v *column.Vector, codes []uint32) {
	if w.short == nil {
		w.short = new(shorttext.CodeCache)
	}
	cache, heap := w.short, v.Heap
	clear(cache[:])
	for row, span := range column.Values[column.Span](v)[:len(codes)] {
		start, length := span.Start(), span.Len()
		if length > shorttext.MaxBytes || start+shorttext.MaxBytes > len(heap) || v.Nulls != nil && v.Nulls.Has(row) {
			codes[row] = w.codeOf(t, v, row, span, hashOf(span.In(heap)))
			continue
		}
		text := shorttext.Of((*[shorttext.MaxBytes]byte)(heap[start:]), length)
		slot := cache.SlotFor(text)
		if slot.Holds(text, length) {
			codes[row] = slot.Code
		} else if codes[row] = w.codeOf(t, v, row, span, hashShort(text, length)); codes[row] != absent {
			slot.Set(text, length, codes[row])
		}
	}
}
