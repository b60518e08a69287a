package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
)

// A keySet numbers the keys that one goroutine has met.
type keySet struct {
	*keys.Table
	codec   *keys.Codec
	encoder *keys.Encoder
	width   int
}

func (x *execution) newKeySet(types []column.Type) *keySet { return newKeySet(x.memory, types) }

func newKeySet(memory *resource.Account, types []column.Type) *keySet {
	codec := keys.NewCodec(memory, types, 1)
	return &keySet{keys.NewTable(memory, codec.Numbers()), codec, codec.NewEncoder(), len(types)}
}

func (s *keySet) free() {
	s.Free()
	s.codec.Free()
}

// keepNew adds the keys in b's first columns, and makes out a view of the rows that brought a new one.
func (s *keySet) keepNew(out, b *column.Batch) *column.Batch {
	out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
	s.InsertNew(s.encoder.Encode(b.Columns[:s.width], nil), b.Len, out.Live)
	return out
}

// unseen returns an operator that keeps the rows whose first columns are a key that is new to seen.
func (x *execution) unseen(input *operator, seen *keySet) *operator {
	return x.serially(input, input.columns, func(_ context.Context, next push) push {
		out, next := new(column.Batch), thinned(next)
		return func(b *column.Batch) error { return next(seen.keepNew(out, b)) }
	})
}
