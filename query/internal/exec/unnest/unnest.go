// Package unnest turns the elements of lists into rows. Several lists advance side by side, and the shorter
// ones are padded with NULL. It is a streaming stage, whose batches stay small however long a list is.
package unnest

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Compile returns the operator of an unnest. Runtime filters on the repeated columns pass through it.
func Compile(x *pipeline.Execution, n *plan.Unnest) (*pipeline.Operator, error) {
	lists := x.BindAll(pipeline.DerefAll(n.Exprs()))
	input, err := x.CompileFor(n.Input, lists...)
	if err != nil {
		return nil, err
	}
	kept := x.Used(input.Columns)
	computed := x.Compute(input, append(expr.Columns(kept), lists...))
	columns := append(slices.Clip(kept), n.Columns()[len(n.Input.Columns()):]...)
	run := func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return computed.Run(ctx, pipeline.Redirect(filters, pipeline.Among(kept)), to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			u := &unnester{columns: columns, kept: len(kept), flat: column.NewBatch(len(lists)), out: column.NewBatch(len(columns))}
			next = x.Slicing(next)
			u.next = func(b *column.Batch) error {
				if err := x.Check(ctx); err != nil {
					return err
				}
				return next(b)
			}
			return u.push, nil
		}))
	}
	return &pipeline.Operator{Columns: columns, Rows: input.Rows, Run: run}, nil
}

// An unnester takes batches of the kept columns and then the lists.
type unnester struct {
	columns   []*expr.Column
	kept      int
	next      pipeline.Push
	flat, out *column.Batch
	lists     []*column.Vector
	// lengths has those of each list in turn, and longest the greatest of each live row.
	lengths, longest []uint32

	vecops.Expansion
	positions []uint32
}

// measure sets u.lists, u.lengths and u.longest for a batch. A NULL list is empty.
func (u *unnester) measure(b *column.Batch) {
	u.lists, u.lengths, u.longest = u.lists[:0], u.lengths[:0], append(u.longest[:0], make([]uint32, b.Len)...)
	for i, list := range b.Columns[u.kept:] {
		list = list.Flatten(u.flat.Columns[i])
		u.lists, u.lengths = append(u.lists, list), append(u.lengths, make([]uint32, b.Len)...)
		if list.Type.Class() != column.ClassList {
			continue
		}
		lengths := u.lengths[i*b.Len:]
		for row, span := range column.Values[column.Span](list) {
			lengths[row] = uint32(span.Len())
		}
		clearRows(lengths, list.Nulls)
		for row, length := range lengths {
			u.longest[row] = max(u.longest[row], length)
		}
	}
	for row := range b.Live.Missing(b.Len) {
		u.longest[row] = 0
	}
}

// clearRows zeroes the lengths of some rows. Naming bitmap here also lets the compiler inline the mask's
// iterators, which it does not do for a package that is only imported indirectly.
func clearRows(lengths []uint32, rows bitmap.Mask) {
	for row := range rows.Rows() {
		lengths[row] = 0
	}
}

func (u *unnester) push(b *column.Batch) error {
	u.measure(b)
	return u.Each(u.longest, func() error { return u.flush(b) })
}

func (u *unnester) flush(b *column.Batch) error {
	u.out.Len = len(u.Parents)
	for i, v := range u.out.Columns {
		switch {
		case i < u.kept:
			column.Gather(v, b.Columns[i], u.Parents)
		case i-u.kept < len(u.lists):
			u.gatherElements(v, u.columns[i].Of, u.lists[i-u.kept], u.lengths[(i-u.kept)*b.Len:])
		default:
			v.Reset(column.BigInt, u.out.Len)
			for row, place := range u.Places {
				column.Values[int64](v)[row] = int64(place) + 1
			}
		}
	}
	return u.next(u.out)
}

func (u *unnester) gatherElements(out *column.Vector, t column.Type, list *column.Vector, lengths []uint32) {
	if len(list.Children) == 0 || list.Children[0].Len == 0 {
		out.ResetConstant(column.NullOf(t), len(u.Parents))
		return
	}
	u.positions = append(u.positions[:0], u.Places...)
	spans, positions := column.Values[column.Span](list), u.positions[:len(u.Parents)]
	for i, parent := range u.Parents {
		if positions[i] < lengths[parent] {
			positions[i] += uint32(spans[parent].Start())
		} else {
			positions[i] = pipeline.NoRow
		}
	}
	pipeline.GatherOrNull(out, list.Children[0], u.positions)
}
