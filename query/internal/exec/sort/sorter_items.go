package sort

import (
	"encoding/binary"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// An item is a row with its current digit. Items sort by their first word, and their last ends with the row.
// They are arrays so that the sort is written once, and compiled for each.
type item interface{ packed | wide }

type (
	// packed is for keys that fit in one word with the row, which halves what the sort has to move.
	packed [1]uint64
	wide   [2]uint64
)

// load sets the digits of the items at the places from first on. At the first step it gives them their rows too.
func load[T item](s *Sorter, items []T, first int, at step) {
	if len(items[0]) == len(wide{}) {
		if at == (step{}) {
			number(resource.Cast[wide](items), first)
		}
		s.loadDigits(resource.Cast[wide](items), at)
		return
	}
	var buffer [512]wide
	for room := uint64(1) << s.rowBits; len(items) > 0; {
		some := buffer[:min(len(items), len(buffer))]
		number(some, first)
		s.loadDigits(some, at)
		for i := range some {
			items[i][0] = some[i][0]*room | some[i][1]
		}
		items, first = items[len(some):], first+len(some)
	}
}

func number(items []wide, first int) {
	for i := range items {
		items[i][1] = uint64(first + i)
	}
}

func copyRows[T item](rows []uint32, items []T, rowBits int) {
	rows = rows[:len(items)]
	mask := uint64(1)<<rowBits - 1
	for i := range items {
		rows[i] = uint32(items[i][len(items[i])-1] & mask)
	}
}

// loadDigits sets the digits of items.
func (s *Sorter) loadDigits(items []wide, at step) {
	d := &s.digits[at.digit]
	if d.text != nil {
		loadText(items, d, at.offset)
		return
	}
	for i, f := range d.fields {
		// Multiplying shifts the earlier fields up, or clears what the first one finds.
		room := uint64(min(i, 1)) << f.width
		switch {
		case f.nulls:
			for i := range items {
				items[i][0] = items[i][0]*room | (f.values.Nulls.Bit(int(items[i][1])) ^ f.flip)
			}
		case f.values.Lane == column.Lane8:
			loadOffsets(items, f, room, column.Values[uint8](f.values))
		case f.values.Lane == column.Lane16:
			loadOffsets(items, f, room, column.Values[uint16](f.values))
		case f.values.Lane == column.Lane32:
			loadOffsets(items, f, room, column.Values[uint32](f.values))
		default:
			loadOffsets(items, f, room, column.Values[uint64](f.values))
		}
	}
}

func loadOffsets[T uint8 | uint16 | uint32 | uint64](items []wide, f field, room uint64, offsets []T) {
	nulls, flip := f.values.Nulls, f.flip
	if nulls == nil {
		for i := range items {
			it := &items[i]
			it[0] = it[0]*room | (uint64(offsets[it[1]]) ^ flip)
		}
		return
	}
	for i := range items {
		it := &items[i]
		it[0] = it[0]*room | (uint64(offsets[it[1]])^flip)&(nulls.Bit(int(it[1]))-1)
	}
}

// pastCommonBytes returns where the strings of some items, which agree up to an offset, first differ or end. Repeated strings
// and long shared starts would otherwise take a pass, with a cache miss for each row, for every seven bytes.
func pastCommonBytes(v *column.Vector, items []wide, offset int) int {
	spans := column.Values[column.Span](v)
	common := spans[items[0][1]].In(v.Heap)[offset:]
	for _, it := range items[1:] {
		if common = common[:simd.CommonPrefix(common, spans[it[1]].In(v.Heap)[offset:])]; len(common) < textBytes {
			return offset
		}
	}
	return offset + len(common)
}

func loadText(items []wide, d *digit, offset int) {
	spans, heap, nulls := column.Values[column.Span](d.text), d.text.Heap, d.text.Nulls
	for i := range items {
		if nulls != nil && nulls.Has(int(items[i][1])) {
			items[i][0] = d.flip
			continue
		}
		span := spans[items[i][1]]
		start, left := span.Start()+offset, span.Len()-offset
		var word uint64
		if start+8 <= len(heap) {
			word = binary.BigEndian.Uint64(heap[start:])
		} else {
			var padded [8]byte
			copy(padded[:], heap[start:])
			word = binary.BigEndian.Uint64(padded[:])
		}
		word &^= ^uint64(0) >> (8 * min(left, textBytes))
		items[i][0] = (word | uint64(min(left, textBytes+1))) ^ d.flip
	}
}
