package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *execution) compileMap(n *plan.Map) (*operator, error) {
	var columns []*expr.Column
	var exprs []expr.Expr
	for _, output := range n.Outputs {
		if x.inUse(output.Column) {
			columns, exprs = append(columns, output.Column), append(exprs, x.bind(output.Expr))
		}
	}
	input, err := x.compileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	return x.project(input, columns, exprs), nil
}

// compileAlone is compileFor, for a node that passes on no column but through exprs.
func (x *execution) compileAlone(input plan.Node, exprs ...expr.Expr) (*operator, error) {
	above := x.uses
	x.uses = nil
	defer func() { x.uses = above }()
	return x.compileFor(input, exprs...)
}

// keepColumns returns an operator with some of the input's columns.
func (x *execution) keepColumns(input *operator, columns []*expr.Column) *operator {
	if slices.Equal(input.columns, columns) {
		return input
	}
	return x.project(input, columns, expr.Columns(columns))
}

// compute returns an operator whose columns, which no plan has, are bound expressions over the input.
func (x *execution) compute(input *operator, exprs []expr.Expr) *operator {
	columns := make([]*expr.Column, len(exprs))
	for i, e := range exprs {
		if columns[i], _ = e.(*expr.Column); columns[i] == nil {
			columns[i] = x.privateColumn(e.Type())
		}
	}
	return x.project(input, columns, exprs)
}

// project returns an operator whose columns are bound expressions over the input.
func (x *execution) project(input *operator, columns []*expr.Column, exprs []expr.Expr) *operator {
	source := func(id expr.ColumnID) *expr.Column {
		if i := indexOf(columns, id); i >= 0 {
			return sameNumbers(exprs[i])
		}
		return nil
	}
	stage := x.evaluate(exprs, input.columns)
	return &operator{
		columns: columns, rows: input.rows,
		stats: func(id expr.ColumnID) column.Stats {
			if c := source(id); c != nil {
				return input.statsOf(c.ID)
			}
			return column.Stats{}
		},
		run: func(ctx context.Context, filters []sideFilter, to *outlet) error {
			return input.run(ctx, redirect(filters, source), to.through(stage))
		},
	}
}

// sameNumbers returns the column that e is, or that it only casts to a wider integer type.
func sameNumbers(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Func.Op == function.OpCast && !call.Func.Fallible {
		if from, to := call.Args[0].Type(), e.Type(); from.IsInteger() && to.IsInteger() && from.Class() == to.Class() {
			return sameNumbers(call.Args[0])
		}
	}
	c, _ := e.(*expr.Column)
	return c
}

// evaluate returns a stage that replaces a batch's columns by expressions over them.
func (x *execution) evaluate(exprs []expr.Expr, layout []*expr.Column) func(int, push) (push, error) {
	plain := make([]*expr.Column, 0, len(exprs))
	for _, e := range exprs {
		if c, ok := e.(*expr.Column); ok {
			plain = append(plain, c)
		}
	}
	if len(plain) == len(exprs) {
		positions := positionsIn(layout, plain)
		return func(_ int, next push) (push, error) {
			out := &column.Batch{Columns: make([]*column.Vector, len(positions))}
			return func(b *column.Batch) error {
				out.Project(b, positions)
				return next(out)
			}, nil
		}
	}
	return func(_ int, next push) (push, error) {
		program, err := expr.Compile(exprs, layout, &x.Env.Env)
		out := new(column.Batch)
		return func(b *column.Batch) (err error) {
			out.Len, out.Live = b.Len, b.Live
			if out.Columns, err = program.Eval(b); err != nil {
				return err
			}
			return next(out)
		}, err
	}
}
