package sort

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// This file reads keys in their order. Packed items still have them, which saves a cache miss for each row.

// shiftOf returns where, in a packed item, the fields of the keys before the given one end.
func (s *Sorter) shiftOf(key int) int {
	shift := s.rowBits
	for _, f := range s.digits[0].fields {
		if f.key >= key {
			shift += f.width
		}
	}
	return shift
}

// Gather makes out the rows of v from place start up to end of sorted, which is the result of Sort.
func (s *Sorter) Gather(out, v *column.Vector, sorted []uint32, start, end int) {
	at := -1
	if s.inOrder != nil && v.Nulls == nil && v.Type.Class() == column.ClassInt {
		at = slices.IndexFunc(s.digits[0].fields, func(f field) bool { return s.keys[f.key].Values == v })
	}
	if at < 0 {
		column.Gather(out, v, sorted[start:end])
		return
	}
	f, items := s.digits[0].fields[at], s.inOrder[start:end]
	shift, mask := s.shiftOf(f.key+1)&63, uint64(1)<<f.width-1
	out.Reset(v.Type, len(items))
	values, base := column.Values[uint64](out)[:len(items)], uint64(f.values.Base)
	for i := range items {
		values[i] = base + (items[i][0]>>shift&mask ^ f.flip)
	}
}

// Starts returns a mask of the first place in sorted, and of those where some of the leading keys
// differ from the place before. sorted need not come from Sort, unless that has been called.
func (s *Sorter) Starts(ctx context.Context, workers int, sorted []uint32, leading int) (bitmap.Mask, error) {
	starts := bitmap.Mask(resource.TakeZeroed[uint64](s.arena, bitmap.Words(len(sorted))))
	starts.SetRange(0, min(1, len(sorted)))
	if leading == 0 || len(s.digits) == 0 {
		return starts, nil
	}
	by := s
	if s.inOrder == nil && leading < len(s.keys) {
		by = NewSorter(s.memory, s.keys[:leading], s.rows)
		defer by.Free()
	}
	buffers := make([][]wide, workers)
	return starts, resource.ForEach(ctx, workers, (len(sorted)-1)/column.BatchRows+1, func(worker, batch int) error {
		first, end := max(batch*column.BatchRows-1, 0), min((batch+1)*column.BatchRows, len(sorted))
		if s.inOrder != nil {
			markChanges(starts, first, s.inOrder[first:end], ^uint64(0)<<s.shiftOf(leading))
			return nil
		}
		items := slices.Grow(buffers[worker][:0], end-first)[:end-first]
		for i, row := range sorted[first:end] {
			items[i][1] = uint64(row)
		}
		for digit := range by.digits {
			by.markChangesIn(starts, first, items, digit)
		}
		buffers[worker] = items
		return nil
	})
}

// markChanges marks the items, at the places from first on, that differ in some bits from the one before.
func markChanges[T item](starts bitmap.Mask, first int, items []T, bits uint64) {
	for i := 1; i < len(items); {
		word, changes := (first+i)>>6, uint64(0)
		for end := min(len(items), word<<6+64-first); i < end; i++ {
			difference := (items[i-1][0] ^ items[i][0]) & bits
			changes |= (difference | -difference) >> 63 << ((first + i) & 63)
		}
		starts[word] |= changes
	}
}

func (s *Sorter) markChangesIn(starts bitmap.Mask, first int, items []wide, digit int) {
	s.loadDigits(items, step{digit: digit})
	text := s.digits[digit].text
	if text == nil {
		markChanges(starts, first, items, ^uint64(0))
		return
	}
	for i := 1; i < len(items); i++ {
		a, b := items[i-1], items[i]
		long := s.after(step{digit: digit}, a[0]).digit == digit
		if a[0] != b[0] || long && string(text.Bytes(int(a[1]))) != string(text.Bytes(int(b[1]))) {
			starts.Set(first + i)
		}
	}
}
