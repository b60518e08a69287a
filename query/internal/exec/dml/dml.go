// Package dml has the operators that write to a table: INSERT with its ON CONFLICT, UPDATE, DELETE and MERGE.
//
// A delete names rows by the ids that a scan gave. An update is a delete and an append, or else
// rewrites the assigned columns of whole row groups. Scans see the table as it was when the statement began, so a statement never meets
// its own writes, and the table checks keys when the statement ends. With RETURNING, an operator gives its rows.
package dml

import (
	"context"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// writer returns an operator that looks up its table when it runs, after the statement's changes.
func writer(x *pipeline.Execution, name string, out []*expr.Column, write func(context.Context, catalog.Table, *pipeline.Sink) error) *pipeline.Operator {
	return &pipeline.Operator{Columns: out, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		table, err := x.Table(name)
		if err != nil {
			return err
		}
		return write(ctx, table, to)
	}}
}

// appendRows writes rows to a table in its order, and subject to its rules. If they are wanted, it then gives them to a sink.
func appendRows(ctx context.Context, x *pipeline.Execution, table catalog.Table, rows *pipeline.Operator, wanted bool, to *pipeline.Sink) error {
	rows, err := conforming(x, table, rows)
	if err != nil {
		return err
	}
	if wanted {
		kept, err := spill.Collect(ctx, x, rows, nil)
		if err != nil {
			return err
		}
		defer kept.Free()
		rows = spill.Replay(x, kept)
	}
	stored := withoutVirtual(x, table.Def(), rows)
	if by := table.Def().OrderBy; len(by) > 0 {
		keys := make([]plan.SortKey, len(by))
		for i, key := range by {
			keys[i] = plan.SortKey{Expr: stored.Columns[key.Column], Descending: key.Descending}
		}
		stored = sort.New(x, stored, stored.Columns, keys, sort.NoLimit)
	}
	sink, err := table.Append(ctx)
	if err != nil {
		return err
	}
	if err := x.Drain(ctx, stored, sink); err != nil || !wanted {
		return err
	}
	return x.KeepColumns(rows, rows.Columns[:len(table.Def().Columns)]).Run(ctx, nil, to)
}
