package pipeline

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/expr"
)

// WithMorsel returns an operator that adds the number of each row's morsel. That, and the order in
// which one worker meets the rows, gives back the order of the input.
func (x *Execution) WithMorsel(input *Operator) *Operator {
	return withNumbers(input, x.PrivateColumn(column.BigInt), func(v *column.Vector, rows int, morsel, _ int64) {
		v.ResetConstant(column.NewInt(column.BigInt, morsel), rows)
	})
}

// WithRowOrder returns an operator that adds a column of numbers which grow in the order of the rows: the morsel in
// the high bits, and the position within it in the low ones. Workers need not agree on anything to make them.
func WithRowOrder(input *Operator, place *expr.Column) *Operator {
	const morselShift = 36
	return withNumbers(input, place, func(v *column.Vector, rows int, morsel, before int64) {
		column.WrapNarrow(v, column.BigInt, vecops.AllPositions(rows), morsel<<morselShift+before, uint64(rows-1))
	})
}

// withNumbers adds a column that number makes from the batch's morsel, and how many of its rows have come before.
func withNumbers(input *Operator, added *expr.Column, number func(v *column.Vector, rows int, morsel, before int64)) *Operator {
	op := *input
	op.Columns = append(slices.Clip(input.Columns), added)
	op.Run = func(ctx context.Context, filters []RuntimeFilter, to *Sink) error {
		return input.Run(ctx, filters, to.Through(func(worker int, next Push) (Push, error) {
			numbers, out, morsel, before := new(column.Vector), new(column.Batch), 0, 0
			return func(b *column.Batch) error {
				if morsel != to.morsels[worker] {
					morsel, before = to.morsels[worker], 0
				}
				number(numbers, b.Len, int64(morsel), int64(before))
				before += b.Len
				out.Len, out.Live, out.Columns = b.Len, b.Live, append(append(out.Columns[:0], b.Columns...), numbers)
				return next(out)
			}, nil
		}))
	}
	return &op
}

// Numbered returns a view of b with a last column that counts from first.
func Numbered(b *column.Batch, first int) *column.Batch {
	numbers := new(column.Vector)
	column.WrapNarrow(numbers, column.BigInt, vecops.AllPositions(b.Len), int64(first), uint64(b.Len-1))
	return &column.Batch{Len: b.Len, Columns: append(slices.Clip(b.Columns), numbers)}
}

// Label adds a column of numbers, drawn row by row in order from a sequence that starts anew for each run.
func (x *Execution) Label(input *Operator, newSequence func() func() int64) (*Operator, *expr.Column) {
	c := x.PrivateColumn(column.BigInt)
	return x.Serially(input, append(slices.Clip(input.Columns), c), func(_ context.Context, next Push) Push {
		draw, labels, out := newSequence(), new(column.Vector), new(column.Batch)
		return func(b *column.Batch) error {
			labels.Reset(column.BigInt, b.Len)
			for row := range b.Len {
				column.Values[int64](labels)[row] = draw()
			}
			out.Len, out.Columns = b.Len, append(append(out.Columns[:0], b.Columns...), labels)
			return next(out)
		}
	}), c
}
