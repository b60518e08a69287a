package keys

import (
	"iter"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/simd"
)

const (
	// Packed keys index an array directly if they have at most maxDirectBits, and the rows are
	// enough to pay for clearing it.
	maxDirectBits     = 24
	directSlotsPerRow = 32
	// The array takes at most a sixteenth of the memory that is left.
	spareBytesPerDirectSlot = 64
	// With at most maxMaskBits, a pass of SIMD per group beats a pass of scatter.
	maxMaskBits = 3
)

// A Table gives each distinct key a group, counting from one in the order seen. Group zero is
// aggregate.Discard. One goroutine adds to a table; after that many may read it through a Cursor.
type Table struct {
	memory *resource.Account
	layout layout
	// words has each word of the packed keys, by group.
	words    [][]uint64
	groups   int
	rows     int // seen
	expected int // groups

	direct []uint32 // the group of each packed key; nil while hashing
	hashed hashTable
	// indexed says that one of those is up to date, and ascending that Assign has seen the keys in order.
	indexed, ascending bool
	// inKeyOrder is how many groups there were when Renumbered made the table.
	inKeyOrder int

	cursor Cursor
}

// NewTable returns an empty table for keys of that many numbers.
func NewTable(memory *resource.Account, numbers int) *Table {
	t := &Table{memory: memory, layout: newLayout(numbers)}
	t.cursor.table = t
	return t
}

// Expect tells an empty table the likely bounds of a number, which saves repacking as they widen.
func (t *Table) Expect(number int, lo, hi int64) {
	t.layout.fields[number].widen(lo, hi)
	t.layout.place()
}

// ExpectGroups tells an empty table about how many groups there will be, which saves rehashing.
func (t *Table) ExpectGroups(groups int) { t.expected = groups }

// Len returns the number of groups, which is also the last.
func (t *Table) Len() int { return t.groups }

// Hashing reports whether the table has to hash its keys.
func (t *Table) Hashing() bool { return t.direct == nil && !t.Ascending() }

// Free gives back the table's memory.
func (t *Table) Free() {
	t.freeWords(t.words)
	t.dropIndex()
	t.words = nil
}

func (t *Table) freeWords(words [][]uint64) {
	for _, word := range words {
		resource.Free(t.memory, word)
	}
}

// Assign adds the keys of the live rows, and describes in out which rows have which group.
func (t *Table) Assign(numbers []*column.Vector, rows int, live bitmap.Mask, out *aggregate.Rows) {
	t.admit(numbers, rows)
	if t.Ascending() && t.appendAscending(numbers, rows, live) {
		t.describe(t.cursor.groups, out)
		return
	}
	t.index(rows)
	if t.layout.bits > maxMaskBits || t.direct == nil {
		t.describe(t.insert(numbers, rows, live), out)
		return
	}
	out.ResetMasks(rows)
	packed := t.cursor.bytes.pack(&t.layout, 0, numbers, rows)
	for key := range t.direct {
		mask := out.NextMask(live)
		if len(t.direct) > 1 {
			simd.KeepRange(mask, packed, uint8(key), uint8(key))
		}
		if mask.Any() {
			if t.direct[key] == 0 {
				t.addDirect(uint32(key))
			}
			out.AddMask(t.direct[key], mask)
		}
	}
}

// describe makes masks of few groups. Scatter would be slow, as each row would wait for one just before it.
func (t *Table) describe(groups []uint32, out *aggregate.Rows) {
	first, last := uint32(1), uint32(t.groups)
	if last > 1<<maxMaskBits {
		first, last = clustered(groups)
		if first == 0 {
			out.SetGroups(groups)
			return
		}
	}
	out.ResetMasks(len(groups))
	for group := first; group <= last; group++ {
		mask := out.NextMask(nil)
		simd.KeepRange(mask, groups, group, group)
		out.AddMask(group, mask)
	}
	out.AddGroups(groups)
}

