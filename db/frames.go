package db

import (
	"context"
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// Run returns the rows of a frame that reads no table, without a database. The whole result is in
// memory when it returns.
func Run(ctx context.Context, frame query.Frame) (*Rows, error) {
	empty, err := Open(InMemory, nil)
	if err != nil {
		return nil, err
	}
	rows, err := empty.Run(ctx, frame)
	if err != nil {
		return nil, errors.Join(err, empty.Close())
	}
	result := &Rows{schema: rows.schema}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		result.ready = append(result.ready, b)
	}
	if err := errors.Join(rows.Close(), empty.Close()); err != nil {
		return nil, err
	}
	return result, nil
}

// SchemaOf returns the columns that a frame would have, without computing its rows. With a nil
// Querier the frame can read no table.
func SchemaOf(ctx context.Context, in Querier, frame query.Frame) (column.Schema, error) {
	if in == nil {
		empty, err := Open(InMemory, nil)
		if err != nil {
			return nil, err
		}
		defer empty.Close()
		in = empty
	}
	rows, err := in.base().runFrame(ctx, frame, engine.WithoutRows)
	if err != nil {
		return nil, err
	}
	return rows.Schema(), rows.Close()
}

// Explain returns the plan of a frame, as SQL's EXPLAIN does: a row for each line.
func (s *scope) Explain(ctx context.Context, frame query.Frame) (*Rows, error) {
	return s.explainFrame(ctx, frame, false)
}

// ExplainAnalyze is Explain, but runs the frame and adds what each part of the plan did.
func (s *scope) ExplainAnalyze(ctx context.Context, frame query.Frame) (*Rows, error) {
	return s.explainFrame(ctx, frame, true)
}

func (s *scope) explainFrame(ctx context.Context, frame query.Frame, analyze bool) (*Rows, error) {
	return s.runFrame(ctx, frame, func(query *engine.Statement) *engine.Statement { return engine.Explain(query, analyze) })
}
