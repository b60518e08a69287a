package keys

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A table is saturated when it has every combination of the numbers within its bounds, as it soon
// does for codes and dense ids. If its groups are then in key order, a group can be computed from
// its key with SIMD, and the array need not be read.

// combinations returns how many keys the bounds allow, or zero if there may be NULLs. The keys have few bits.
func (l *layout) combinations() int {
	combinations := 1
	for _, f := range l.fields {
		if f.null.width > 0 {
			return 0
		}
		combinations *= int(f.max-f.base) + 1
	}
	return combinations
}

func (t *Table) saturated() bool {
	return t.direct != nil && t.layout.bits > maxMaskBits && t.groups > 0 && t.groups == t.layout.combinations()
}

// WantsRenumbering reports whether a table that Renumbered makes would be faster.
func (t *Table) WantsRenumbering() bool { return t.inKeyOrder == 0 && t.saturated() }

// Renumbered returns a table with the same keys in order, and the groups that they have in t.
func (t *Table) Renumbered() (renumbered *Table, from []uint32) {
	renumbered = NewTable(t.memory, 0)
	renumbered.layout, renumbered.rows, renumbered.inKeyOrder = t.layout.clone(), t.rows, t.groups
	renumbered.admit(nil, t.groups)
	renumbered.indexDirectly()
	renumbered.indexed, renumbered.ascending = true, false
	for key, group := range t.direct {
		if group != 0 {
			renumbered.addDirect(uint32(key))
			from = append(from, group)
		}
	}
	return renumbered, from
}

// computeGroups returns the groups of all rows, or nil if they have to be looked up.
func (t *Table) computeGroups(numbers []*column.Vector, rows int) []uint32 {
	if t.inKeyOrder != t.groups || !t.saturated() {
		return nil
	}
	c := &t.cursor
	c.groups, c.narrow.offsets = sized(c.groups, rows), sized(c.narrow.offsets, rows)
	for i, v := range numbers {
		f, into := &t.layout.fields[i], c.narrow.offsets
		if i == 0 {
			into = c.groups
		}
		base := f.base
		if i == len(numbers)-1 {
			base-- // groups count from one
		}
		offsetsFrom(into, v, base)
		if i > 0 {
			simd.MulAdd(c.groups, c.groups, uint32(f.max-f.base)+1, into)
		}
	}
	return c.groups
}
