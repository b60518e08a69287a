package main

import (
	"context"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

// readArrow takes a result as record batches. To be kept, those are read back into Go values.
func (s *server) readArrow(ctx context.Context, rows *db.Rows, result *worker.Result, keep bool) error {
	reader := rows.Arrow(nil)
	defer reader.Release()
	if !keep {
		for reader.Next() {
		}
		return reader.Err()
	}
	frame, err := db.FromArrow(reader)
	if err != nil {
		return err
	}
	back, err := s.store.Run(ctx, frame)
	if err != nil {
		return err
	}
	defer back.Close()
	return result.ScanRows(back, true)
}
