package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

const maxPivotColumns = 10_000

// A pivotCell is one combination of the values of a pivot's keys.
type pivotCell struct {
	name  string
	tests []ast.Expr
}

// pivot binds a PIVOT as a GROUP BY in which each cell's aggregates have a FILTER.
func (b *binder) pivot(p *ast.Pivot, outer *env) relation {
	using := p.Using
	if using == nil && p.On != nil {
		using = []ast.SelectItem{{Expr: &ast.Call{Pos: p.Pos, Name: "count", Star: true}}}
	}
	cells := b.pivotCells(p, len(using), outer)
	from := b.tableRef(p.Table, outer)
	for _, key := range p.On {
		value := b.expr(key.Expr, &env{outer: outer, from: from, clause: clause{name: "PIVOT's ON", noSubqueries: true}})
		if expr.Volatile(value) {
			fail(key.Expr, "this key changes each time it is computed; compute it in a subquery")
		} else if isConstant(value) {
			fail(key.Expr, "PIVOT ON a constant has no effect; a name takes double quotes")
		}
	}
	groups := p.GroupBy
	if groups == nil && p.On != nil {
		groups = b.unmentioned(p, using, from, outer)
	}
	s := &ast.Select{Pos: p.Pos, GroupBy: &ast.GroupBy{Pos: p.Pos, Items: []ast.Grouping{{Exprs: groups}}}}
	s.Items = mapped(groups, func(e ast.Expr) ast.SelectItem { return ast.SelectItem{Expr: e} })
	for _, cell := range cells {
		for _, u := range using {
			name := cell.name
			if p.On == nil {
				name = u.Alias
			} else if len(using) > 1 || u.Alias != "" {
				name += "_" + itemOf(u).name
			}
			s.Items = append(s.Items, ast.SelectItem{Expr: b.filteredCall(u.Expr, cell.tests), Alias: name})
		}
	}
	return renamed(b.selectFrom(s, from, nil, outer), "", nil)
}

// pivotCells returns the cross product of the values of a pivot's keys. Each cell has its column's name, and the tests
// that select its rows. Values that are not listed are found by running a query.
func (b *binder) pivotCells(p *ast.Pivot, aggregates int, outer *env) []pivotCell {
	cells := []pivotCell{{}}
	for k, key := range p.On {
		values := key.Values
		if values == nil {
			values = b.pivotValues(p, key, outer)
		}
		if len(cells)*len(values)*aggregates > maxPivotColumns {
			fail(key.Expr, "this PIVOT would have more than %d columns", maxPivotColumns)
		}
		var product []pivotCell
		for _, cell := range cells {
			for _, v := range values {
				name, value := b.pivotValue(v)
				if k > 0 {
					name = cell.name + "_" + name
				}
				test := &ast.Binary{Pos: key.Expr.Position(), Op: ast.NotDistinct, Left: key.Expr, Right: value}
				product = append(product, pivotCell{name, append(slices.Clip(cell.tests), test)})
			}
		}
		cells = product
	}
	return cells
}

// pivotValue returns a listed value and the name of its column. A bare name stands for text.
func (b *binder) pivotValue(v ast.SelectItem) (name string, value ast.Expr) {
	if ref, ok := v.Expr.(*ast.ColumnRef); ok && ref.Qualifier == nil {
		v.Expr = &ast.Constant{Pos: ref.Pos, Value: text(ref.Name)}
	}
	if v.Alias != "" {
		return v.Alias, v.Expr
	}
	if name = b.constant(v.Expr, "PIVOT").String(); name == "" {
		name = "''"
	}
	return name, v.Expr
}

