// Package order sorts rows. It is not for users.
//
// The keys become a list of digits, each a uint64 per row. Rows are radix-sorted by the first digit,
// and each run that ties by the next. Integer keys share a digit while their ranges allow; a string
// is as many digits as it takes, seven bytes at a time.
package order

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Key is a column to sort by.
type Key struct {
	Values                 *column.Vector
	Descending, NullsFirst bool
}

// A digit is some fields side by side, or else a string.
type digit struct {
	fields []field
	bits   int
	text   *column.Vector
	flip   uint64
}

// A field is the offsets of a Narrow vector, or its NULLs as one bit.
type field struct {
	values *column.Vector
	nulls  bool
	width  int
	flip   uint64
}

// An item is a row with its current digit.
type item struct {
	key uint64
	row uint32
}

// A Sorter orders the rows of some keys.
type Sorter struct {
	memory *resource.Account
	arena  *resource.Arena
	rows   int
	digits []digit
}

// NewSorter prepares keys that have that many rows, and must stay unchanged while it is in use.
func NewSorter(memory *resource.Account, keys []Key, rows int) *Sorter {
	s := &Sorter{memory: memory, arena: resource.NewArena(memory), rows: rows}
	for _, key := range keys {
		if key.Values.Form != column.Constant && rows > 0 {
			s.addKey(key)
		}
	}
	return s
}

// Free gives back the sorter's memory, with that of its results.
func (s *Sorter) Free() { s.arena.Free() }

func (s *Sorter) vector() *column.Vector { return column.NewVectorIn(s.arena) }

func (s *Sorter) addKey(key Key) {
	v := key.Values
	if v.Nulls != nil {
		s.addField(field{values: v, nulls: true, width: 1}, key.NullsFirst)
	}
	switch class := v.Type.Class(); {
	case class == column.ClassInt || v.Form == column.Narrow:
		s.addNumbers(v, key.Descending)
	case class == column.ClassFloat:
		numbers := s.vector()
		numbers.ResetToFloatKeys(v)
		s.addNumbers(numbers, key.Descending)
	case class == column.ClassWide:
		s.addWide(v, key.Descending)
	case v.Form == column.Coded && v.Dict.Entries().Len <= 4*v.Len:
		s.addNumbers(s.ranksOf(v), key.Descending)
	case class == column.ClassBytes:
		s.addText(v.Flatten(s.vector()), key.Descending)
	default:
		text := s.vector()
		text.ResetToOrderKeys(v)
		s.addText(text, key.Descending)
	}
}

func (s *Sorter) addNumbers(v *column.Vector, descending bool) {
	v = v.Narrowed(s.vector())
	s.addField(field{values: v, width: bits.Len64(v.Spread)}, descending)
}

func (s *Sorter) addWide(v *column.Vector, descending bool) {
	high, low := s.vector(), s.vector()
	high.Reset(column.BigInt, v.Len)
	low.Reset(column.BigInt, v.Len)
	for row, value := range column.Values[column.Int128](v) {
		column.Values[int64](high)[row], column.Values[uint64](low)[row] = value.Hi, value.Lo^1<<63
	}
	high.Nulls, low.Nulls = v.Nulls, v.Nulls
	s.addNumbers(high, descending)
	s.addNumbers(low, descending)
}

func (s *Sorter) ranksOf(v *column.Vector) *column.Vector {
	ranks, out := v.Dict.Ranks(), s.vector()
	out.ResetNarrow(column.BigInt, v.Len, column.Lane32, 0, uint64(len(ranks)))
	codes := column.Values[uint32](out)
	column.ConvertOffsets(codes, v, uint32(v.Base))
	for row, code := range codes {
		codes[row] = ranks[code]
	}
	out.Nulls = v.Nulls
	return out
}

func (s *Sorter) addField(f field, flip bool) {
	if f.width == 0 {
		return
	}
	if flip {
		f.flip = 1<<f.width - 1
	}
	if last := len(s.digits) - 1; last < 0 || s.digits[last].text != nil || s.digits[last].bits+f.width > 64 {
		s.digits = append(s.digits, digit{})
	}
	d := &s.digits[len(s.digits)-1]
	d.fields, d.bits = append(d.fields, f), d.bits+f.width
}

