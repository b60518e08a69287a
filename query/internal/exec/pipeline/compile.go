package pipeline

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Compile returns the operator for a node. Its columns include those of the node's that are in use.
func (x *Execution) Compile(node plan.Node) (*Operator, error) {
	op, err := x.CompileNode(node)
	if err != nil {
		return nil, err
	}
	return verifyingTypes(node, op), nil
}

// CompileFor compiles the input of a node that evaluates exprs over it.
func (x *Execution) CompileFor(input plan.Node, exprs ...expr.Expr) (*Operator, error) {
	x.Use(exprs, 1)
	defer x.Use(exprs, -1)
	return x.Compile(input)
}

// CompileExactly returns an operator with all the node's columns, in order.
func (x *Execution) CompileExactly(node plan.Node) (*Operator, error) {
	columns := node.Columns()
	op, err := x.CompileFor(node, expr.Columns(columns)...)
	if err != nil {
		return nil, err
	}
	return x.KeepColumns(op, columns), nil
}

// Use adds delta to the count of references to each column in exprs. A node counts what it reads while its inputs are
// compiled, so that those can leave out the columns that nothing above them needs.
func (x *Execution) Use(exprs []expr.Expr, delta int32) {
	count := func(c *expr.Column) {
		if c.ID < 0 {
			return
		}
		if missing := int(c.ID) + 1 - len(x.uses); missing > 0 {
			x.uses = append(x.uses, make([]int32, missing)...)
		}
		x.uses[c.ID] += delta
	}
	for _, e := range exprs {
		expr.EachColumn(e, count)
	}
}

// InUse reports whether a node above the one being compiled reads a column.
func (x *Execution) InUse(c *expr.Column) bool {
	return c.ID < 0 || int(c.ID) < len(x.uses) && x.uses[c.ID] > 0
}

// Used returns the columns that are in use.
func (x *Execution) Used(columns []*expr.Column) []*expr.Column {
	used := make([]*expr.Column, 0, len(columns))
	for _, c := range columns {
		if x.InUse(c) {
			used = append(used, c)
		}
	}
	return used
}

// PrivateColumn returns a column that no plan has. It counts as in use.
func (x *Execution) PrivateColumn(t column.Type) *expr.Column {
	x.lastPrivate--
	return &expr.Column{ID: x.lastPrivate, Of: t}
}

// Bind replaces parameters by their values. An absent expression stays so.
func (x *Execution) Bind(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return expr.Bind(e, x.Env)
}

// BindAll is Bind for each of exprs.
func (x *Execution) BindAll(exprs []expr.Expr) []expr.Expr {
	bound := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		bound[i] = x.Bind(e)
	}
	return bound
}

// CompileAlone is CompileFor, for a node that passes on no column but through exprs.
func (x *Execution) CompileAlone(input plan.Node, exprs ...expr.Expr) (*Operator, error) {
	above := x.uses
	x.uses = nil
	defer func() { x.uses = above }()
	return x.CompileFor(input, exprs...)
}
