package plan

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/query/expr"
)

// A Cloner copies one plan, giving new ids to the columns and labels that the plan defines.
// Whatever the plan reads from outside, the copy reads too.
type Cloner struct {
	namer   *expr.Namer
	columns map[expr.ColumnID]*expr.Column
	labels  map[*Label]*Label
}

// NewCloner returns a cloner that takes its ids from namer.
func NewCloner(namer *expr.Namer) *Cloner {
	return &Cloner{namer: namer, columns: map[expr.ColumnID]*expr.Column{}, labels: map[*Label]*Label{}}
}

// Node returns a deep copy of a plan that writes nothing.
func (c *Cloner) Node(node Node) Node {
	node = c.shallow(node)
	for _, input := range node.Inputs() {
		*input = c.Node(*input)
	}
	for _, e := range node.Exprs() {
		*e = c.Expr(*e)
	}
	c.define(node)
	return node
}

// Expr returns e, which may be absent, as it reads in terms of the copy.
func (c *Cloner) Expr(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		switch e := e.(type) {
		case *expr.Column:
			if copied := c.columns[e.ID]; copied != nil {
				return copied
			}
		case *Subquery:
			copied := &Subquery{Kind: e.Kind, Plan: c.Node(e.Plan)}
			copied.Test = c.Expr(e.Test)
			// A subquery can occur twice, and each copy needs ids of its own.
			Walk(e.Plan, func(n Node) {
				for _, defined := range Defined(n) {
					delete(c.columns, defined.ID)
				}
			})
			return copied
		}
		return e
	})
}

// shallow copies a node and its lists.
func (c *Cloner) shallow(node Node) Node {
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
	case *Reduce:
		copied := &Reduce{Input: n.Input, Keys: slices.Clone(n.Keys), Aggregates: slices.Clone(n.Aggregates)}
		for i := range copied.Aggregates {
			copied.Aggregates[i].ownLists()
		}
		return copied
	case *Window:
		copied := &Window{n.Input, slices.Clone(n.Partition), slices.Clone(n.Order), slices.Clone(n.Calls)}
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
func (c *Cloner) define(node Node) {
	eachOutput(node, func(place **expr.Column, _ bool) {
		old := *place
		if c.columns[old.ID] == nil {
			c.columns[old.ID] = c.namer.NewColumn(old.Name, old.Of)
		}
		*place = c.columns[old.ID]
	})
}
