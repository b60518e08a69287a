package dict

import (
	"encoding/binary"

	"github.com/cairn/cairn/column"
)

const (
	shortBytes = 24
	shortBits  = 10

	// A shortCache repays clearing it from this many rows, and while most entries have a slot alone.
	shortCacheRows    = 128
	shortCacheEntries = 400
)

// A shortCache has the codes of the short strings met during one call of Encode. It compares them
// as three masked words, which spares columns of flags and names the hash and its branches on length.
type shortCache [1 << shortBits]struct {
	a, b, c uint64
	size    uint32 // the length plus one; zero in an empty slot
	code    uint32
}

// shortMasks[n] keeps the first n bytes of three words.
var shortMasks = func() (masks [shortBytes + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// lookUpShort is lookUp for a table of few entries.
func (w *workspace) lookUpShort(t *table, v *column.Vector, codes []uint32) {
	if w.short == nil {
		w.short = new(shortCache)
	}
	cache, heap, le := w.short, v.Heap, binary.LittleEndian
	clear(cache[:])
	for row, span := range column.Values[column.Span](v)[:len(codes)] {
		start, length := span.Start(), span.Len()
		if length > shortBytes || start+shortBytes > len(heap) || v.Nulls != nil && v.Nulls.Has(row) {
			codes[row] = w.codeOf(t, v, row, span, hashOf(span.In(heap)))
			continue
		}
		text, masks := (*[shortBytes]byte)(heap[start:start+shortBytes]), &shortMasks[length]
		a, b, c := le.Uint64(text[:])&masks[0], le.Uint64(text[8:])&masks[1], le.Uint64(text[16:])&masks[2]
		slot := &cache[(a*0x9e3779b97f4a7c15+b*0xc2b2ae3d27d4eb4f+c*0x165667b19e3779f9)>>(64-shortBits)]
		if (slot.a^a)|(slot.b^b)|(slot.c^c)|uint64(slot.size^uint32(length+1)) == 0 {
			codes[row] = slot.code
		} else if codes[row] = w.codeOf(t, v, row, span, hashOf(text[:length])); codes[row] != Absent {
			slot.a, slot.b, slot.c, slot.size, slot.code = a, b, c, uint32(length+1), codes[row]
		}
	}
}
