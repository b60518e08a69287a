package aggregate

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

// valueCounts counts how often each value comes in each group. One hash table, with linear probing, serves all groups.
type valueCounts struct {
	// states has each group's latest entry, or zero.
	states[uint32]
	t column.Type
	// entries has one for each value of each group, after an unused one. held has the value of each.
	entries []countEntry
	held    *column.Vector
	arena   *resource.Arena
	slots   []uint32
	// keep, unless zero, makes this the summary of Misra and Gries, in which a group keeps about that many values.
	keep int
	// finish writes a result for each group.
	finish func(c *valueCounts, groups []uint32, out *column.Vector) error

	compare func(a *column.Vector, i int, b *column.Vector, j int) int
	// fresh has the rows of the current batch that have made entries.
	fresh        []uint32
	keys         []uint64
	flat, picked column.Vector
}

type countEntry struct {
	// key is the value itself if that is a number of 64 bits, and otherwise its hash.
	key   uint64
	count int64
	// earlier is the group's entry before this one.
	group, earlier uint32
}

// counting returns a function of the counts of the values of its first parameter.
func counting(f Func, keep int, finish func(c *valueCounts, groups []uint32, out *column.Vector) error) *Func {
	f.Holistic = true
	f.New = func(memory *resource.Account) Accumulator {
		t := f.Params[0]
		return &valueCounts{states: states[uint32]{memory: memory}, t: t, keep: keep, finish: finish, compare: column.RowComparer(t)}
	}
	return &f
}

func (c *valueCounts) Grow(groups int) {
	c.states.Grow(groups)
	if c.held == nil {
		c.arena = resource.NewArena(c.memory)
		c.held = column.NewVectorIn(c.arena)
		c.held.Reset(c.t, 1)
		c.held.SetNull(0)
		c.entries, c.slots = resource.AllocZeroed[countEntry](c.memory, 1), resource.AllocZeroed[uint32](c.memory, 256)
	}
}

func (c *valueCounts) Free() {
	c.states.Free()
	resource.Free(c.memory, c.entries)
	resource.Free(c.memory, c.slots)
	if c.arena != nil {
		c.arena.Free()
	}
	c.entries, c.slots, c.held, c.arena = nil, nil, nil, nil
}

func (c *valueCounts) Update(args []*column.Vector, rows *Rows) error {
	c.add(args[0], rows.Groups(), nil)
	c.prune()
	return nil
}

// keysOf returns the key of each row of a flat vector, and whether equal keys mean equal values.
func (c *valueCounts) keysOf(v *column.Vector) (keys []uint64, exact bool) {
	if c.t.Class() == column.ClassInt {
		return column.Values[uint64](v), true
	}
	c.keys = slices.Grow(c.keys[:0], v.Len)[:v.Len]
	if c.t.Class() == column.ClassFloat {
		for i, number := range column.Values[float64](v) {
			c.keys[i] = uint64(simd.FloatKey(number))
		}
		return c.keys, true
	}
	function.HashRows(c.keys, v)
	return c.keys, false
}

