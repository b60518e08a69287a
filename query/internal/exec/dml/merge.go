package dml

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

var errMatchedTwice = sqlstate.CardinalityViolation.New("MERGE cannot affect the same target row more than once, and several rows of the source match one")

// CompileMerge returns an operator that deletes the rows which MERGE updates or deletes, and appends those which it
// updates or inserts. Its rows have the table's columns, the flags of the gaps, and then the row id, Keep and Action.
func CompileMerge(x *pipeline.Execution, n *plan.Merge) (*pipeline.Operator, error) {
	exprs := slices.Clone(n.Row)
	for _, gap := range n.Gaps {
		exprs = append(exprs, gap.Absent)
	}
	rowID, keep, action := len(exprs), len(exprs)+1, len(exprs)+2
	exprs = x.BindAll(append(exprs, n.RowID, n.Keep, n.Action))
	input, err := x.CompileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	return writer(x, n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		rows := numberGaps(x, x.Compute(input, exprs), n.Gaps, table)
		if len(n.Out) > 0 {
			all, err := spill.Collect(ctx, x, rows, nil)
			if err != nil {
				return err
			}
			defer all.Free()
			rows = spill.Replay(x, all)
		}
		kept := &pipeline.Operator{Columns: rows.Columns[:len(n.Row)], Rows: rows.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			return rows.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
				return replacing(ctx, x, table, rowID, keep, pipeline.Compacting(next)), nil
			}))
		}}
		err := appendRows(ctx, x, table, kept, false, nil)
		if err == nil && n.Deletes {
			err = cascade(ctx, x)
		}
		if err != nil || len(n.Out) == 0 {
			return err
		}
		if rows, err = withKeys(x, table.Def(), rows); err != nil { // for the generated columns
			return err
		}
		return x.KeepColumns(rows, append(slices.Clip(rows.Columns[:len(n.Row)]), rows.Columns[action])).Run(ctx, nil, to)
	}), nil
}

// replacing returns a stage that deletes the rows that have an id, and passes on the table's columns of those to keep.
func replacing(ctx context.Context, x *pipeline.Execution, table catalog.Table, rowID, keep int, next pipeline.Push) pipeline.Push {
	var ids []int64
	out, width := new(column.Batch), len(table.Def().Columns)
	return func(b *column.Batch) error {
		out.Len, out.Columns, out.Live, ids = b.Len, b.Columns[:width], b.LiveCopy(out.Live), ids[:0]
		before := out.Rows()
		for row := range out.Live.Rows() {
			if id := b.Columns[rowID]; !id.IsNull(row) {
				ids = append(ids, id.Int(row))
			}
			if b.Columns[keep].Int(row) == 0 {
				out.Live.Clear(row)
			}
		}
		x.Changed.Add(int64(before - out.Rows())) // the others are counted as they are appended
		if removed, err := table.Delete(ctx, ids); err != nil {
			return err
		} else if removed < len(ids) {
			return errMatchedTwice
		}
		return next(out)
	}
}
