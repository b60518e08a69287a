package pipeline

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
)

// KeepColumns returns an operator with some of the input's columns.
func (x *Execution) KeepColumns(input *Operator, columns []*expr.Column) *Operator {
	if slices.Equal(input.Columns, columns) {
		return input
	}
	return x.Project(input, columns, expr.Columns(columns))
}

// Compute returns an operator whose columns, which no plan has, are bound expressions over the input.
func (x *Execution) Compute(input *Operator, exprs []expr.Expr) *Operator {
	columns := make([]*expr.Column, len(exprs))
	for i, e := range exprs {
		columns[i], _ = e.(*expr.Column)
		if columns[i] == nil {
			columns[i] = x.PrivateColumn(e.Type())
		}
	}
	return x.Project(input, columns, exprs)
}

// Project returns an operator whose columns are bound expressions over the input.
func (x *Execution) Project(input *Operator, columns []*expr.Column, exprs []expr.Expr) *Operator {
	source := func(id expr.ColumnID) *expr.Column {
		if i := IndexOf(columns, id); i >= 0 {
			return SameNumbers(exprs[i])
		}
		return nil
	}
	stages := &stagePool{newStage: x.Evaluate(exprs, input.Columns)}
	return &Operator{
		Columns: columns, Rows: input.Rows,
		Stats: func(id expr.ColumnID) column.Stats {
			if c := source(id); c != nil {
				return input.StatsOf(c.ID)
			}
			return column.Stats{}
		},
		Run: func(ctx context.Context, filters []RuntimeFilter, to *Sink) error {
			return stages.run(to, func(to *Sink) error { return input.Run(ctx, Redirect(filters, source), to) })
		},
	}
}

// SameNumbers returns the column that e is, or that it only casts to a wider integer type.
func SameNumbers(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Func.Op == function.OpCast && !call.Func.Fallible {
		if from, to := call.Args[0].Type(), e.Type(); from.IsInteger() && to.IsInteger() && from.Class() == to.Class() {
			return SameNumbers(call.Args[0])
		}
	}
	c, _ := e.(*expr.Column)
	return c
}

// Evaluate returns a stage that replaces a batch's columns, which are those of layout, by expressions over them.
func (x *Execution) Evaluate(exprs []expr.Expr, layout []*expr.Column) func(int, Push) (Push, error) {
	plain := make([]*expr.Column, 0, len(exprs))
	for _, e := range exprs {
		if c, ok := e.(*expr.Column); ok {
			plain = append(plain, c)
		}
	}
	if len(plain) == len(exprs) {
		positions := PositionsIn(layout, plain)
		return func(_ int, next Push) (Push, error) {
			out := &column.Batch{Columns: make([]*column.Vector, len(positions))}
			return func(b *column.Batch) error {
				out.Project(b, positions)
				return next(out)
			}, nil
		}
	}
	return func(_ int, next Push) (Push, error) {
		e, err := x.newEvaluator(exprs, layout, next)
		return e.push, err
	}
}

// Filter returns an operator with some columns of the rows that pass.
func (x *Execution) Filter(input *Operator, predicate expr.Expr, columns []*expr.Column) *Operator {
	op := *input
	op.Columns = columns
	positions := PositionsIn(input.Columns, op.Columns)
	stage := func(_ int, next Push) (Push, error) {
		matcher, err := expr.CompileMatcher(predicate, input.Columns, x.Env)
		out, keep, next := new(column.Batch), bitmap.Mask(nil), Compacting(next)
		return func(b *column.Batch) error {
			keep = b.LiveCopy(keep)
			if err := matcher.Match(b, keep); err != nil {
				return err
			}
			out.Project(b, positions)
			out.Live = keep
			return next(out)
		}, err
	}
	stages := &stagePool{newStage: stage}
	op.Run = func(ctx context.Context, filters []RuntimeFilter, to *Sink) error {
		return stages.run(to, func(to *Sink) error { return input.Run(ctx, filters, to) })
	}
	return &op
}