// clustered returns the bounds of a batch's groups if they are few and neighbours, as those of
// time buckets are, or else zeros.
func clustered(groups []uint32) (first, last uint32) {
	const most = 4
	if len(groups) == 0 {
		return 0, 0
	}
	if a, b := groups[0], groups[len(groups)/2]; min(a, b) != aggregate.Discard && max(a, b)-min(a, b) >= most {
		return 0, 0
	}
	_, last = simd.MinMax(groups)
	first = max(last, most) - most + 1
	var words [column.BatchRows / 64]uint64
	earlier := bitmap.Mask(words[:0]).Filled(len(groups))
	simd.KeepRange(earlier, groups, 1, first-1)
	if first > 1 && earlier.Any() {
		return 0, 0
	}
	return first, last
}

// Insert adds the keys of the live rows, and returns each row's group, valid until the next call.
func (t *Table) Insert(numbers []*column.Vector, rows int, live bitmap.Mask) []uint32 {
	t.admit(numbers, rows)
	t.index(rows)
	return t.insert(numbers, rows, live)
}

// InsertNew adds the keys of the live rows, and leaves in live those that were the first with theirs.
func (t *Table) InsertNew(numbers []*column.Vector, rows int, live bitmap.Mask) {
	before := t.groups
	KeepFirsts(live, t.Insert(numbers, rows, live), before)
}

// KeepFirsts leaves in live the rows that made their groups, in a table that had that many before.
func KeepFirsts(live bitmap.Mask, groups []uint32, before int) {
	last := uint32(before)
	for row, group := range groups {
		if group > last {
			last = group
		} else {
			live.Clear(row)
		}
	}
}

// admit makes room for that many new keys.
func (t *Table) admit(numbers []*column.Vector, rows int) {
	if before := t.layout.admit(numbers); before != nil || t.words == nil {
		t.repack(before)
		t.dropIndex()
		t.ascending = t.layout.words == 1 && slices.IsSorted(t.words[0][1:t.groups+1])
	}
	for i := range t.words {
		t.words[i] = resource.Grow(t.memory, t.words[i], max(t.groups+rows, t.expected)+1)
	}
	t.rows += rows
}

// index builds the array or the hash table, if that is missing, too small or no longer the better one.
func (t *Table) index(rows int) {
	switch {
	case t.indexed && t.direct != nil:
	case t.fitsArray():
		t.indexDirectly()
	case !t.indexed:
		t.indexByHash(max(t.groups+rows, t.expected))
	case 2*(t.groups+rows) > len(t.hashed.slots):
		t.growHashed(rows)
	}
	t.indexed, t.ascending = true, false
}

func (t *Table) fitsArray() bool {
	bits := t.layout.bits
	return bits <= maxDirectBits && 1<<bits <= directSlotsPerRow*t.rows && 1<<bits <= t.memory.Spare()/spareBytesPerDirectSlot
}

// repack moves the keys from an earlier layout to the present one.
func (t *Table) repack(before *layout) {
	old := t.words
	t.words = make([][]uint64, t.layout.words)
	for i := range t.words {
		t.words[i] = resource.Alloc[uint64](t.memory, t.groups+1)
	}
	if t.groups > 0 {
		numbers, wide := column.NewBatch(len(t.layout.fields)).Columns, new(packer[uint64])
		for groups := range Range(1, t.groups+1) {
			before.unpack(numbers, old, groups)
			for i, word := range t.words {
				copy(word[groups[0]:], wide.pack(&t.layout, i, numbers, len(groups)))
			}
		}
	}
	t.freeWords(old)
}

// Range yields the numbers from start up to end, a batch at a time.
func Range(start, end int) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		groups := make([]uint32, min(end-start, column.BatchRows))
		for ; start < end; start += len(groups) {
			groups = groups[:min(len(groups), end-start)]
			for i := range groups {
				groups[i] = uint32(start + i)
			}
			if !yield(groups) {
				return
			}
		}
	}
}

func (t *Table) dropIndex() {
	resource.Free(t.memory, t.direct)
	resource.Free(t.memory, t.hashed.slots)
	t.direct, t.hashed.slots, t.indexed = nil, nil, false
}

func (t *Table) indexDirectly() {
	t.dropIndex()
	t.direct = resource.AllocZeroed[uint32](t.memory, 1<<t.layout.bits)
	for group := 1; group <= t.groups; group++ {
		t.direct[t.words[0][group]] = uint32(group)
	}
}

