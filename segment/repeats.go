package segment

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/catalog"
)

// repeats are rows that a scanner delivers as Constant vectors, so that an aggregate takes many in one step.
type repeats struct {
	counts  []int
	values  []column.Value // row after row
	at      int
	counted []compress.ValueCount
}

func (r *repeats) reset() { r.counts, r.values, r.at = r.counts[:0], r.values[:0], 0 }

// next makes out a batch of one row's copies, and reports false if there is none left.
func (r *repeats) next(out *column.Batch) bool {
	if r.at == len(r.counts) {
		return false
	}
	out.Len = min(r.counts[r.at], column.BatchRows)
	for i, v := range out.Columns {
		v.ResetConstant(r.values[r.at*len(out.Columns)+i], out.Len)
	}
	r.counts[r.at] -= out.Len
	if r.counts[r.at] == 0 {
		r.at++
	}
	return true
}

// repeatBounds answers column.NeedBounds from the zone maps, if they are exact, by making up rows that agree with them.
// Each column gets its least value once, then its greatest, then its NULLs.
func (s *Scanner) repeatBounds() bool {
	rows := s.group.Rows()
	starts := []int{0, 1, rows}
	for _, in := range s.wanted {
		if in.index == catalog.RowID {
			return false
		}
		m := s.group.Meta(in.index)
		if m.Truncated || m.Nulls < rows && (m.Min.IsNull() || m.Max.IsNull()) {
			return false
		}
		starts = append(starts, rows-m.Nulls)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	r := &s.repeats
	for i, start := range starts[:len(starts)-1] {
		r.counts = append(r.counts, starts[i+1]-start)
		for _, in := range s.wanted {
			switch m := s.group.Meta(in.index); {
			case start >= rows-m.Nulls:
				r.values = append(r.values, column.NullOf(m.Min.Type))
			case start == 0:
				r.values = append(r.values, m.Min)
			default:
				r.values = append(r.values, m.Max)
			}
		}
	}
	return true
}

// repeatCounted takes out of the live rows those that the only column's encoding can count, and returns how many.
func (s *Scanner) repeatCounted(in *input) (taken int) {
	x := in.numbers()
	if x == nil {
		return 0
	}
	r := &s.repeats
	repeat := func(value column.Value, rows int) {
		r.counts, r.values, taken = append(r.counts, rows), append(r.values, value), taken+rows
	}
	if in.root.nulls != nil {
		s.live.AndNot(in.root.nulls)
		if nulls := s.left - s.live.Count(); nulls > 0 {
			repeat(column.NullOf(in.root.typ), nulls)
		}
	}
	r.counted = x.AppendValueCounts(r.counted[:0], s.live)
	for _, count := range r.counted {
		repeat(in.valueOf(count.Value), count.Rows)
	}
	return taken
}

// numbers returns the stream of a segment of integers or codes, or else nil.
func (in *input) numbers() *compress.Ints {
	if in.root == nil {
		return nil
	}
	switch x := in.root.values.(type) {
	case integers:
		return x.Ints
	case codes:
		return x.Ints
	}
	return nil
}

// valueOf returns what one of the numbers stands for.
func (in *input) valueOf(number int64) column.Value {
	if in.dictionary != nil {
		return column.NewText(in.root.typ, string(in.dictionary.Entries().Bytes(int(number))))
	}
	return column.NewInt(in.root.typ, number)
}

// readUniform makes v a Constant if the blocks of some rows all have one value.
func (in *input) readUniform(v *column.Vector, rows *selection) bool {
	x := in.numbers()
	if x == nil {
		return false
	}
	value, _ := x.Bounds(rows.blocks[0].Block)
	for i := range rows.blocks {
		block := rows.blocks[i].Block
		if lo, hi := x.Bounds(block); lo != value || hi != value {
			return false
		}
		if in.root.nulls != nil && bitmap.Mask(compress.BlockMask(in.root.nulls, block)).Any() {
			return false
		}
	}
	v.ResetConstant(in.valueOf(value), rows.count)
	return true
}
