package optimize

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// pushDownJSONPaths gives each constant path that is taken from a table's JSON a column of its own, for which the scan
// need read only that path. The expressions stay as they are but for that column, which may still have whole documents.
func (o *optimizer) pushDownJSONPaths(root plan.Node) plan.Node {
	return o.pushDownParts(root, partKind{o.pathSupplierOf, suppliers.replacePath})
}

func (o *optimizer) pathSupplierOf(read *plan.Read, whole *expr.Column, index int) partSupplier {
	_, isTable := read.Source.(catalog.Table)
	if _, member := catalog.SplitIndex(index); whole.Of.Kind != column.KindJSON || member != 0 || read.Source != nil && !isTable {
		return nil
	}
	var supply partSupplier
	beneath := func(above column.JSONPath) partSupplier {
		return func(p part) (*expr.Column, partSupplier) { return supply(part{path: above.Then(p.path)}) }
	}
	supply = once(func(p part) (*expr.Column, partSupplier) {
		c := o.namer.NewColumn(whole.Name+"{"+strings.Join(p.path.Keys(), ".")+"}", whole.Of)
		read.Fields, read.Out = append(read.Fields, index), append(slices.Clip(read.Out), c)
		if read.Paths == nil {
			read.Paths = map[expr.ColumnID]column.JSONPath{}
		}
		read.Paths[c.ID] = p.path
		return c, beneath(p.path)
	})
	return supply
}

// replacePath narrows the column at the bottom of a chain such as (doc -> 'a' ->> 'b')::INTEGER. Each link is met after
// those beneath it, which have narrowed the column to their own keys, so it adds its own.
func (s suppliers) replacePath(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok {
		return e
	}
	own, t := call.Func.Path, call.Func.Result
	if isCast := call.Func.Op == function.OpCast || call.Func.Op == function.OpTryCast; isCast && (t.IsInteger() || t.Kind == column.KindDouble) && givesValue(call.Args[0]) {
		own = column.JSONPath{Numbers: true}
	} else if own == (column.JSONPath{}) {
		return e
	}
	return s.narrowBottom(call, own)
}

func givesValue(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Func.GivesValue
}

func (s suppliers) narrowBottom(call *expr.Call, more column.JSONPath) expr.Expr {
	args := slices.Clone(call.Args)
	if c, ok := args[0].(*expr.Column); ok && s[c.ID] != nil {
		narrowed, supplier := s[c.ID](part{path: more})
		args[0], s[narrowed.ID] = narrowed, supplier
	} else if givesValue(args[0]) && (more.Numbers || args[0].Type().Kind == column.KindJSON) {
		args[0] = s.narrowBottom(args[0].(*expr.Call), more)
	}
	if args[0] == call.Args[0] {
		return call
	}
	return call.WithChildren(args)
}
