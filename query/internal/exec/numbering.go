package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// withMorsel returns an operator that adds the number of each row's morsel. That, and the order in
// which one worker meets the rows, gives back the order of the input.
func (x *execution) withMorsel(input *operator) *operator {
	return withNumbers(input, x.privateColumn(column.BigInt), func(v *column.Vector, rows int, morsel, _ int64) {
		v.ResetConstant(column.NewInt(column.BigInt, morsel), rows)
	})
}

// withPlace returns an operator that adds numbers which grow in the order of the rows.
func withPlace(input *operator, place *expr.Column) *operator {
	const morselShift = 36
	return withNumbers(input, place, func(v *column.Vector, rows int, morsel, before int64) {
		column.WrapNarrow(v, column.BigInt, column.AllPositions(rows), morsel<<morselShift+before, uint64(rows-1))
	})
}

// withNumbers adds a column that number makes from the batch's morsel, and how many of its rows have come before.
func withNumbers(input *operator, added *expr.Column, number func(v *column.Vector, rows int, morsel, before int64)) *operator {
	op := *input
	op.columns = append(slices.Clip(input.columns), added)
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return input.run(ctx, filters, to.through(func(worker int, next push) (push, error) {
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

// numbered returns a view of b with a last column that counts from first.
func numbered(b *column.Batch, first int) *column.Batch {
	numbers := new(column.Vector)
	column.WrapNarrow(numbers, column.BigInt, column.AllPositions(b.Len), int64(first), uint64(b.Len-1))
	return &column.Batch{Len: b.Len, Columns: append(slices.Clip(b.Columns), numbers)}
}

// label adds a column of numbers, drawn row by row in order from a sequence that starts anew for each run.
func (x *execution) label(input *operator, newSequence func() func() int64) (*operator, *expr.Column) {
	c := x.privateColumn(column.BigInt)
	return x.serially(input, append(slices.Clip(input.columns), c), func(_ context.Context, next push) push {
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
