package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
)

func (x *execution) compileUnnest(n *plan.Unnest) (*operator, error) {
	lists := x.bindAll(derefAll(n.Exprs()))
	input, err := x.compileFor(n.Input, lists...)
	if err != nil {
		return nil, err
	}
	kept := x.used(input.columns)
	computed := x.compute(input, append(expr.Columns(kept), lists...))
	columns := append(slices.Clip(kept), n.Columns()[len(n.Input.Columns()):]...)
	run := func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return computed.run(ctx, redirect(filters, among(kept)), to.through(func(_ int, next push) (push, error) {
			u := &unnester{columns: columns, kept: len(kept), flat: column.NewBatch(len(lists)), out: column.NewBatch(len(columns))}
			u.next = func(b *column.Batch) error {
				if err := x.check(ctx); err != nil {
					return err
				}
				return next(b)
			}
			return u.push, nil
		}))
	}
	return &operator{columns: columns, rows: input.rows, run: run}, nil
}

// An unnester takes batches of the kept columns and then the lists.
type unnester struct {
	columns   []*expr.Column
	kept      int
	next      push
	flat, out *column.Batch
	lists     []*column.Vector
	live      bitmap.Mask

	// For each row of the result: the row that it comes from, and its place in the lists.
	parents           []uint16
	places, positions []uint32
}

func listLen(list *column.Vector, row int) int {
	if list.IsNull(row) {
		return 0
	}
	return column.Values[column.Span](list)[row].Len()
}

func (u *unnester) push(b *column.Batch) error {
	u.lists, u.live = u.lists[:0], b.LiveCopy(u.live)
	for i, list := range b.Columns[u.kept:] {
		u.lists = append(u.lists, list.Flatten(u.flat.Columns[i]))
	}
	for row := range u.live.Rows() {
		longest := 0
		for _, list := range u.lists {
			longest = max(longest, listLen(list, row))
		}
		for place := range longest {
			u.parents, u.places = append(u.parents, uint16(row)), append(u.places, uint32(place))
			if len(u.parents) < column.BatchRows {
				continue
			}
			if err := u.flush(b); err != nil {
				return err
			}
		}
	}
	return u.flush(b)
}

func (u *unnester) flush(b *column.Batch) error {
	if u.out.Len = len(u.parents); u.out.Len == 0 {
		return nil
	}
	for i, v := range u.out.Columns {
		switch {
		case i < u.kept:
			column.Gather(v, b.Columns[i], u.parents)
		case i-u.kept < len(u.lists):
			u.gatherElements(v, u.columns[i].Of, u.lists[i-u.kept])
		default:
			v.Reset(column.BigInt, u.out.Len)
			for row, place := range u.places {
				column.Values[int64](v)[row] = int64(place) + 1
			}
		}
	}
	u.parents, u.places = u.parents[:0], u.places[:0]
	return u.next(u.out)
}

func (u *unnester) gatherElements(out *column.Vector, t column.Type, list *column.Vector) {
	if len(list.Children) == 0 || list.Children[0].Len == 0 {
		out.ResetConstant(column.NullOf(t), len(u.parents))
		return
	}
	u.positions = u.positions[:0]
	for i, parent := range u.parents {
		position := noRow
		if int(u.places[i]) < listLen(list, int(parent)) {
			position = uint32(column.Values[column.Span](list)[parent].Start()) + u.places[i]
		}
		u.positions = append(u.positions, position)
	}
	gatherOrNull(out, list.Children[0], u.positions)
}

// noRow is a position that gives NULL.
const noRow = ^uint32(0)

// gatherOrNull is column.Gather for positions that may be noRow, from a vector that has rows.
// It changes the positions.
func gatherOrNull(out, src *column.Vector, positions []uint32) {
	var missing bitmap.Mask
	for i, position := range positions {
		if position == noRow {
			if missing == nil {
				missing = bitmap.New(len(positions))
			}
			missing.Set(i)
			positions[i] = 0
		}
	}
	column.Gather(out, src, positions)
	if missing == nil {
		return
	}
	if out.Form == column.Constant {
		out.Alias(out.Flatten(new(column.Vector)))
	}
	out.OwnNulls().Or(missing)
}