func (s *Sorter) addText(v *column.Vector, descending bool) {
	d := digit{text: v}
	if descending {
		d.flip = ^uint64(0)
	}
	s.digits = append(s.digits, d)
}

// A step names a digit and, in a string, the bytes already sorted by.
type step struct{ digit, offset int }

// textBytes of a string make a digit. Its last byte is how many are left, up to one more than that.
const textBytes = 7

// after returns the step that tells apart rows that have the same key at this one.
func (s *Sorter) after(at step, key uint64) step {
	if d := &s.digits[at.digit]; d.text != nil && uint8(key^d.flip) > textBytes {
		return step{at.digit, at.offset + textBytes}
	}
	return step{digit: at.digit + 1}
}

// load sets the keys of items.
func (s *Sorter) load(items []item, at step) {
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
				items[i].key = items[i].key*room | (f.values.Nulls.Bit(int(items[i].row)) ^ f.flip)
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

func loadOffsets[T uint8 | uint16 | uint32 | uint64](items []item, f field, room uint64, offsets []T) {
	nulls, flip := f.values.Nulls, f.flip
	if nulls == nil {
		for i := range items {
			it := &items[i]
			it.key = it.key*room | (uint64(offsets[it.row]) ^ flip)
		}
		return
	}
	for i := range items {
		it := &items[i]
		it.key = it.key*room | (uint64(offsets[it.row])^flip)&(nulls.Bit(int(it.row))-1)
	}
}

func loadText(items []item, d *digit, offset int) {
	spans, heap, nulls := column.Values[column.Span](d.text), d.text.Heap, d.text.Nulls
	for i := range items {
		span := spans[items[i].row]
		if nulls != nil && nulls.Has(int(items[i].row)) {
			span = 0
		}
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
		items[i].key = (word | uint64(min(left, textBytes+1))) ^ d.flip
	}
}

// Sort returns the rows in order, with ties as they came.
func (s *Sorter) Sort(ctx context.Context, workers int) ([]uint32, error) {
	sorted := resource.Take[uint32](s.arena, s.rows)
	if len(s.digits) == 0 {
		for i := range sorted {
			sorted[i] = uint32(i)
		}
		return sorted, nil
	}
	if s.rows > taskRows {
		return sorted, s.sortLong(ctx, workers, sorted)
	}
	f := finisher{Sorter: s, items: resource.Alloc[item](s.memory, s.rows)}
	number(f.items, 0)
	f.finish(stretch{end: s.rows}, sorted)
	resource.Free(s.memory, f.items)
	resource.Free(s.memory, f.spare)
	return sorted, ctx.Err()
}

// Starts returns a mask of the positions in sorted whose keys differ from those before, and the first.
// If the work is cancelled, it leaves some out.
func (s *Sorter) Starts(sorted []uint32) bitmap.Mask {
	starts := bitmap.Mask(resource.Take[uint64](s.arena, bitmap.Words(len(sorted)))).Cleared(len(sorted))
	buffer := make([]item, min(len(sorted), column.BatchRows))
	for first := 0; first < len(sorted)-1 && !s.memory.Cancelled(); first += len(buffer) - 1 {
		rows := sorted[first:min(first+len(buffer), len(sorted))]
		for i, row := range rows {
			buffer[i].row = row
		}
		for d := range s.digits {
			s.markChanges(starts, first, buffer[:len(rows)], d)
		}
	}
	starts.SetRange(0, min(1, len(sorted)))
	return starts
}

func (s *Sorter) markChanges(starts bitmap.Mask, first int, items []item, digit int) {
	s.load(items, step{digit: digit})
	text := s.digits[digit].text
	if text == nil {
		for i := 1; i < len(items); {
			word, changes := (first+i)>>6, uint64(0)
			for end := min(len(items), word<<6+64-first); i < end; i++ {
				difference := items[i-1].key ^ items[i].key
				changes |= (difference | -difference) >> 63 << ((first + i) & 63)
			}
			starts[word] |= changes
		}
		return
	}
	for i := 1; i < len(items); i++ {
		a, b := items[i-1], items[i]
		long := s.after(step{digit: digit}, a.key).digit == digit
		if a.key != b.key || long && string(text.Bytes(int(a.row))) != string(text.Bytes(int(b.row))) {
			starts.Set(first + i)
		}
	}
}
