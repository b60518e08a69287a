package plan

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
)

// Clone returns a deep copy of a plan that has no subquery and writes nothing, with new columns and
// labels for those that it defines. Whatever the plan reads from outside, the copy reads too.
func Clone(root Node, namer *expr.Namer) Node {
	c := cloner{namer: namer, columns: map[expr.ColumnID]*expr.Column{}, labels: map[*Label]*Label{}}
	return c.node(root)
}

type cloner struct {
	namer   *expr.Namer
	columns map[expr.ColumnID]*expr.Column
	labels  map[*Label]*Label
}

func (c *cloner) node(node Node) Node {
	node = c.shallow(node)
	for _, input := range node.Inputs() {
		*input = c.node(*input)
	}
	for _, e := range node.Exprs() {
		*e = expr.Rewrite(*e, c.renamed)
	}
	c.define(node)
	return node
}

func (c *cloner) renamed(e expr.Expr) expr.Expr {
	if old, ok := e.(*expr.Column); ok && c.columns[old.ID] != nil {
		return c.columns[old.ID]
	}
	return e
}

// shallow copies a node and its lists, but not its inputs or expressions. A With or Recursive gets a new label,
// which the References beneath it then find in c.labels.
func (c *cloner) shallow(node Node) Node {
	switch n := node.(type) {
	case *Read:
		return &Read{Name: n.Name, Source: n.Source, Fields: slices.Clone(n.Fields), Out: slices.Clone(n.Out)}
	case *Values:
		rows := make([][]expr.Expr, len(n.Rows))
		for i, row := range n.Rows {
			rows[i] = slices.Clone(row)
		}
		return &Values{Rows: rows, Out: slices.Clone(n.Out)}
	case *Map:
		return &Map{Input: n.Input, Outputs: slices.Clone(n.Outputs)}
	case *Filter:
		return new(*n)
	case *Subset:
		return new(*n)
	case *SetOp:
		return new(*n)
	case *Unnest:
		return &Unnest{Input: n.Input, Lists: slices.Clone(n.Lists), Index: n.Index}
	case *Sort:
		return &Sort{Input: n.Input, Keys: slices.Clone(n.Keys)}
	case *GroupBy:
		copied := &GroupBy{Input: n.Input, Keys: slices.Clone(n.Keys), Aggregates: slices.Clone(n.Aggregates)}
		for i := range copied.Aggregates {
			copied.Aggregates[i].ownLists()
		}
		return copied
	case *Window:
		copied := &Window{n.Input, slices.Clone(n.Partition), slices.Clone(n.Order), slices.Clone(n.Calls), n.NeedsPart}
		for i := range copied.Calls {
			copied.Calls[i].ownLists()
		}
		return copied
	case *Join:
		copied := *n
		copied.Keys = slices.Clone(n.Keys)
		return &copied
	case *Union:
		return &Union{Parts: slices.Clone(n.Parts), Out: slices.Clone(n.Out)}
	case *With:
		c.labels[n.Label] = new(*n.Label)
		return &With{Label: c.labels[n.Label], Shared: n.Shared, Input: n.Input}
	case *Recursive:
		c.labels[n.Label] = new(*n.Label)
		return &Recursive{c.labels[n.Label], n.Anchor, n.Step, n.Distinct, slices.Clone(n.Out)}
	case *Reference:
		copied := &Reference{Label: n.Label, Fields: slices.Clone(n.Fields), Out: slices.Clone(n.Out)}
		if label := c.labels[n.Label]; label != nil {
			copied.Label = label
		}
		return copied
	}
	panic(fmt.Sprintf("a %T cannot be cloned", node))
}

func (a *Aggregate) ownLists() { a.Args, a.OrderBy = slices.Clone(a.Args), slices.Clone(a.OrderBy) }

// define replaces the output columns of a copied node. One that it passes on has its copy already.
func (c *cloner) define(node Node) {
	eachOutput(node, func(place **expr.Column, _ bool) {
		old := *place
		if c.columns[old.ID] == nil {
			c.columns[old.ID] = c.namer.NewColumn(old.Name, old.Of)
		}
		*place = c.columns[old.ID]
	})
}
