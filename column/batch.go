package column

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// BatchRows is the most rows in a batch that a Source or an operator produces.
const BatchRows = 2048

// A Batch is some rows, by column. Like its vectors, it belongs to whoever made it.
type Batch struct {
	Len     int
	Columns []*Vector

	// Live has the rows that count, or is nil if all do. It spares a filter that keeps most rows
	// from copying them. The other rows hold safe elements, and must cause no error.
	Live bitmap.Mask
}

// NewBatch returns a batch of that many empty vectors.
func NewBatch(columns int) *Batch {
	b := new(Batch)
	b.SetWidth(columns)
	return b
}

// SetWidth gives a batch that owns its vectors that many of them.
func (b *Batch) SetWidth(columns int) {
	if len(b.Columns) == columns {
		return
	}
	vectors := make([]Vector, columns)
	b.Columns = make([]*Vector, columns)
	for i := range vectors {
		b.Columns[i] = &vectors[i]
	}
}

// Rows returns the number of live rows.
func (b *Batch) Rows() int {
	if b.Live == nil {
		return b.Len
	}
	return b.Live.Count()
}

// LiveCopy returns a mask of the live rows that the caller may change, in scratch's memory if it can.
func (b *Batch) LiveCopy(scratch bitmap.Mask) bitmap.Mask {
	if b.Live == nil {
		return scratch.Filled(b.Len)
	}
	return append(scratch[:0], b.Live...)
}

// RowsWithin returns how many rows of some width make a batch that takes at most so many bytes, or else one.
func RowsWithin(bytes int, rowBytes int64) int {
	return int(max(min(int64(bytes)/max(rowBytes, 1), BatchRows), 1))
}

// Slice makes b a view of the rows from start up to end of src, all of whose rows are live.
func (b *Batch) Slice(src *Batch, start, end int) {
	b.SetWidth(len(src.Columns))
	b.Len, b.Live = end-start, nil
	for i, v := range src.Columns {
		b.Columns[i].Slice(v, start, end)
	}
}

// Project makes b refer to some of src's vectors. Such a batch does not own them.
func (b *Batch) Project(src *Batch, columns []int) {
	b.Len, b.Live, b.Columns = src.Len, src.Live, b.Columns[:0]
	for _, c := range columns {
		b.Columns = append(b.Columns, src.Columns[c])
	}
}

// Clone returns a copy of b in memory from an allocator.
func (b *Batch) Clone(allocator Allocator) *Batch {
	clone := &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns)), Live: slices.Clone(b.Live)}
	for i, v := range b.Columns {
		clone.Columns[i] = v.Clone(allocator)
	}
	return clone
}

// A Compactor drops the dead rows of batches. The zero value is ready.
type Compactor struct {
	out       Batch
	positions []uint16
}

// Compact returns the live rows of b, with no mask. The result is valid until b changes or the next call.
func (c *Compactor) Compact(b *Batch) *Batch {
	if b.Live == nil {
		return b
	}
	rows := b.Live.Count()
	if rows == b.Len {
		c.out.Slice(b, 0, rows)
		return &c.out
	}
	c.out.SetWidth(len(b.Columns))
	c.out.Len = rows
	if len(b.Columns) > 0 {
		c.positions = slices.Grow(c.positions[:0], rows)[:rows]
		simd.Positions(c.positions, b.Live, 0)
	}
	for i, v := range b.Columns {
		c.out.Columns[i].compact(v, b.Live, c.positions)
	}
	return &c.out
}

// A Chunk is consecutive rows as several batches, all of whose rows are live.
type Chunk []*Batch

// Rows returns the number of rows.
func (c Chunk) Rows() int {
	rows := 0
	for _, b := range c {
		rows += b.Len
	}
	return rows
}

// Column returns the parts of one column, as Vector.Concat takes them.
func (c Chunk) Column(index int) []*Vector {
	parts := make([]*Vector, len(c))
	for i, b := range c {
		parts[i] = b.Columns[index]
	}
	return parts
}
