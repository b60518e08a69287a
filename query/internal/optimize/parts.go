package optimize

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file has what the rules share that make a scan deliver parts of its columns as columns of their own.

// A part is the field at a position of a struct, or a path in JSON.
type part struct {
	position int
	path     column.JSONPath
}

// A partSupplier makes a node give a part of one of its columns. It returns that column, and its own supplier if it has parts too.
type partSupplier func(part) (*expr.Column, partSupplier)

// suppliers has one for each column of a node that comes unchanged from a table, and has parts.
type suppliers map[expr.ColumnID]partSupplier

// A partKind is what a rule knows of its parts.
type partKind struct {
	// supplierOf returns that of a column that a read has at an index, or nil.
	supplierOf func(read *plan.Read, whole *expr.Column, index int) partSupplier
	// replace returns an expression that reads a supplied part, in the place of one that takes it from the whole.
	replace func(suppliers, expr.Expr) expr.Expr
}

func (o *optimizer) pushDownParts(root plan.Node, kind partKind) plan.Node {
	if plan.Writes(root) {
		kind.take(root)
		return root
	}
	return kind.takeWithin(root)
}

// takeWithin is take for a node whose columns must stay as they are.
func (k partKind) takeWithin(node plan.Node) plan.Node {
	before := node.Columns()
	k.take(node)
	if len(node.Columns()) > len(before) {
		return project(node, before)
	}
	return node
}

// take rewrites the expressions of a node and of those beneath it. It returns a supplier for each column with parts that
// leaves the node unchanged, through which the nodes above can ask the scan for more.
func (k partKind) take(node plan.Node) (supplied suppliers) {
	if read, ok := node.(*plan.Read); ok {
		for i, c := range read.Out {
			if supplier := k.supplierOf(read, c, read.Fields[i]); supplier != nil {
				supplied = supplied.with(suppliers{c.ID: supplier})
			}
		}
		return supplied
	}
	positional := positionalInputs(node)
	for _, input := range node.Inputs() {
		if slices.Contains(positional, input) {
			*input = k.takeWithin(*input)
		} else {
			supplied = supplied.with(k.take(*input))
		}
	}
	if len(supplied) == 0 {
		return nil
	}
	for _, e := range rowExprs(node) {
		*e = expr.Rewrite(*e, func(e expr.Expr) expr.Expr { return k.replace(supplied, e) })
	}
	switch n := node.(type) {
	case *plan.Map:
		return supplied.through(n)
	case *plan.Filter, *plan.Sort, *plan.Subset, *plan.Window, *plan.Unnest, *plan.Join, *plan.With:
		return supplied
	}
	return nil
}

func (s suppliers) with(more suppliers) suppliers {
	if len(s) == 0 {
		return more
	}
	maps.Copy(s, more)
	return s
}

// through returns the suppliers above a Map, which then passes on the parts that they give.
func (s suppliers) through(m *plan.Map) suppliers {
	above, passed := suppliers{}, outputsOf(m)
	var pass func(below partSupplier) partSupplier
	pass = func(below partSupplier) partSupplier {
		if below == nil {
			return nil
		}
		return func(p part) (*expr.Column, partSupplier) {
			c, supplier := below(p)
			if !passed.has(c) {
				passed.add(c)
				m.Outputs = append(m.Outputs, plan.Output{Column: c, Expr: c})
			}
			return c, pass(supplier)
		}
	}
	for _, output := range m.Outputs {
		if c, ok := output.Expr.(*expr.Column); ok && s[c.ID] != nil {
			above[output.Column.ID] = pass(s[c.ID])
		}
	}
	return above
}

// once makes a supplier give the same column each time that it is asked for a part.
func once(supply partSupplier) partSupplier {
	columns, inner := map[part]*expr.Column{}, map[part]partSupplier{}
	return func(p part) (*expr.Column, partSupplier) {
		if columns[p] == nil {
			columns[p], inner[p] = supply(p)
		}
		return columns[p], inner[p]
	}
}
