package db

import (
	"context"

	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// InsertColumns is [Insert] for rows that are held by column: C is a struct of slices, all of one
// length. The slices are the caller's again when it returns.
func InsertColumns[C any](ctx context.Context, into Querier, table string, columns C) error {
	rows, err := gobind.Columns(columns, tagsOf(into))
	if err != nil {
		return err
	}
	_, err = into.base().insert(ctx, table, rows, engine.RefuseExisting)
	return err
}

// CollectColumns is [Collect] by column: C is a struct with a slice for each column of the result.
func CollectColumns[C any](ctx context.Context, from Querier, frame query.Frame) (columns C, err error) {
	rows, err := from.Run(ctx, frame)
	if err != nil {
		return columns, err
	}
	return ScanColumns[C](rows)
}

// ScanColumns reads a result as CollectColumns does, and closes it.
func ScanColumns[C any](rows *Rows) (C, error) {
	defer rows.Close()
	return gobind.ScanColumns[C](rows, rows.tags, rows.threads)
}
