package keys

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Distinct is a Table with its own Codec. It numbers the different keys that one goroutine has seen.
type Distinct struct {
	*Table
	codec   *Codec
	Encoder *Encoder
	Width   int
}

// NewDistinct returns an empty set for keys of those types.
func NewDistinct(memory *resource.Account, types []column.Type) *Distinct {
	codec := NewCodec(memory, types, 1)
	return &Distinct{NewTable(memory, codec.Numbers()), codec, codec.NewEncoder(), len(types)}
}

// Free gives back the memory of the table and the codec.
func (s *Distinct) Free() {
	s.Table.Free()
	s.codec.Free()
}

// KeepNew adds the keys in b's first columns, and makes out a view of the rows that brought a new one.
func (s *Distinct) KeepNew(out, b *column.Batch) *column.Batch {
	out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
	s.InsertNew(s.Encoder.Encode(b.Columns[:s.Width], nil), b.Len, out.Live)
	return out
}