func (c *valueCounts) slotOf(key uint64, group uint32) int {
	hi, lo := bits.Mul64(key^uint64(group)*0xd6e8feb86659fd93^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	return int((hi ^ lo) * 0x9e3779b97f4a7c15 >> bits.LeadingZeros64(uint64(len(c.slots)-1)))
}

// add counts each row once or, if there are weights, that many times.
func (c *valueCounts) add(v *column.Vector, groups []uint32, weights []int64) {
	v = v.Flatten(&c.flat)
	keys, exact := c.keysOf(v)
	stored := len(c.entries)
	c.makeRoom(len(groups))
	entries, slots := resource.Grow(c.memory, c.entries, stored+len(groups))[:stored], c.slots
	c.fresh = c.fresh[:0]
	same := func(id uint32, row int) bool {
		if int(id) < stored {
			return c.compare(c.held, int(id), v, row) == 0
		}
		return c.compare(v, int(c.fresh[int(id)-stored]), v, row) == 0
	}
	for row, group := range groups {
		if group == Discard {
			continue
		}
		key := keys[row]
		slot := c.slotOf(key, group)
		id := slots[slot]
		for id != 0 && (entries[id].key != key || entries[id].group != group || !exact && !same(id, row)) {
			slot = (slot + 1) & (len(slots) - 1)
			id = slots[slot]
		}
		if id == 0 {
			id = uint32(len(entries))
			entries, c.fresh = append(entries, countEntry{key: key, group: group, earlier: c.all[group]}), append(c.fresh, uint32(row))
			slots[slot], c.all[group] = id, id
		}
		if weights == nil {
			entries[id].count++
		} else {
			entries[id].count += weights[row]
		}
	}
	c.entries = entries
	if len(c.fresh) > 0 {
		column.Gather(&c.picked, v, c.fresh)
		c.held.Append(&c.picked)
	}
}

// makeRoom keeps the table at most half full after that many more entries.
func (c *valueCounts) makeRoom(more int) {
	size := 1 << bits.Len(uint(2*(len(c.entries)+more)))
	if size <= len(c.slots) {
		return
	}
	resource.Free(c.memory, c.slots)
	c.slots = resource.AllocZeroed[uint32](c.memory, size)
	for id := 1; id < len(c.entries); id++ {
		slot := c.slotOf(c.entries[id].key, c.entries[id].group)
		for c.slots[slot] != 0 {
			slot = (slot + 1) & (size - 1)
		}
		c.slots[slot] = uint32(id)
	}
}

// appendEntries appends those of a group, in the order in which their values first came.
func (c *valueCounts) appendEntries(ids []uint32, group uint32) []uint32 {
	first := len(ids)
	for id := c.all[group]; id != 0; id = c.entries[id].earlier {
		ids = append(ids, id)
	}
	slices.Reverse(ids[first:])
	return ids
}

func (c *valueCounts) Merge(other Accumulator, from, to []uint32) error {
	c.take(other.(*valueCounts), from, to)
	c.prune()
	return c.memory.Context().Err()
}

// take adds the values of another's groups, but for those whose count is not positive.
func (c *valueCounts) take(theirs *valueCounts, from, to []uint32) {
	var ids, groups []uint32
	var weights []int64
	var values column.Vector
	flush := func() {
		column.Gather(&values, theirs.held, ids)
		c.add(&values, groups, weights)
		ids, groups, weights = ids[:0], groups[:0], weights[:0]
	}
	var own []uint32
	for i, group := range from {
		own = theirs.appendEntries(own[:0], group)
		for _, id := range own {
			if count := theirs.entries[id].count; count > 0 {
				ids, groups, weights = append(ids, id), append(groups, to[i]), append(weights, count)
			}
			if len(ids) == column.BatchRows {
				flush()
			}
		}
	}
	if len(ids) > 0 {
		flush()
	}
}

// prune bounds a summary. In each group it takes the count of the first value that does not fit off all counts, and
// drops those left with none. No count is then too low by more than the group's rows over keep. The commonest few stay
// in any case, so that there is an answer where no value stands out.
func (c *valueCounts) prune() {
	const slack = 4 // so that most rows between two prunings can make an entry
	if c.keep == 0 || len(c.entries) < slack*c.keep*len(c.all) {
		return
	}
	var ids []uint32
	var counts []int64
	groups := make([]uint32, len(c.all))
	for group := range groups {
		groups[group] = uint32(group)
		if ids, counts = c.appendEntries(ids[:0], uint32(group)), counts[:0]; len(ids) <= c.keep {
			continue
		}
		for _, id := range ids {
			counts = append(counts, c.entries[id].count)
		}
		cut, _ := neighboursIn(c.memory, counts, len(ids)-c.keep-1, len(ids)-c.keep-1)
		spared := c.keep / keptPerWanted
		for _, id := range ids {
			count := &c.entries[id].count
			if *count -= cut; *count == 0 && spared > 0 {
				*count, spared = 1, spared-1
			}
		}
	}
	old := &valueCounts{states: c.states, entries: c.entries, held: c.held, arena: c.arena, slots: c.slots}
	c.all, c.held = nil, nil
	c.Grow(len(groups))
	c.take(old, groups, groups)
	old.Free()
}

func (c *valueCounts) Finish(groups []uint32, out *column.Vector) error {
	return c.finish(c, groups, out)
}

// byValue and byCount order entries, the latter with the commonest first.
func (c *valueCounts) byValue(a, b uint32) int { return c.compare(c.held, int(a), c.held, int(b)) }
func (c *valueCounts) byCount(a, b uint32) int {
	return cmp.Compare(c.entries[b].count, c.entries[a].count)
}

// listed resets out to a list for each group, and returns the entries that are its elements: at most limit, in an order.
func (c *valueCounts) listed(out *column.Vector, t column.Type, groups []uint32, order func(a, b uint32) int, limit int) (ids []uint32, _ error) {
	out.Reset(t, len(groups))
	for i, group := range groups {
		first := len(ids)
		ids = c.appendEntries(ids, group)
		slices.SortFunc(ids[first:], func(a, b uint32) int { return cmp.Or(order(a, b), cmp.Compare(a, b)) })
		if ids = ids[:min(len(ids), first+limit)]; len(ids)-first > column.MaxValueBytes {
			return nil, errTooLong
		}
		column.Values[column.Span](out)[i] = column.NewSpan(first, len(ids)-first)
		if len(ids) == first {
			out.SetNull(i)
		}
	}
	return ids, nil
}
