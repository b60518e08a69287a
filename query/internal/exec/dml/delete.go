package dml

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/scan"
	"github.com/cairn/cairn/query/internal/exec/setop"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// compileTargets returns the rows that an update or a delete is for: their id, then other values.
// To deduplicate is to keep only the first row with each id.
func compileTargets(x *pipeline.Execution, node plan.Node, rowID expr.Expr, values []expr.Expr, deduplicate bool) (*pipeline.Operator, error) {
	exprs := x.BindAll(append([]expr.Expr{rowID}, values...))
	input, err := x.CompileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	targets := x.Compute(input, exprs)
	if !deduplicate {
		return targets, nil
	}
	once := *targets
	once.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		seen := keys.NewDistinct(x.Memory, []column.Type{column.BigInt})
		defer seen.Free()
		return setop.Distinct(x, targets, seen).Run(ctx, nil, to)
	}
	return &once, nil
}

// deleting returns an operator that deletes the rows whose ids are the input's first column. For each batch
// it calls then with the live rows and their ids, and passes on the result unless that is nil.
func deleting(input *pipeline.Operator, columns []*expr.Column, table catalog.Table, then func(context.Context, *column.Batch, []int64) (*column.Batch, error)) *pipeline.Operator {
	return &pipeline.Operator{Columns: columns, Rows: input.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return input.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			compactor, flat := new(column.Compactor), new(column.Vector)
			return func(b *column.Batch) error {
				b = compactor.Compact(b)
				ids := column.Values[int64](b.Columns[0].Flatten(flat))
				if _, err := table.Delete(ctx, ids); err != nil {
					return err
				}
				out, err := then(ctx, b, ids)
				if out == nil || err != nil {
					return err
				}
				return next(out)
			}, nil
		}))
	}}
}

// CompileUpdate returns an operator that deletes each row and appends its replacement.
func CompileUpdate(x *pipeline.Execution, n *physical.Update) (*pipeline.Operator, error) {
	targets, err := compileTargets(x, n.Input, n.RowID, n.Row, n.Deduplicate)
	if err != nil {
		return nil, err
	}
	return writer(x, n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		rows := deleting(targets, targets.Columns[1:], table, func(_ context.Context, b *column.Batch, _ []int64) (*column.Batch, error) {
			return &column.Batch{Len: b.Len, Columns: b.Columns[1:]}, nil
		})
		return appendRows(ctx, x, table, rows, len(n.Out) > 0, to)
	}), nil
}

// CompileDelete returns an operator that deletes rows one by one.
func CompileDelete(x *pipeline.Execution, n *physical.Delete) (*pipeline.Operator, error) {
	targets, err := compileTargets(x, n.Input, n.RowID, nil, n.Deduplicate)
	if err != nil {
		return nil, err
	}
	return deleteRows(x, n, targets), nil
}

func deleteRows(x *pipeline.Execution, n *physical.Delete, targets *pipeline.Operator) *pipeline.Operator {
	all := pipeline.Ascending(0, len(n.Out))
	return writer(x, n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		err := deleting(targets, n.Out, table, func(ctx context.Context, _ *column.Batch, ids []int64) (*column.Batch, error) {
			x.Changed.Add(int64(len(ids)))
			if len(n.Out) == 0 {
				return nil, nil
			}
			return table.Fetch(ctx, ids, all)
		}).Run(ctx, nil, to)
		if err != nil {
			return err
		}
		return cascade(ctx, x)
	})
}

// CompileDeleteRowGroups returns an operator that has the table drop the row groups which pass the scan's
// filters whole, just before the scan starts. The scan reads the others, whose rows are deleted one by one.
func CompileDeleteRowGroups(x *pipeline.Execution, n *physical.DeleteRowGroups) (*pipeline.Operator, error) {
	table, err := x.Table(n.Table)
	if err != nil {
		return nil, err
	}
	ids := []expr.Expr{n.RowID}
	x.Use(ids, 1)
	defer x.Use(ids, -1)
	rest, err := scan.CompileWithout(x, n.Input, func(filters []column.Filter) (column.Source, error) {
		rest, dropped, err := table.DeleteCovered(filters)
		x.Changed.Add(dropped)
		x.Profile.Dropped(n, dropped)
		return rest, err
	})
	if err != nil {
		return nil, err
	}
	return deleteRows(x, n.Delete, x.Compute(x.Profile.Observe(n.Input, rest), ids)), nil
}
