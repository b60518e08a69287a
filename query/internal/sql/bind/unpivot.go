package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// unpivot binds an UNPIVOT as a SELECT that unnests a list of the names beside lists of the values.
func (b *binder) unpivot(u *ast.Unpivot, outer *env) relation {
	from := b.tableRef(u.Table, outer)
	en := &env{outer: outer, from: from, clause: clause{name: "UNPIVOT", noSubqueries: true}}
	valueNames := u.Values
	if valueNames == nil {
		valueNames = []string{"value"}
	}
	lists, read := make([][]ast.Expr, 1+len(valueNames)), map[expr.Expr]bool{}
	for _, group := range b.unpivotGroups(u, en) {
		if len(group.Exprs) != len(valueNames) {
			fail(group.Exprs[0], "UNPIVOT has %s here for %s", counted(len(group.Exprs), "column"), counted(len(valueNames), "value"))
		}
		var names []string
		for i, e := range group.Exprs {
			expr.EachColumn(b.expr(e, en), func(c *expr.Column) {
				for _, entry := range from.entries {
					if entry.value == c && len(names) == i {
						names = append(names, entry.name)
					}
				}
				read[c] = true
			})
			lists[i+1] = append(lists[i+1], e)
		}
		lists[0] = append(lists[0], &ast.Constant{Value: text(cmp.Or(group.Alias, strings.Join(names, "_")))})
	}
	s := &ast.Select{Pos: u.Pos}
	for _, e := range from.entries {
		if !e.hidden && !read[e.value] {
			s.Items = append(s.Items, ast.SelectItem{Expr: &ast.ColumnRef{Pos: u.Pos, Name: e.name}})
		}
	}
	for i, name := range slices.Insert(slices.Clone(valueNames), 0, cmp.Or(u.Name, "name")) {
		list := &ast.Call{Pos: u.Pos, Name: "list_value", Args: lists[i]}
		s.Items = append(s.Items, ast.SelectItem{Expr: &ast.Call{Pos: u.Pos, Name: "unnest", Args: []ast.Expr{list}}, Alias: name})
	}
	r := renamed(b.selectFrom(s, from, nil, outer), "", nil)
	if !u.IncludeNulls {
		values := r.columns[len(r.columns)-len(valueNames):]
		r.node = filtered(r.node, connect(false, mapped(values, func(c *expr.Column) expr.Expr { return b.call(u, "isnotnull", c) })))
	}
	return r
}

// unpivotGroups writes out each * and COLUMNS among the columns to unpivot.
func (b *binder) unpivotGroups(u *ast.Unpivot, en *env) (groups []ast.UnpivotGroup) {
	for _, group := range u.On {
		e := group.Exprs[0]
		if star, ok := e.(*ast.Star); ok {
			columns := &ast.Columns{Pos: star.Pos, Star: star}
			e = &ast.Repeated{Pos: star.Pos, X: columns, Columns: columns}
		}
		repeated, ok := e.(*ast.Repeated)
		if !ok || len(group.Exprs) > 1 {
			groups = append(groups, group)
			continue
		}
		for _, each := range b.repeat(repeated, "", en) {
			groups = append(groups, ast.UnpivotGroup{Exprs: []ast.Expr{each.Expr}, Alias: each.Alias})
		}
	}
	return groups
}