func (t *Table) addDirect(key uint32) {
	t.groups++
	t.direct[key], t.words[0][t.groups] = uint32(t.groups), uint64(key)
}

// insert returns each row's group, and adds the keys that are new; admit has made room for them. It takes the
// cheapest way that the table allows: arithmetic if it is saturated, an array indexed by the packed key, or else
// hashing.
func (t *Table) insert(numbers []*column.Vector, rows int, live bitmap.Mask) []uint32 {
	if groups := t.computeGroups(numbers, rows); groups != nil {
		for dead := range live.Missing(rows) {
			groups[dead] = aggregate.Discard
		}
		return groups
	}
	c := &t.cursor
	c.groups = sized(c.groups, rows)
	if t.direct == nil {
		if live != nil {
			clear(c.groups)
		}
		c.probe(numbers, rows, live, true)
		return c.groups
	}
	packed := c.narrow.pack(&t.layout, 0, numbers, rows)
	groups, direct := c.groups[:len(packed)], t.direct
	lookUp(groups, direct, packed)
	c.unmet = (&column.Batch{Len: rows, Live: live}).LiveCopy(c.unmet)
	simd.KeepRange(c.unmet, groups, 0, 0)
	c.rows = positionsOf(c.rows, c.unmet)
	t.addEachDirect(groups, packed, c.rows)
	for dead := range live.Missing(rows) {
		groups[dead] = aggregate.Discard
	}
	return groups
}

// addEachDirect is addDirect for the keys of some rows, which may repeat. It has no branch, since they do so in no pattern.
func (t *Table) addEachDirect(groups, packed []uint32, rows []uint16) {
	direct, words, last := t.direct, t.words[0], uint32(t.groups)
	for _, row := range rows {
		key := packed[row]
		isNew := isZero(direct[key])
		words[last+1] = uint64(key)
		last += isNew
		direct[key] |= last & -isNew
		groups[row] = direct[key]
	}
	t.groups = int(last)
}

// lookUp has no branch, so its cache misses overlap.
func lookUp(groups, direct, packed []uint32) {
	groups = groups[:len(packed)]
	for row, key := range packed {
		groups[row] = direct[key]
	}
}

// A Cursor is the scratch space with which one goroutine reads a table.
type Cursor struct {
	table                 *Table
	bytes                 packer[uint8]
	narrow                packer[uint32]
	wide                  []packer[uint64]
	words                 [][]uint64
	hashes                []uint64
	rows                  []uint16
	groups, dense, starts []uint32
	numbers               column.Batch
	unmet                 bitmap.Mask
	scratch               column.Vector
}

// Index lets cursors Find keys in a table that may have needed no index so far.
func (t *Table) Index() {
	if t.groups > 0 {
		t.index(0)
	}
}

// NewCursor returns a cursor for one goroutine.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t} }

// Keys returns the numbers of some groups, Narrow, valid until the next call.
func (c *Cursor) Keys(groups []uint32) []*column.Vector {
	c.numbers.SetWidth(len(c.table.layout.fields))
	c.table.layout.unpack(c.numbers.Columns, c.table.words, groups)
	return c.numbers.Columns
}

// Find leaves in live the rows whose keys the table has, and returns by row the groups of those.
func (c *Cursor) Find(numbers []*column.Vector, rows int, live bitmap.Mask) []uint32 {
	t := c.table
	c.groups = sized(c.groups, rows)
	if t.groups == 0 {
		clear(live)
		return c.groups
	}
	t.layout.keepWithin(numbers, live, &c.scratch)
	if t.direct == nil {
		c.probe(numbers, rows, live, false)
	} else {
		// Rows that are not live may lie outside the array; the mask brings them inside.
		packed := c.narrow.pack(&t.layout, 0, numbers, rows)
		groups, direct, mask := c.groups[:len(packed)], t.direct, uint32(len(t.direct)-1)
		for row, key := range packed {
			groups[row] = direct[key&mask]
		}
	}
	simd.KeepRange(live, c.groups, 1, ^uint32(0))
	return c.groups
}
