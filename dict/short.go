package dict

import "github.com/cairn/cairn/column"

const (
	shortBits = 10

	// A shortCache repays clearing it from this many rows, and while most entries have a slot alone.
	shortCacheRows    = 128
	shortCacheEntries = 400
)

// A shortCache has the codes of the short strings met during one call of Encode, beside their words.
type shortCache [1 << shortBits]struct {
	text words
	size uint32 // the length plus one; zero in an empty slot
	code uint32
}

// lookUpShort is lookUp for a table of few entries.
func (w *workspace) lookUpShort(t *table, v *column.Vector, codes []uint32) {
	if w.short == nil {
		w.short = new(shortCache)
	}
	cache, heap := w.short, v.Heap
	clear(cache[:])
	for row, span := range column.Values[column.Span](v)[:len(codes)] {
		start, length := span.Start(), span.Len()
		if length > shortBytes || start+shortBytes > len(heap) || v.Nulls != nil && v.Nulls.Has(row) {
			codes[row] = w.codeOf(t, v, row, span, hashOf(span.In(heap)))
			continue
		}
		text := wordsOf((*[shortBytes]byte)(heap[start:]), length)
		slot := &cache[(text.a*0x9e3779b97f4a7c15+text.b*0xc2b2ae3d27d4eb4f+text.c*0x165667b19e3779f9)>>(64-shortBits)]
		if slot.text.difference(text)|uint64(slot.size^uint32(length+1)) == 0 {
			codes[row] = slot.code
		} else if codes[row] = w.codeOf(t, v, row, span, text.hash(length)); codes[row] != Absent {
			slot.text, slot.size, slot.code = text, uint32(length+1), codes[row]
		}
	}
}
