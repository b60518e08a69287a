package keys

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// While keys arrive in order, as they do from a table sorted or clustered by them, a key is either
// the last one or new. A table then needs no index, and builds one only when the order breaks.

// minAscendingBits is the size of key below which an array is as fast, and stays in the cache.
const minAscendingBits = 14

// Ascending reports whether the keys have so far come in order, and the table has no index.
func (t *Table) Ascending() bool { return t.ascending && t.layout.bits >= minAscendingBits }

// appendAscending sets the cursor's groups and reports true, unless the keys break the order.
func (t *Table) appendAscending(numbers []*column.Vector, rows int, live bitmap.Mask) bool {
	c := &t.cursor
	keys, stored := c.packWords(numbers, rows)[0], t.words[0]
	t.ascending = len(keys) > 0 && slices.IsSorted(keys) && (t.groups == 0 || keys[0] >= stored[t.groups])
	if !t.ascending {
		return false
	}
	c.groups = sized(c.groups, rows)
	groups, group, last := c.groups[:len(keys)], uint32(t.groups), stored[t.groups]
	if live != nil {
		clear(groups)
		for row := range live.Rows() {
			if key := keys[row]; key != last || group == 0 {
				group++
				stored[group], last = key, key
			}
			groups[row] = group
		}
	} else {
		if group == 0 {
			last = ^keys[0]
		}
		for row, key := range keys {
			if key != last {
				group++
			}
			stored[group], groups[row], last = key, group, key
		}
	}
	t.groups = int(group)
	return true
}

// Comparable reports whether Common can be used on two tables.
func Comparable(a, b *Table) bool {
	return a.Ascending() && b.Ascending() && slices.EqualFunc(a.layout.fields, b.layout.fields, func(f, g field) bool {
		return f.base == g.base && f.value == g.value && f.null == g.null
	})
}

// Common returns the groups of the keys that both tables have. Where each has long stretches to
// itself, it takes time for the stretches and not for the keys.
func Common(a, b *Table) (inA, inB []uint32) {
	keysA, keysB := a.words[0][:a.groups+1], b.words[0][:b.groups+1]
	for i, j := 1, 1; i < len(keysA) && j < len(keysB); {
		switch {
		case keysA[i] < keysB[j]:
			i += gallop(keysA[i:], keysB[j])
		case keysA[i] > keysB[j]:
			j += gallop(keysB[j:], keysA[i])
		default:
			inA, inB = append(inA, uint32(i)), append(inB, uint32(j))
			i, j = i+1, j+1
		}
	}
	return inA, inB
}

// gallop returns how many sorted keys are less than target.
func gallop(keys []uint64, target uint64) int {
	reach := 1
	for reach < len(keys) && keys[reach] < target {
		reach *= 2
	}
	less, _ := slices.BinarySearch(keys[:min(reach, len(keys))], target)
	return less
}