// pivotValues runs a query for the values of a key.
func (b *binder) pivotValues(p *ast.Pivot, key ast.PivotKey, outer *env) []ast.SelectItem {
	if b.Run == nil {
		fail(key.Expr, "here PIVOT needs the values listed, as in ON key IN ('a', 'b')")
	}
	q := &ast.Query{Pos: key.Expr.Position(), Limit: &ast.Limit{Count: &ast.Constant{Value: column.NewInt(column.BigInt, maxPivotColumns+1)}}}
	if key.Query == nil {
		q.OrderBy, q.Body = []ast.OrderItem{{Expr: new(ast.Star), Direction: ast.Ascending}}, &ast.Select{
			Distinct: true, Items: []ast.SelectItem{{Expr: key.Expr}}, From: []ast.TableRef{p.Table},
			Where: &ast.Unary{Op: ast.IsNotNull, X: key.Expr},
		}
	} else { // each value where it first comes
		value, position := &ast.ColumnRef{Name: "value"}, &ast.ColumnRef{Name: "position"}
		values := &ast.Derived{Pos: q.Pos, Query: key.Query, OneColumn: true, Alias: ast.Alias{Columns: []ast.Ident{{Name: value.Name}}}}
		numbered := &ast.Select{From: []ast.TableRef{values}, Where: &ast.Unary{Op: ast.IsNotNull, X: value}, Items: []ast.SelectItem{
			{Expr: value}, {Expr: &ast.Call{Name: "row_number", Over: new(ast.Window)}, Alias: position.Name},
		}}
		q.OrderBy, q.Body = []ast.OrderItem{{Expr: position, Direction: ast.Ascending}}, &ast.Select{
			Distinct: true, Items: []ast.SelectItem{{Expr: value}}, From: []ast.TableRef{&ast.Derived{Query: &ast.Query{Body: numbered}}},
		}
	}
	rows := b.runNow(q, outer)
	return mapped(rows, func(row []column.Value) ast.SelectItem { return ast.SelectItem{Expr: &ast.Constant{Value: row[0]}} })
}

// unmentioned returns the columns that neither the keys nor the aggregates of a pivot name. A table's name names none.
func (b *binder) unmentioned(p *ast.Pivot, using []ast.SelectItem, from *scope, outer *env) (refs []ast.Expr) {
	trial := &selection{env: env{outer: outer, from: from, clause: clause{name: "PIVOT", aggregates: true}}, syntax: new(ast.Select)}
	trial.sel = trial
	var read []expr.Expr
	for _, key := range p.On {
		read = append(read, b.expr(key.Expr, &trial.env))
	}
	for _, u := range using {
		b.expr(u.Expr, &trial.env)
	}
	for _, place := range (&plan.GroupBy{Aggregates: trial.aggregates}).Exprs() {
		read = append(read, *place)
	}
	mentioned := map[expr.Expr]bool{}
	for len(read) > 0 {
		if e := read[0]; !slices.Contains(trial.wholeRows, e) {
			mentioned[e], read = true, append(read, e.Children()...)
		}
		read = read[1:]
	}
	for _, e := range from.entries {
		if !e.hidden && !mentioned[e.value] {
			refs = append(refs, &ast.ColumnRef{Pos: p.Pos, Name: e.name})
		}
	}
	return refs
}

// filteredCall adds conditions to the FILTER of the one aggregate in an expression.
func (b *binder) filteredCall(e ast.Expr, tests []ast.Expr) ast.Expr {
	aggregates := 0
	filtered := ast.Copy(&ast.Copier{Replace: func(part ast.Expr) ast.Expr {
		switch part := part.(type) {
		case *ast.Subquery, *ast.Exists, *ast.Lambda:
			return part
		case *ast.ColumnRef:
			failAs(sqlstate.GroupingError, part, "in PIVOT a column can only be read inside the aggregate")
		case *ast.Call:
			if part.Over == nil && b.aggregates(part) {
				aggregates++
				call, all := *part, tests
				if part.Filter != nil {
					all = append(slices.Clip(tests), part.Filter)
				}
				call.Filter = &ast.Logic{Op: ast.And, Args: all}
				return &call
			}
		}
		return nil
	}}, e)
	if aggregates != 1 {
		failAs(sqlstate.GroupingError, e, "each expression that PIVOT uses must have exactly one aggregate")
	}
	return filtered
}
