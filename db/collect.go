package db

import (
	"context"
	"iter"

	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query"
)

// Collect runs a frame and returns its rows. For SQL text, pass [query.SQL].
//
// T is a struct with a field for each column or a pointer to one, or any other type for a result of one
// column. A field takes the column that its `cairn` tag names, or else the one with its own name,
// apart from letter case and underscores. Values are converted as [column.Value.Store] does.
func Collect[T any](ctx context.Context, from Querier, frame query.Frame) ([]T, error) {
	rows, err := from.Run(ctx, frame)
	if err != nil {
		return nil, err
	}
	return ScanAll[T](rows)
}

// ScanAll reads a result as Collect does, and closes it.
func ScanAll[T any](rows *Rows) ([]T, error) {
	defer rows.Close()
	items, err := gobind.ScanAll[T](rows, rows.tags, rows.threads)
	return items, sqlstate.Ensure(err, sqlstate.DatatypeMismatch)
}

// All is Collect as a sequence, which runs the frame each time it is ranged over and holds only
// a batch of rows at a time. An error is the last item.
func All[T any](ctx context.Context, from Querier, frame query.Frame) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := from.Run(ctx, frame)
		if err == nil {
			err = yieldRows(rows, yield)
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

func yieldRows[T any](rows *Rows, yield func(T, error) bool) error {
	defer rows.Close()
	return sqlstate.Ensure(gobind.Yield(rows, rows.tags, yield), sqlstate.DatatypeMismatch)
}
