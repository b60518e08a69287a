package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// unnestCall binds unnest(list) or generate_subscripts(list, 1) in a select list. Calls side by side advance together.
func (b *binder) unnestCall(e *ast.Call, name string, en *env) expr.Expr {
	if !en.clause.unnest {
		fail(e, "%s cannot be used in %s", name, en.clause.name)
	}
	if name == "unnest" {
		if wantArguments(e, 1, 1); e.Named != nil {
			items := b.unnestedItems(e, en)
			if _, isField := items[0].source.(*ast.Field); isField {
				fail(e, "UNNEST of a STRUCT can only stand alone in a select list")
			}
			return b.expr(items[0].source, en)
		}
	} else {
		wantArguments(e, 2, 2)
		// A parameter is NULL while its statement is only described.
		if dimension := b.constant(e.Args[1], name); !dimension.IsNull() && dimension.Int() != 1 {
			unsupported(e.Args[1], "a dimension other than 1")
		}
	}
	sel, list := en.sel, b.uses(e.Args[0], en)
	beside := sel.unnestDepth
	sel.unnestDepth = 0
	element := b.element(e, list())
	depth := sel.unnestDepth
	if depth == len(sel.unnests) {
		sel.unnests = append(sel.unnests, new(plan.Unnest))
	}
	u := sel.unnests[depth]
	var result expr.Expr = b.addVolatileOnce(sel, e, &plan.Unnest{Lists: []plan.Output{element}}, func() *expr.Column {
		if i := slices.IndexFunc(u.Lists, func(other plan.Output) bool { return sameValue(other.Expr, element.Expr) }); i >= 0 {
			return u.Lists[i].Column
		}
		u.Lists = append(u.Lists, element)
		return element.Column
	})
	if name == "generate_subscripts" {
		if u.Index == nil {
			u.Index = b.namer.NewColumn("index", column.BigInt)
		}
		within := b.call(e, "<=", u.Index, b.call(e, "length", list()))
		result = &expr.Case{Parts: []expr.Expr{within, u.Index, null(column.BigInt)}}
	}
	sel.unnestDepth = max(beside, depth+1)
	return result
}

// element pairs a list with a column for its elements.
func (b *binder) element(at ast.Node, list expr.Expr) plan.Output {
	switch t := list.Type(); {
	case t.Kind == column.KindNull:
		list = null(column.List(column.Null))
	case t.Kind == column.KindStruct:
		fail(at, "UNNEST of a STRUCT can only stand alone in a select list")
	case t.Class() != column.ClassList:
		failAs(sqlstate.DatatypeMismatch, at, "UNNEST takes a list or a map, not %s", t)
	}
	return plan.Output{Column: b.namer.NewColumn("unnest", list.Type().Element()), Expr: list}
}

// unnestedItems returns the columns that a call of unnest stands for. It takes apart the levels of lists, and then
// those of structs, as deep as the call asks; the lists within structs stay whole.
func (b *binder) unnestedItems(call *ast.Call, en *env) (items []item) {
	depth, keepParents := b.unnestOptions(call)
	operand := b.uses(call.Args[0], en)
	source, t := call.Args[0], operand().Type()
	if t.Kind != column.KindStruct {
		for first := true; depth > 0 && (first || t.Kind == column.KindList); first = false {
			source, depth = &ast.Call{Pos: call.Pos, Name: call.Name, Args: []ast.Expr{source}}, depth-1
			if t.Class() == column.ClassList {
				t = t.Element()
			}
		}
	} else if len(t.Children()) > 1 {
		operand() // each field computes the struct again, which fails if that is volatile
	}
	var spread func(source ast.Expr, name string, t column.Type, depth int)
	spread = func(source ast.Expr, name string, t column.Type, depth int) {
		if t.Kind != column.KindStruct || depth == 0 {
			items = append(items, item{pos: call.Pos, name: cmp.Or(name, ast.DefaultName(call)), source: source})
			return
		}
		for _, f := range t.Children() {
			path := f.Name
			if keepParents && name != "" {
				path = name + "." + f.Name
			}
			spread(&ast.Field{Pos: call.Pos, X: source, Name: f.Name}, path, f.Type, depth-1)
		}
	}
	spread(source, "", t, depth)
	return items
}

func (b *binder) unnestOptions(call *ast.Call) (depth int, keepParents bool) {
	depth, limited := 1, false
	for _, o := range call.Named {
		option := func(t column.Type) column.Value { return b.valueAs(o.Value, b.standalone(o.Value, "an option"), t) }
		switch fold(o.Name.Name) {
		case "recursive":
			if option(column.Boolean).Bool() && !limited {
				depth = math.MaxInt
			}
		case "max_depth":
			if depth, limited = int(option(column.BigInt).Int()), true; depth < 1 {
				failAs(sqlstate.InvalidParameterValue, o.Value, "max_depth must be at least 1")
			}
		case "keep_parent_names":
			keepParents = option(column.Boolean).Bool()
		default:
			failAs(sqlstate.UndefinedFunction, o.Name, "unnest takes recursive, max_depth and keep_parent_names, and not %s", o.Name.Name)
		}
	}
	return depth, keepParents
}

// structItems returns the columns of an item that is the unnest of a struct, and nil for any other.
func (b *binder) structItems(it *item, en *env) (items []item) {
	call, ok := it.source.(*ast.Call)
	if !ok || !sameName(call.Name, "unnest") || len(call.Args) != 1 || call.Over != nil || call.Distinct || call.Filter != nil || call.OrderBy != nil {
		return nil
	}
	b.rebind(func() { items = b.unnestedItems(call, en) })
	if _, isField := items[0].source.(*ast.Field); !isField {
		return nil
	}
	return items
}

// unnestTable gives a row for each element of the longest of some lists.
func (b *binder) unnestTable(f *ast.TableFunc, name string, lists []expr.Expr) relation {
	u := &plan.Unnest{Input: oneRow(), Lists: mapped(lists, func(list expr.Expr) plan.Output { return b.element(f, list) })}
	names := mapped(lists, func(expr.Expr) string { return name })
	if f.Ordinality {
		u.Index, names = b.namer.NewColumn("ordinality", column.BigInt), append(names, "ordinality")
	}
	return relation{node: u, columns: u.Columns(), names: uniqueNames(names)}
}
