package dict

import (
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/shorttext"
	"github.com/cairn/cairn/simd"
)

const (
	// lookupRows is the number of rows whose cache misses overlap.
	lookupRows = 256
	// cachedSlots is the size up to which an index stays in the processor's nearer caches.
	cachedSlots = 16 << 10
)

// A lookup has the state of some rows between the passes that find their codes. Each pass takes all
// rows one step, and prefetches what the next will read: the slots, the spans, the bytes.
type lookup struct {
	hashes, places [lookupRows]uint32
	texts          [lookupRows]shorttext.Text // of the short strings
	entries        [lookupRows]column.Span
}

// lookUp sets the codes of the rows whose strings t has, and leaves the others pending.
func (w *workspace) lookUp(t *table, v *column.Vector, codes []uint32) {
	l, all := &w.lookup, column.Values[column.Span](v)[:len(codes)]
	for first := 0; first < len(all); first += lookupRows {
		spans := all[first:min(first+lookupRows, len(all))]
		guesses := codes[first:][:len(spans)]
		l.hash(spans, v.Heap, uint32(len(t.slots)-1))
		if len(t.spans) > 0 {
			l.guess(t, guesses)
		}
		for i, span := range spans {
			entry, length := l.entries[i], span.Len()
			if length > shorttext.MaxBytes || entry.Len() != length || entry.Start()+shorttext.MaxBytes > len(t.heap) || v.Nulls != nil && v.Nulls.Has(first+i) ||
				shorttext.Of((*[shorttext.MaxBytes]byte)(t.heap[entry.Start():]), length).Difference(l.texts[i]) != 0 {
				guesses[i] = w.codeOf(t, v, first+i, span, l.hashes[i])
			}
		}
	}
}

func (l *lookup) hash(spans []column.Span, heap []byte, slotMask uint32) {
	for i, span := range spans {
		switch start, length := span.Start(), span.Len(); {
		case length > shorttext.MaxBytes:
			l.hashes[i] = hashOf(span.In(heap))
		case start+shorttext.MaxBytes <= len(heap):
			text := shorttext.Of((*[shorttext.MaxBytes]byte)(heap[start:]), length)
			l.texts[i], l.hashes[i] = text, hashShort(text, length)
		default:
			l.texts[i], l.hashes[i] = shorttext.Pad(span.In(heap)), hashOf(span.In(heap))
		}
		l.places[i] = l.hashes[i] & slotMask
	}
}

// guess gives each row a candidate code: that in the row's home slot or the next, whichever has its hash. If neither does,
// the code is arbitrary, so the caller must compare the strings.
func (l *lookup) guess(t *table, codes []uint32) {
	places, large := l.places[:len(codes)], len(t.slots) > cachedSlots
	if large {
		simd.Prefetch(t.slots, places)
	}
	slots, last := t.slots, uint32(len(t.spans)-1)
	for i, home := range places {
		slot, next := atomic.LoadUint64(&slots[home]), atomic.LoadUint64(&slots[int(home+1)&(len(slots)-1)])
		missed := uint64(-int64(uint32(slot>>32)^l.hashes[i]) >> 63) // a branch would wait for the slot
		slot ^= (slot ^ next) & missed
		codes[i] = min(uint32(slot)-1, last)
	}
	if large {
		simd.Prefetch(t.spans, codes)
	}
	for i, code := range codes {
		l.entries[i] = t.spans[code]
		places[i] = uint32(l.entries[i].Start())
	}
	if large {
		simd.Prefetch(t.heap, places)
	}
}
