package keys

import (
	"math/bits"
	"slices"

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
	probeStride = 32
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
	return hashTableOver(resource.AllocZeroed[hashSlot](memory, slotsFor(groups)))
}

func slotsFor(groups int) int { return powerOfTwoFrom(2 * groups) }

func hashTableOver(slots []hashSlot) hashTable {
	return hashTable{slots, 64 - bits.TrailingZeros(uint(len(slots)))}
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
		t.hashed.findStarts(starts[:], keys)
		simd.Prefetch(t.hashed.slots, starts[:len(keys)])
		for i, key := range keys {
			t.hashed.place(starts[i], hashSlot{key, uint32(first + i), uint32(shorts[first+i])})
		}
	}
}

// growHashed makes room for more rows. It moves the entries in the order of their slots, which is nearly that of their
// new ones. If the work is cancelled, it leaves them out.
func (t *Table) growHashed(rows int) {
	old, filled := t.hashed.slots, 0
	defer resource.Free(t.memory, old)
	compact := func(slots []hashSlot) {
		end := filled
		for _, entry := range slots {
			old[end] = entry
			end += int(min(entry.group, 1))
		}
		filled = end
	}
	empty := func(slots []hashSlot) { clear(slots) } // the first touch of a large table takes longest
	place := func(entries []hashSlot) {
		for _, entry := range entries {
			t.hashed.place(t.hashed.start(entry.key), entry)
		}
	}
	if t.inSteps(old, compact) {
		t.hashed = hashTableOver(resource.AllocUnlessCancelled[hashSlot](t.memory, slotsFor(t.groups+rows)))
		if t.hashed.slots != nil && t.inSteps(t.hashed.slots, empty) && t.inSteps(old[:filled], place) {
			return
		}
		resource.Free(t.memory, t.hashed.slots)
	}
	t.hashed = newHashTable(t.memory, rows)
}

// inSteps works on slots a part at a time, and reports false if it was cancelled before the end.
func (t *Table) inSteps(slots []hashSlot, work func([]hashSlot)) bool {
	for part := range slices.Chunk(slots, 1<<16) {
		if t.memory.Cancelled() {
			return false
		}
		work(part)
	}
	return true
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
	t, words, groups := c.table, c.packWords(numbers, rows), c.groups
	if live != nil {
		for w, word := range words {
			words[w] = word[:simd.Compact(word, word, live)]
		}
		c.dense = sized(c.dense, len(words[0]))
		groups = c.dense
	}
	keys, shorts := t.layout.slotKeys(words, 0, len(groups), &c.hashes), words[max(t.layout.short, 0)]
	c.starts = sized(c.starts, len(keys))
	t.hashed.findStarts(c.starts, keys)
	// The slots of each stride are fetched while the one before is worked on.
	for first, fetched := 0, 0; first < len(keys); first += probeStride {
		end := min(first+probeStride, len(keys))
		if len(t.hashed.slots) > cachedSlots {
			next := min(end+probeStride, len(keys))
			simd.Prefetch(t.hashed.slots, c.starts[fetched:next])
			fetched = next
		}
		unsettled := uint64(1)<<(end-first) - 1
		if t.layout.inSlot() {
			unsettled = t.hashed.settle(groups[first:end], c.starts[first:], keys[first:], shorts[first:])
		}
		c.probeFrom(groups, first, unsettled, keys, add)
	}
	if live != nil {
		c.rows = positionsOf(c.rows, live)
		for i, row := range c.rows {
			c.groups[row] = groups[i]
		}
	}
}

func (h *hashTable) findStarts(starts []uint32, keys []uint64) {
	shift := h.shift & 63
	starts = starts[:len(keys)]
	for i, key := range keys {
		starts[i] = uint32(mix(key) >> shift)
	}
}

// inSlot reports whether a slot holds all that is needed to compare a key.
func (l *layout) inSlot() bool { return l.words == 1 || l.short >= 0 }

// settle sets the groups of the rows whose keys are in their home slots, with no branch to mispredict. It returns a
// mask of the other rows, which have to be probed.
func (h *hashTable) settle(groups, starts []uint32, keys, shorts []uint64) (others uint64) {
	slots := h.slots
	starts, keys, shorts = starts[:len(groups)], keys[:len(groups)], shorts[:len(groups)]
	for i := len(groups) - 1; i >= 0; i-- {
		slot := &slots[starts[i]]
		groups[i] = slot.group
		differs := (slot.key ^ keys[i]) | uint64(slot.short^uint32(shorts[i])) | (uint64(slot.group)-1)>>63
		others += others + (differs|-differs)>>63
	}
	return others
}

// probeFrom searches for the keys of the rows in a mask that begins at first.
func (c *Cursor) probeFrom(groups []uint32, first int, rows uint64, keys []uint64, add bool) {
	t := c.table
	slots, mask := t.hashed.slots, uint32(len(t.hashed.slots)-1)
	shorts, inSlot := c.words[max(t.layout.short, 0)], t.layout.inSlot()
	for ; rows != 0; rows &= rows - 1 {
		row := first + bits.TrailingZeros64(rows)
		at, key, short := c.starts[row], keys[row], uint32(shorts[row])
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

func (c *Cursor) sameWords(group uint32, row int) bool {
	for w, word := range c.words {
		if c.table.words[w][group] != word[row] {
			return false
		}
	}
	return true
}
