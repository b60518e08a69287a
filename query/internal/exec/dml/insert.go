package dml

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// CompileInsert returns an operator that computes whole rows of the table, numbers their identity columns,
// rearranges them if OPTIMIZE asks for that, applies ON CONFLICT, and appends what is left.
func CompileInsert(x *pipeline.Execution, n *plan.Insert) (*pipeline.Operator, error) {
	row := x.BindAll(n.Row)
	for _, gap := range n.Gaps {
		row = append(slices.Clip(row), gap.Absent)
	}
	input, err := x.CompileAlone(n.Input, row...)
	if err != nil {
		return nil, err
	}
	return writer(x, n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		rows, err := sort.Reorder(ctx, x, numberGaps(x, completeRows(x, input, row, table), n.Gaps, table), n.Order, table)
		if err != nil {
			return err
		}
		if n.OnConflict != nil {
			if rows, err = withKeys(x, table.Def(), rows); err != nil {
				return err
			}
			u, err := newUpsert(x, table, n.OnConflict, len(n.Gaps))
			if err != nil {
				return err
			}
			defer u.free()
			rows = upserting(x, u, rows, n.Input)
			rows.Columns = rows.Columns[:len(n.Row)]
		} else if len(n.Gaps) > 0 {
			rows = x.Compute(rows, expr.Columns(rows.Columns[:len(n.Row)]))
		}
		return appendRows(ctx, x, table, rows, len(n.Out) > 0, to)
	}), nil
}
