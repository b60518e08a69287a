package bind

import (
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
		wantArguments(e, 1, 1)
	} else if wantArguments(e, 2, 2); b.constant(e.Args[1], name).Int() != 1 {
		unsupported(e.Args[1], "a dimension other than 1")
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
		fail(at, "UNNEST of a STRUCT can only be a column of FROM, standing alone in a select list")
	case t.Class() != column.ClassList:
		failAs(sqlstate.DatatypeMismatch, at, "UNNEST takes a list or a map, not %s", t)
	}
	return plan.Output{Column: b.namer.NewColumn("unnest", list.Type().Element()), Expr: list}
}

// structStar returns the s.* that an item unnest(s) means if s is a STRUCT column, and otherwise nil.
func structStar(e ast.Expr, from *scope) *ast.Star {
	call, ok := e.(*ast.Call)
	if !ok || !sameName(call.Name, "unnest") || len(call.Args) != 1 || call.Named != nil {
		return nil
	}
	ref, ok := call.Args[0].(*ast.ColumnRef)
	if !ok || ref.Qualifier != nil || from.hasTable(ref.Name) {
		return nil
	}
	if i := from.find(ref, "", ref.Name); i < 0 || from.entries[i].value.Type().Kind != column.KindStruct {
		return nil
	}
	return &ast.Star{Pos: call.Pos, Table: ref.Name}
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
