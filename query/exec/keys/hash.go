package keys

import (
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// hashTable is open addressing with linear probing, at most half full.
type hashTable struct {
	slots []hashSlot
	shift int
}

// A hashSlot has a key of one word itself, and the hash of a longer one. A key of a long and a short
// word follows from its hash and the short word, so it too is compared without leaving the slot.
type hashSlot struct {
	key          uint64
	group, short uint32
}

const (
	// probeStride is how many slots are prefetched at once, in tables larger than cachedSlots.
	probeStride = 128
	cachedSlots = 8 << 10
)

// mix spreads every bit of x over the high ones, whatever pattern the keys follow.
func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

func (h *hashTable) start(key uint64) uint32 { return uint32(mix(key) >> (h.shift & 63)) }

// slotKeys returns, from start up to end, the keys of one word or else hashes in scratch.
func (l *layout) slotKeys(words [][]uint64, start, end int, scratch *[]uint64) []uint64 {
	if len(words) == 1 {
		return words[0][start:end]
	}
	first := max(l.short, 0)
	*scratch = append((*scratch)[:0], words[first][start:end]...)
	hashes := *scratch
	for w, word := range words {
		if w == first {
			continue
		}
		for i, value := range word[start:end] {
			hashes[i] = mix(hashes[i]) + value
		}
	}
	return hashes
}

func newHashTable(memory *resource.Account, groups int) hashTable {
	size := powerOfTwoFrom(2 * groups)
	return hashTable{resource.AllocZeroed[hashSlot](memory, size), 64 - bits.TrailingZeros(uint(size))}
}

// place adds an entry that is not there.
func (h *hashTable) place(at uint32, entry hashSlot) {
	for h.slots[at].group != 0 {
		at = (at + 1) & uint32(len(h.slots)-1)
	}
	h.slots[at] = entry
}

func (t *Table) indexByHash(groups int) {
	t.dropIndex()
	t.hashed = newHashTable(t.memory, groups)
	var starts [probeStride]uint32
	shorts := t.words[max(t.layout.short, 0)]
	for first := 1; first <= t.groups; first += probeStride {
		keys := t.layout.slotKeys(t.words, first, min(first+probeStride, t.groups+1), &t.cursor.hashes)
		for i, key := range keys {
			starts[i] = t.hashed.start(key)
		}
		simd.Prefetch(t.hashed.slots, starts[:len(keys)])
		for i, key := range keys {
			t.hashed.place(starts[i], hashSlot{key, uint32(first + i), uint32(shorts[first+i])})
		}
	}
}

// growHashed moves the entries in the order of their slots, which is nearly that of their new ones.
func (t *Table) growHashed(groups int) {
	old, filled := t.hashed.slots, 0
	for _, entry := range old {
		old[filled] = entry
		filled += int(min(entry.group, 1))
	}
	t.hashed = newHashTable(t.memory, groups)
	for _, entry := range old[:filled] {
		t.hashed.place(t.hashed.start(entry.key), entry)
	}
	resource.Free(t.memory, old)
}

func (c *Cursor) packWords(numbers []*column.Vector, rows int) [][]uint64 {
	layout := &c.table.layout
	for len(c.wide) < layout.words {
		c.wide = append(c.wide, packer[uint64]{})
	}
	c.words = c.words[:0]
	for word := range layout.words {
		c.words = append(c.words, c.wide[word].pack(layout, word, numbers, rows))
	}
	return c.words
}

// probe sets c.groups for the live rows. A key that is missing is added, or gets zero.
func (c *Cursor) probe(numbers []*column.Vector, rows int, live bitmap.Mask, add bool) {
	t := c.table
	keys := t.layout.slotKeys(c.packWords(numbers, rows), 0, rows, &c.hashes)
	left := column.AllPositions(rows)
	if live != nil {
		c.rows = positionsOf(c.rows, live)
		left = c.rows
	}
	var starts [probeStride]uint32
	var unsettled [probeStride]uint16
	shorts := c.words[max(t.layout.short, 0)]
	for len(left) > 0 {
		now := left[:min(len(left), probeStride)]
		left = left[len(now):]
		for i, row := range now {
			starts[i] = t.hashed.start(keys[row])
		}
		if len(t.hashed.slots) > cachedSlots {
			simd.Prefetch(t.hashed.slots, starts[:len(now)])
		}
		if t.layout.inSlot() {
			now = t.hashed.settle(c.groups, &starts, &unsettled, now, keys, shorts)
		}
		c.probeFrom(starts[:len(now)], now, keys, add)
	}
}

// inSlot reports whether a slot holds all that is needed to compare a key.
func (l *layout) inSlot() bool { return l.words == 1 || l.short >= 0 }

// settle sets the groups of the rows whose keys are in their first slots, with no branch to mispredict.
// It returns the other rows, and moves their starts to the front.
func (h *hashTable) settle(groups []uint32, starts *[probeStride]uint32, others *[probeStride]uint16, rows []uint16, keys, shorts []uint64) []uint16 {
	slots, n := h.slots, uint(0)
	groups, shorts = groups[:len(keys)], shorts[:len(keys)]
	for i, row := range rows {
		at := starts[uint(i)%probeStride]
		slot := &slots[at]
		groups[row], starts[n%probeStride], others[n%probeStride] = slot.group, at, row
		empty := (uint64(slot.group) - 1) >> 63
		differs := (slot.key ^ keys[row]) | uint64(slot.short^uint32(shorts[row])) | empty
		n += uint((differs | -differs) >> 63)
	}
	return others[:n]
}

func (c *Cursor) probeFrom(starts []uint32, rows []uint16, keys []uint64, add bool) {
	t := c.table
	slots, mask, groups := t.hashed.slots, uint32(len(t.hashed.slots)-1), c.groups
	shorts, inSlot := c.words[max(t.layout.short, 0)], t.layout.inSlot()
	for i, row := range rows {
		at, key, short := starts[i], keys[row], uint32(shorts[row])
		slot := &slots[at]
		for slot.group != 0 && (slot.key != key || slot.short != short || !inSlot && !c.sameWords(slot.group, row)) {
			at = (at + 1) & mask
			slot = &slots[at]
		}
		if slot.group == 0 && add {
			t.groups++
			*slot = hashSlot{key, uint32(t.groups), short}
			for w, word := range c.words {
				t.words[w][t.groups] = word[row]
			}
		}
		groups[row] = slot.group
	}
}

func (c *Cursor) sameWords(group uint32, row uint16) bool {
	for w, word := range c.words {
		if c.table.words[w][group] != word[row] {
			return false
		}
	}
	return true
}
