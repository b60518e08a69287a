package function

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// InSet returns the predicate that its argument is one of some values of type t, none of them NULL.
func InSet(t column.Type, values []column.Value) *Scalar {
	f := stateful(column.Boolean, func(*call) (kernel, error) {
		switch t.Class() {
		case column.ClassInt, column.ClassWide:
			return numberSet(values), nil
		case column.ClassBytes:
			return textSet(values), nil
		}
		return sortedSet(values), nil
	}, t)
	f.Name = "in"
	return &f
}

func sortedSet(values []column.Value) kernel {
	var sorted []column.Value
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		if sorted == nil {
			sorted = slices.SortedFunc(slices.Values(values), column.Compare)
		}
		for _, i := range c.rows {
			_, found := slices.BinarySearchFunc(sorted, c.args[0].Value(int(i)), column.Compare)
			keepIf(keep, i, found)
		}
		return nil
	}}
}

// A slotTable is a hash table of the positions, counted from one, of the members of a set.
type slotTable []uint32

func newSlotTable(members int, hash func(member int) uint64) slotTable {
	table := make(slotTable, 4<<bits.Len(uint(members)))
	for member := range members {
		slot := table.first(hash(member))
		for table[slot] != 0 {
			slot = table.next(slot)
		}
		table[slot] = uint32(member + 1)
	}
	return table
}

func (t slotTable) first(hash uint64) int { return int(hash>>32) & (len(t) - 1) }
func (t slotTable) next(slot int) int     { return (slot + 1) & (len(t) - 1) }

func hashInt(v int64) uint64 {
	hi, lo := bits.Mul64(uint64(v), 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xbf58476d1ce4e5b9
}

// numberSet tests int64s with a bitset if the members lie close enough together, or else by hashing.
func numberSet(values []column.Value) kernel {
	members := make([]int64, 0, len(values))
	r := bounds{math.MaxInt64, math.MinInt64}
	for _, v := range values {
		if n, fits := v.Wide().Int64(); fits {
			members, r = append(members, n), bounds{min(r.lo, n), max(r.hi, n)}
		}
	}
	k := sortedSet(values)
	if len(members) > 0 && r.spread() < uint64(1<<14+256*len(members)) {
		set := bitmap.New(int(r.spread()) + 1)
		for _, n := range members {
			set.Set(int(n - r.lo))
		}
		k.directTest = func(_ *call, args []*column.Vector, keep bitmap.Mask) bool {
			if hasLanes(args[0]) {
				args[0].KeepInSet(keep, r.lo, set)
			}
			return hasLanes(args[0])
		}
		return k
	}
	slices.Sort(members)
	members = slices.Compact(members)
	table := newSlotTable(len(members), func(member int) uint64 { return hashInt(members[member]) })
	k.directTest = func(c *call, args []*column.Vector, keep bitmap.Mask) bool {
		if !hasLanes(args[0]) {
			return false
		}
		numbers := offsetsIn(c.room(0, column.Lane64), args[0], uint64(args[0].Base))
		for row := range keep.Rows() {
			n := int64(numbers[row])
			slot := table.first(hashInt(n))
			for table[slot] != 0 && members[table[slot]-1] != n {
				slot = table.next(slot)
			}
			keepIf(keep, uint16(row), table[slot] != 0)
		}
		return true
	}
	return k
}

func textSet(values []column.Value) kernel {
	members := make([]string, len(values))
	for i, v := range values {
		members[i] = v.Text()
	}
	slices.Sort(members)
	members = slices.Compact(members)
	table := newSlotTable(len(members), func(member int) uint64 { return xxh3.HashString(members[member]) })
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		in := c.texts(0)
		for _, i := range c.rows {
			text := in.at(i)
			slot := table.first(xxh3.Hash(text))
			for table[slot] != 0 && members[table[slot]-1] != string(text) {
				slot = table.next(slot)
			}
			keepIf(keep, i, table[slot] != 0)
		}
		return nil
	}}
}
