package db

import (
	"context"

	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/parse"
)

// Explain returns the plan of a frame, as SQL's EXPLAIN does: a row for each line.
func (s *scope) Explain(ctx context.Context, frame query.Frame) (*Rows, error) {
	return s.explainFrame(ctx, frame, false)
}

// ExplainAnalyze is Explain, but runs the frame and adds what each part of the plan did.
func (s *scope) ExplainAnalyze(ctx context.Context, frame query.Frame) (*Rows, error) {
	return s.explainFrame(ctx, frame, true)
}

func (s *scope) explainFrame(ctx context.Context, frame query.Frame, analyze bool) (*Rows, error) {
	node, err := frame.Syntax()
	if err != nil {
		return nil, err
	}
	explain := &ast.Explain{Analyze: analyze, Statement: node}
	return s.runOne(ctx, newStatement(parse.Statement{Node: explain}, false), returnRows)
}
