package sort

import (
	"context"
	"math/bits"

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
	// key is the number of the Key that it is of.
	key int
}

// A Sorter orders the rows of some keys, by an MSD radix sort. The keys become a list of digits, each a uint64
// per row. Rows are sorted by the first digit, and each run that ties by the next. Integer keys share a digit
// while their ranges allow; a string is as many digits as it takes, seven bytes at a time.
type Sorter struct {
	memory *resource.Account
	arena  *resource.Arena
	rows   int
	keys   []Key
	adding int // the key that addField is for
	digits []digit
	// rowBits is the size of the rows in items.
	rowBits int
	// inOrder has the items after Sort, if they are packed.
	inOrder []packed
}

// NewSorter prepares keys that have that many rows, and must stay unchanged while it is in use.
func NewSorter(memory *resource.Account, keys []Key, rows int) *Sorter {
	s := &Sorter{memory: memory, arena: resource.NewArena(memory), rows: rows, keys: keys, rowBits: bits.Len(uint(rows))}
	for i, key := range keys {
		s.adding = i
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
	case class == column.ClassInterval:
		s.addWide(s.lengthsOf(v), key.Descending)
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

func (s *Sorter) lengthsOf(intervals *column.Vector) *column.Vector {
	out := s.vector()
	out.Reset(column.HugeInt, intervals.Len)
	lengths := column.Values[column.Int128](out)
	for row, value := range column.Values[column.IntervalValue](intervals) {
		lengths[row] = value.Length()
	}
	out.Nulls = intervals.Nulls
	return out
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
	f.key = s.adding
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

// Sort returns the rows in order, with ties as they came.
func (s *Sorter) Sort(ctx context.Context, workers int) ([]uint32, error) {
	sorted := resource.Take[uint32](s.arena, s.rows)
	switch {
	case len(s.digits) == 0:
		for i := range sorted {
			sorted[i] = uint32(i)
		}
		return sorted, nil
	case len(s.digits) == 1 && s.digits[0].text == nil && s.digits[0].bits+s.rowBits <= 64:
		s.inOrder = resource.Take[packed](s.arena, s.rows)
		return sorted, sortItems(ctx, s, workers, s.inOrder, sorted)
	}
	items := resource.Alloc[wide](s.memory, s.rows)
	defer resource.Free(s.memory, items)
	return sorted, sortItems(ctx, s, workers, items, sorted)
}

func sortItems[T item](ctx context.Context, s *Sorter, workers int, items []T, sorted []uint32) error {
	if s.rows > taskRows {
		return sortLong(ctx, s, workers, items, sorted)
	}
	f := finisher[T]{Sorter: s, items: items}
	f.finish(stretch{end: s.rows})
	copyRows(sorted, items, s.rowBits)
	resource.Free(s.memory, f.spare)
	return ctx.Err()
}
