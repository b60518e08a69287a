package plan

import "github.com/cairn/cairn/query/internal/expr"

// Passes reports whether the output hands on an input column instead of defining one.
func (o Output) Passes() bool {
	c, ok := o.Expr.(*expr.Column)
	return ok && c.ID == o.Column.ID
}

// Defined returns the columns that a node makes itself, rather than takes from its inputs.
func Defined(node Node) []*expr.Column {
	var columns []*expr.Column
	eachOutput(node, func(place **expr.Column, passes bool) {
		if !passes {
			columns = append(columns, *place)
		}
	})
	return columns
}

// eachOutput visits the places where a node itself lists columns, and says of each whether it only passes an input column on.
func eachOutput(node Node, visit func(place **expr.Column, passes bool)) {
	columns := func(list []*expr.Column) {
		for i := range list {
			visit(&list[i], false)
		}
	}
	outputs := func(list []Output) {
		for i := range list {
			visit(&list[i].Column, list[i].Passes())
		}
	}
	switch n := Logical(node).(type) {
	case *Read, *Values, *Union, *Recursive, *Reference, *Update, *Delete, *Merge:
		columns(n.Columns())
	case *Insert:
		columns(n.Out)
		if n.OnConflict != nil {
			columns(n.OnConflict.Existing)
			columns(n.OnConflict.Excluded)
		}
	case *Map:
		outputs(n.Outputs)
	case *Unnest:
		outputs(n.Lists)
		if n.Index != nil {
			visit(&n.Index, false)
		}
	case *GroupBy:
		outputs(n.Keys)
		for i := range n.Aggregates {
			visit(&n.Aggregates[i].Column, false)
		}
	case *Window:
		for i := range n.Calls {
			visit(&n.Calls[i].Column, false)
		}
	case *Join:
		if n.Mark != nil {
			visit(&n.Mark, false)
		}
	}
}
