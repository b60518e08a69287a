package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// Check reports the ways in which a plan is not one that execution can take. Any is a mistake of
// ours, never of the user.
func Check(root Node) error {
	c := checker{defined: map[expr.ColumnID]bool{}, labels: map[*Label][]*expr.Column{}}
	c.node(root)
	return errors.Join(c.faults...)
}

type checker struct {
	defined map[expr.ColumnID]bool
	labels  map[*Label][]*expr.Column
	faults  []error
}

func (c *checker) require(holds bool, node Node, fault string, args ...any) {
	if !holds {
		c.faults = append(c.faults, fmt.Errorf("%T: %s", node, fmt.Sprintf(fault, args...)))
	}
}

func (c *checker) node(node Node) {
	var visible []*expr.Column
	for i, input := range node.Inputs() {
		if label, columns := Shared(node); label != nil && i == 1 {
			c.labels[label] = columns
			defer delete(c.labels, label)
		}
		c.node(*input)
		visible = append(visible, (*input).Columns()...)
	}
	for _, defined := range Defined(node) {
		c.require(!c.defined[defined.ID], node, "%s is defined twice", defined.Name)
		c.defined[defined.ID] = true
	}
	switch Logical(node).(type) {
	case *Insert, *Read: // ON CONFLICT and the filter of a scan read the node's own columns
		visible = append(visible, Defined(node)...)
	}
	c.reads(node, visible, node.Exprs()...)
	c.types(Logical(node))
}

// Shared returns the label that a With or Recursive defines and the columns that it stands for, or nil.
func Shared(node Node) (*Label, []*expr.Column) {
	switch n := node.(type) {
	case *With:
		return n.Label, n.Shared.Columns()
	case *Recursive:
		return n.Label, n.Out
	}
	return nil, nil
}

func (c *checker) reads(node Node, visible []*expr.Column, exprs ...*expr.Expr) {
	types := make(map[expr.ColumnID]column.Type, len(visible))
	for _, v := range visible {
		types[v.ID] = v.Of
	}
	for _, e := range exprs {
		expr.Contains(*e, func(e expr.Expr) bool {
			switch e := e.(type) {
			case *Subquery:
				c.require(false, node, "a subquery is left")
			case *expr.Column:
				t, ok := types[e.ID]
				c.require(ok && t.Equal(e.Of), node, "no input has %s %s", e.Name, e.Of)
			}
			return false
		})
	}
}

// types checks what is particular to each kind of node: mostly that the types of its columns agree with their sources.
func (c *checker) types(node Node) {
	switch n := node.(type) {
	case *SetOp:
		c.require(false, n, "a set operation is left")
	case *Map:
		for _, o := range n.Outputs {
			c.require(o.Column.Of.Equal(o.Expr.Type()), n, "%s is given a %s", o.Column.Name, o.Expr.Type())
		}
	case *Read:
		c.require(len(n.Fields) == len(n.Out), n, "the fields do not match the columns")
	case *Join:
		for i, key := range n.Keys {
			c.reads(n, n.Left.Columns(), &key.Left)
			c.reads(n, n.Right.Columns(), &key.Right)
			c.require(key.Left.Type().Equal(key.Right.Type()), n, "the sides of key %d differ in type", i)
		}
	case *Union, *Recursive:
		for i, input := range n.Inputs() {
			c.require(slices.EqualFunc((*input).Columns(), n.Columns(), sameType), n, "input %d has other columns", i)
		}
	case *Reference:
		columns, ok := c.labels[n.Label]
		c.require(ok && slices.EqualFunc(n.Fields, n.Out, func(field int, out *expr.Column) bool {
			return field < len(columns) && sameType(columns[field], out)
		}), n, "%s has no such columns here", n.Label.Name)
	}
}

func sameType(a, b *expr.Column) bool { return a.Of.Equal(b.Of) }
