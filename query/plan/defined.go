package plan

import (
	"slices"

	"github.com/cairn/cairn/query/expr"
)

// Passes reports whether the output hands on an input column instead of defining one.
func (o Output) Passes() bool {
	c, ok := o.Expr.(*expr.Column)
	return ok && c.ID == o.Column.ID
}

// Defined returns the columns that a node makes itself, rather than takes from its inputs.
func Defined(node Node) []*expr.Column {
	var columns []*expr.Column
	addOutputs := func(outputs []Output) {
		for _, o := range outputs {
			if !o.Passes() {
				columns = append(columns, o.Column)
			}
		}
	}
	switch n := node.(type) {
	case *Read, *Values, *Union, *Recursive, *Reference, *Update, *Delete:
		return n.Columns()
	case *Insert:
		if n.OnConflict != nil {
			return slices.Concat(n.Out, n.OnConflict.Existing, n.OnConflict.Excluded)
		}
		return n.Out
	case *Map:
		addOutputs(n.Outputs)
	case *Unnest:
		addOutputs(n.Lists)
		if n.Index != nil {
			columns = append(columns, n.Index)
		}
	case *Reduce:
		addOutputs(n.Keys)
		for _, a := range n.Aggregates {
			columns = append(columns, a.Column)
		}
	case *Window:
		for _, call := range n.Calls {
			columns = append(columns, call.Column)
		}
	case *Join:
		if n.Mark != nil {
			columns = append(columns, n.Mark)
		}
	}
	return columns
}
