package segment

import (
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

// Meta is a segment's zone map, and how the segment is stored. It is kept apart from the segment, so that planning and
// pruning need not load that.
type Meta struct {
	Rows, Nulls int
	// Min and Max bound the values that are not NULL, in the order of column.Compare. They are NULL
	// if there is no such value or no bound. Unless Truncated, both are values of some row.
	Min, Max  column.Value
	Truncated bool
	// Ascending says that there is no NULL, and that no value is less than the one before it.
	Ascending bool
	// Distinct is a rough number of different values.
	Distinct int

	// Encoding names the outermost encoding, and Zstd says whether zstd is applied over it.
	Encoding string
	Zstd     bool
	// Settled says that the segment was encoded for size, so that encoding it again would gain nothing.
	Settled bool
	// Size is the number of stored bytes. If it is zero every row is Min, and there is nothing to load.
	Size int
	// UsesDictionary says that the rows are codes, none above MaxCode, of the column's dictionary.
	UsesDictionary bool
	MaxCode        uint32
	// References are the segments that Load reads beside this one.
	References []Reference
}

// ConstantMeta describes rows that all have one value, such as those of a column that was added
// after they were written. AppendBinary cannot store a nested value other than NULL.
func ConstantMeta(value column.Value, rows int) Meta {
	m := Meta{Rows: rows, Min: value, Max: value, Encoding: constantName}
	if value.IsNull() {
		m.Nulls = rows
	} else {
		m.Ascending, m.Distinct = true, 1
	}
	return m
}

// IsConstant reports whether the segment has no stored bytes.
func (m *Meta) IsConstant() bool { return m.Size == 0 }

// Stats returns the statistics in the form that filters and the planner take.
func (m *Meta) Stats() column.Stats {
	return column.Stats{Min: m.Min, Max: m.Max, NoNulls: m.Nulls == 0, OnlyNulls: m.Nulls == m.Rows, Distinct: int64(m.Distinct)}
}

func (m *Meta) flags() [5]*bool {
	return [...]*bool{&m.Truncated, &m.Ascending, &m.Zstd, &m.UsesDictionary, &m.Settled}
}

// hasReferences is the bit after those of flags.
const hasReferences = 1 << 5

// AppendBinary appends the form that ParseMeta reads.
func (m *Meta) AppendBinary(dst []byte) []byte {
	var flags byte
	for i, flag := range m.flags() {
		if *flag {
			flags |= 1 << i
		}
	}
	if len(m.References) == 0 {
		dst = append(dst, flags)
	} else {
		dst = compress.AppendCount(append(dst, flags|hasReferences), len(m.References))
		for _, r := range m.References {
			dst = compress.AppendCount(compress.AppendCount(dst, r.Slot), r.Size)
		}
	}
	for _, n := range [...]int{m.Rows, m.Nulls, m.Distinct, m.Size, int(m.MaxCode)} {
		dst = compress.AppendCount(dst, n)
	}
	return appendBound(appendBound(compress.AppendSized(dst, m.Encoding), m.Min), m.Max)
}

// ParseMeta reads the Meta of a column of type t, and returns the bytes after it. The result does
// not refer to data.
func ParseMeta(data []byte, t column.Type) (m Meta, rest []byte, err error) {
	c := compress.NewCursor(data)
	flags := c.Byte()
	for i, flag := range m.flags() {
		*flag = flags>>i&1 != 0
	}
	if flags&hasReferences != 0 {
		m.References = make([]Reference, c.Count(maxReferences))
		for i := range m.References {
			m.References[i] = Reference{Slot: c.Count(math.MaxUint16), Size: c.Count(maxBytes)}
		}
	}
	m.Rows = c.Count(MaxRows)
	m.Nulls, m.Distinct, m.Size, m.MaxCode = c.Count(m.Rows), c.Count(m.Rows), c.Count(maxBytes), uint32(c.Uint())
	m.Encoding = string(c.Sized())
	m.Min, m.Max = parseBound(c, t), parseBound(c, t)
	return m, c.Rest(), c.Err()
}

func appendBound(dst []byte, v column.Value) []byte {
	if v.IsNull() || v.Type.IsNested() {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	if v.Type.Class() == column.ClassBytes {
		return compress.AppendSized(dst, v.Text())
	}
	bits := v.Wide()
	return binary.AppendVarint(binary.AppendVarint(dst, int64(bits.Lo)), bits.Hi)
}

func parseBound(c *compress.Cursor, t column.Type) column.Value {
	switch {
	case c.Byte() == 0 || !c.Require(!t.IsNested(), "a nested column has a bound"):
		return column.NullOf(t)
	case t.Class() == column.ClassBytes:
		return column.NewText(t, string(c.Sized()))
	}
	return column.NewWide(t, column.Int128{Lo: uint64(c.Int()), Hi: c.Int()})
}
