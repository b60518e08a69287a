package optimize

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// pushDownStructFields has the scan of a table deliver the fields that are taken from its structs, as columns
// of their own. Filters on them then run in the scan, and pruning drops a struct that nothing else reads.
func (o *optimizer) pushDownStructFields(root plan.Node) plan.Node {
	if plan.Writes(root) {
		o.takeFields(root)
		return root
	}
	return o.takeFieldsWithin(root)
}

// A fieldSupplier makes a node give the field at a position of one of its struct columns. It
// returns that column, and its own supplier if it is a struct too.
type fieldSupplier func(position int) (*expr.Column, fieldSupplier)

// suppliers has one for each column of a node that comes unchanged from a table's struct.
type suppliers map[expr.ColumnID]fieldSupplier

// takeFieldsWithin is takeFields for a node whose columns must stay as they are.
func (o *optimizer) takeFieldsWithin(node plan.Node) plan.Node {
	before := node.Columns()
	o.takeFields(node)
	if len(node.Columns()) > len(before) {
		return project(node, before)
	}
	return node
}

// takeFields replaces, in a node and beneath it, each struct_extract of a table's column by a column that the scan
// delivers. It returns a supplier for each struct column that leaves the node unchanged, through which the nodes above
// can ask the scan for more fields.
func (o *optimizer) takeFields(node plan.Node) (supplied suppliers) {
	if read, ok := node.(*plan.Read); ok {
		for i, c := range read.Out {
			if read.Source == nil && c.Of.Kind == column.KindStruct {
				supplied = supplied.with(suppliers{c.ID: o.scanSupplier(read, c, read.Fields[i])})
			}
		}
		return supplied
	}
	positional := positionalInputs(node)
	for _, input := range node.Inputs() {
		if slices.Contains(positional, input) {
			*input = o.takeFieldsWithin(*input)
		} else {
			supplied = supplied.with(o.takeFields(*input))
		}
	}
	if len(supplied) == 0 {
		return nil
	}
	for _, e := range rowExprs(node) {
		*e = expr.Rewrite(*e, supplied.replace)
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

// replace returns the supplied column for an expression that takes a field.
func (s suppliers) replace(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || call.Func.Field == 0 {
		return e
	}
	whole, ok := call.Args[0].(*expr.Column)
	if !ok || s[whole.ID] == nil {
		return e
	}
	field, supplier := s[whole.ID](call.Func.Field - 1)
	if supplier != nil {
		s[field.ID] = supplier
	}
	return field
}

func (o *optimizer) scanSupplier(read *plan.Read, whole *expr.Column, index int) fieldSupplier {
	indexes := catalog.FieldIndexes(index, whole.Of)
	return once(func(position int) (*expr.Column, fieldSupplier) {
		field := whole.Of.Children()[position]
		c := o.namer.NewColumn(whole.Name+"."+field.Name, field.Type)
		read.Fields, read.Out = append(read.Fields, indexes[position]), append(slices.Clip(read.Out), c)
		if field.Type.Kind != column.KindStruct {
			return c, nil
		}
		return c, o.scanSupplier(read, c, indexes[position])
	})
}

// through returns the suppliers above a Map, which then passes on the fields that they give.
func (s suppliers) through(m *plan.Map) suppliers {
	above, passed := suppliers{}, outputsOf(m)
	var pass func(below fieldSupplier) fieldSupplier
	pass = func(below fieldSupplier) fieldSupplier {
		if below == nil {
			return nil
		}
		return func(position int) (*expr.Column, fieldSupplier) {
			c, supplier := below(position)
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

// once makes a supplier give the same column each time that it is asked for a field.
func once(supply fieldSupplier) fieldSupplier {
	columns, inner := map[int]*expr.Column{}, map[int]fieldSupplier{}
	return func(position int) (*expr.Column, fieldSupplier) {
		if columns[position] == nil {
			columns[position], inner[position] = supply(position)
		}
		return columns[position], inner[position]
	}
}
