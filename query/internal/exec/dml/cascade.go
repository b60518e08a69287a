package dml

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
)

// cascade carries out the ON DELETE of the foreign keys whose parents the statement has deleted. Storage does CASCADE
// by itself. SET NULL is an update, whose rows must pass their table's rules.
func cascade(ctx context.Context, x *pipeline.Execution) error {
	changed := x.Changed.Load()
	defer x.Changed.Store(changed) // a statement counts only the rows that it names
	for {
		orphans, err := x.Catalog.Cascade(ctx)
		if orphans == nil || err != nil {
			return err
		}
		if err := appendRows(ctx, x, orphans.Table, detached(x, orphans), false, nil); err != nil {
			return err
		}
	}
}

// detached returns an operator that deletes some orphans, and gives them with NULL for their foreign key.
func detached(x *pipeline.Execution, orphans *catalog.Orphans) *pipeline.Operator {
	table, op := orphans.Table, new(pipeline.Operator)
	for _, field := range table.Schema() {
		op.Columns = append(op.Columns, x.PrivateColumn(field.Type))
	}
	for _, ids := range orphans.RowIDs {
		op.Rows += int64(len(ids))
	}
	all := pipeline.Ascending(0, len(op.Columns))
	detach := func(ctx context.Context, list int, next pipeline.Push) error {
		ids := orphans.RowIDs[list]
		if _, err := table.Delete(ctx, ids); err != nil {
			return err
		}
		return pipeline.PushRange(0, len(ids), func(start, end int) (*column.Batch, error) {
			b, err := table.Fetch(ctx, ids[start:end], all)
			if err != nil {
				return nil, err
			}
			for _, position := range orphans.Key.Columns {
				b.Columns[position].ResetConstant(column.NullOf(op.Columns[position].Of), b.Len)
			}
			return b, nil
		}, next)
	}
	op.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		x.Memory.Charge(8 * op.Rows)
		defer x.Memory.Charge(-8 * op.Rows)
		return x.FeedTasks(ctx, to, len(orphans.RowIDs), func(int) pipeline.Task { return detach })
	}
	return op
}
