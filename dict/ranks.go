package dict

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"sync"
)

// rankCache holds the ranks of the longest snapshot that asked for them.
type rankCache struct {
	sync.Mutex
	ranks []uint32
}

// ranksOf returns the ranks of the first length entries, and sorts only those it has never sorted.
func (r *resident) ranksOf(length int) []uint32 {
	cache := &r.ranks
	cache.Lock()
	defer cache.Unlock()
	if len(cache.ranks) == length {
		return cache.ranks
	}
	order := invert(cache.ranks)
	if length < len(order) {
		return invert(slices.DeleteFunc(order, func(code uint32) bool { return int(code) >= length }))
	}
	cache.ranks = invert(r.table.Load().extendOrder(order, length))
	r.meter.set(rankMemory, 4*int64(length))
	return cache.ranks
}

// invert turns ranks into codes in sorted order, and back.
func invert(permutation []uint32) []uint32 {
	inverse := make([]uint32, len(permutation))
	for i, p := range permutation {
		inverse[p] = uint32(i)
	}
	return inverse
}

// extendOrder merges the codes from len(order) up to length into order.
func (t *table) extendOrder(order []uint32, length int) []uint32 {
	added := make([]uint64, length-len(order))
	for i := range added {
		added[i] = uint64(len(order) + i)
	}
	t.sortCodes(added, 0)
	merged := make([]uint32, 0, length)
	for _, item := range added {
		value := t.entry(uint32(item))
		after := func(i int) bool { return bytes.Compare(t.entry(order[i]), value) > 0 }
		reach := 1 // galloping is cheap both for few and for many new entries
		for reach < len(order) && !after(reach-1) {
			reach *= 2
		}
		before := sort.Search(min(reach, len(order)), after)
		merged, order = append(append(merged, order[:before]...), uint32(item)), order[before:]
	}
	return append(merged, order...)
}

// sortCodes sorts the codes in the low halves of items, whose entries agree on their first depth
// bytes. It puts the next four bytes in the high halves, so that most comparisons are of integers.
func (t *table) sortCodes(items []uint64, depth int) {
	const fewItems, deepest = 8, 128
	if len(items) <= fewItems || depth >= deepest {
		slices.SortFunc(items, func(a, b uint64) int { return bytes.Compare(t.entry(uint32(a)), t.entry(uint32(b))) })
		return
	}
	for i, item := range items {
		var key [4]byte
		if value := t.entry(uint32(item)); depth < len(value) {
			copy(key[:], value[depth:])
		}
		items[i] = uint64(binary.BigEndian.Uint32(key[:]))<<32 | uint64(uint32(item))
	}
	slices.Sort(items)
	for len(items) > 0 {
		ties := 1
		for ties < len(items) && items[ties]>>32 == items[0]>>32 {
			ties++
		}
		if ties > 1 {
			t.sortCodes(items[:ties], depth+4)
		}
		items = items[ties:]
	}
}
