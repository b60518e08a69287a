package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// pushDownStructFields has the scan of a table deliver the fields that are taken from its structs, as columns
// of their own. Filters on them then run in the scan, and pruning drops a struct that nothing else reads.
func (o *optimizer) pushDownStructFields(root plan.Node) plan.Node {
	return o.pushDownParts(root, partKind{o.fieldSupplierOf, suppliers.replaceField})
}

// replaceField returns the supplied column for an expression that takes a field.
func (s suppliers) replaceField(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || call.Func.Field == 0 {
		return e
	}
	whole, ok := call.Args[0].(*expr.Column)
	if !ok || s[whole.ID] == nil {
		return e
	}
	field, supplier := s[whole.ID](part{position: call.Func.Field - 1})
	if supplier != nil {
		s[field.ID] = supplier
	}
	return field
}

func (o *optimizer) fieldSupplierOf(read *plan.Read, whole *expr.Column, index int) partSupplier {
	if read.Source != nil || whole.Of.Kind != column.KindStruct {
		return nil
	}
	indexes := catalog.FieldIndexes(index, whole.Of)
	return once(func(p part) (*expr.Column, partSupplier) {
		field := whole.Of.Children()[p.position]
		c := o.namer.NewColumn(whole.Name+"."+field.Name, field.Type)
		read.Fields, read.Out = append(read.Fields, indexes[p.position]), append(slices.Clip(read.Out), c)
		return c, o.fieldSupplierOf(read, c, indexes[p.position])
	})
}
