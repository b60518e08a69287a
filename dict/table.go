package dict

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
)

// absent stands for a string that has no code.
const absent = math.MaxUint32

const spanBytes = 8

// A table is the entries up to some length, and perhaps a hash index of them.
//
// A published table never changes, except that its slots may gain later codes.
// The writer works on a copy of the header and appends to the shared arrays,
// so readers need no lock: they pass over codes beyond their own length.
type table struct {
	heap  []byte
	spans []column.Span
	slots []uint64 // linear probing; the hash above code+1, or zero
}

func slotFor(hash uint32, code int) uint64 { return uint64(hash)<<32 | uint64(code+1) }

func (t *table) entry(code uint32) []byte { return t.spans[code].In(t.heap) }

func (t *table) bytes() int64 { return int64(len(t.heap)) + spanBytes*int64(len(t.spans)) }

func (t *table) footprint() int64 {
	return int64(cap(t.heap)) + spanBytes*int64(cap(t.spans)) + 8*int64(len(t.slots))
}

// prefix returns a copy of the first entries, without an index.
func (t *table) prefix(length int) *table {
	if length == 0 {
		return new(table)
	}
	return &table{heap: slices.Clone(t.heap[:t.spans[length-1].End()]), spans: slices.Clone(t.spans[:length])}
}

// find returns the code of value, or absent.
func (t *table) find(value []byte, hash uint32) uint32 {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := atomic.LoadUint64(&t.slots[i])
		if slot == 0 {
			return absent
		}
		code := uint32(slot) - 1
		if uint32(slot>>32) == hash && int(code) < len(t.spans) && string(t.entry(code)) == string(value) {
			return code
		}
	}
}

// homes returns the first slot for each hash.
func (t *table) homes(hashes []uint32) []uint32 {
	homes := make([]uint32, len(hashes))
	for i, hash := range hashes {
		homes[i] = hash & uint32(len(t.slots)-1)
	}
	return homes
}

// hasHash reports whether some entry has a hash. It compares no string, so it serves only estimates.
func (t *table) hasHash(hash uint32) bool {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if slot := atomic.LoadUint64(&t.slots[i]); slot == 0 || uint32(slot>>32) == hash {
			return slot != 0
		}
	}
}

// intern returns the code of value, which it adds if it is new.
func (t *table) intern(value []byte, hash uint32) uint32 {
	if code := t.find(value, hash); code != absent {
		return code
	}
	code := len(t.spans)
	if 2*(code+1) > len(t.slots) {
		t.growIndex()
	}
	t.spans = append(withRoom(t.spans, 1), column.NewSpan(len(t.heap), len(value)))
	t.heap = append(withRoom(t.heap, len(value)), value...)
	atomic.StoreUint64(freeSlot(t.slots, hash), slotFor(hash, code))
	return uint32(code)
}

// withRoom makes room for n more elements. It grows the slice by half, since append would copy a large one more often.
func withRoom[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(n, len(s)/2))
}

func freeSlot(slots []uint64, hash uint32) *uint64 {
	mask := uint32(len(slots) - 1)
	i := hash & mask
	for slots[i] != 0 {
		i = (i + 1) & mask
	}
	return &slots[i]
}

func (t *table) buildIndex() {
	// Small indexes are kept nearly empty, because each collision is a mispredicted branch.
	const fewestSlots = 512
	t.slots = make([]uint64, max(fewestSlots, 1<<bits.Len(uint(2*len(t.spans)))))
	for code, span := range t.spans {
		hash := hashOf(span.In(t.heap))
		*freeSlot(t.slots, hash) = slotFor(hash, code)
	}
}

func (t *table) growIndex() {
	grown := make([]uint64, 2*len(t.slots))
	for _, slot := range t.slots {
		if slot != 0 {
			*freeSlot(grown, uint32(slot>>32)) = slot
		}
	}
	t.slots = grown
}
