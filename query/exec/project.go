package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/plan"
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

func (x *execution) compileFilter(n *plan.Filter) (*operator, error) {
	terms := expr.Conjuncts(x.bind(n.Predicate))
	compileInput := func() (*operator, error) { return x.compile(n.Input) }
	switch input := n.Input.(type) {
	case *plan.Read:
		var pushed []expr.Expr
		pushed, terms = splitForScan(input, terms)
		compileInput = func() (*operator, error) {
			op, err := x.compileRead(input, pushed)
			return x.Profile.observe(input, op), err
		}
	case *plan.Window:
		compileInput = func() (*operator, error) {
			op, err := x.compileWindow(withFewerRows(input, terms))
			return x.Profile.observe(input, op), err
		}
	}
	x.use(terms, 1)
	input, err := compileInput()
	x.use(terms, -1)
	if err != nil || len(terms) == 0 {
		return input, err
	}
	return x.filter(input, expr.And(terms...)), nil
}

// splitForScan tells the terms that a scan can apply from the rest.
func splitForScan(read *plan.Read, terms []expr.Expr) (pushed, rest []expr.Expr) {
	rowID := slices.Index(read.Fields, column.RowID)
	for _, term := range terms {
		columns := columnsIn(term)
		if len(columns) == 0 || expr.Fallible(term) || expr.Volatile(term) || rowID >= 0 && indexOf(columns, read.Out[rowID].ID) >= 0 {
			rest = append(rest, term)
		} else {
			pushed = append(pushed, term)
		}
	}
	return pushed, rest
}

func (x *execution) filter(input *operator, predicate expr.Expr) *operator {
	op := *input
	op.columns = x.used(input.columns)
	positions := positionsIn(input.columns, op.columns)
	stage := func(_ int, next push) (push, error) {
		matcher, err := expr.CompileMatcher(predicate, input.columns, &x.Env.Env)
		out, keep, next := new(column.Batch), bitmap.Mask(nil), thinned(next)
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
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return input.run(ctx, filters, to.through(stage))
	}
	return &op
}

// exprList gathers expressions, each once.
type exprList struct {
	exprs  []expr.Expr
	byHash map[uint64]int
}

// add returns the position of e.
func (l *exprList) add(e expr.Expr) int {
	hash := expr.Hash(e)
	if i, ok := l.byHash[hash]; ok && expr.Equal(e, l.exprs[i]) && !expr.Volatile(e) {
		return i
	}
	if l.byHash == nil {
		l.byHash = make(map[uint64]int)
	}
	l.byHash[hash], l.exprs = len(l.exprs), append(l.exprs, e)
	return len(l.exprs) - 1
}

func (l *exprList) addAll(exprs []expr.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = l.add(e)
	}
	return positions
}

func typesOf(exprs []expr.Expr) []column.Type {
	types := make([]column.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}
