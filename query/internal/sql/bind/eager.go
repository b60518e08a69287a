package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// runNow runs a query while the statement is bound. It sees the CTEs of outer, but none of its columns.
func (b *binder) runNow(q *ast.Query, outer *env) [][]column.Value {
	b.SingleUse = true
	// The query is a statement of its own, so it gets CTEs of its own.
	own, copies := *b, (*env)(nil)
	own.namer, own.shared, own.rebinding = new(expr.Namer), nil, 1
	var visible []*cte
	for en := outer; en != nil; en = en.outer {
		if en.cte != nil && en.cte.recursion == nil {
			visible = append(visible, en.cte)
		}
	}
	for _, c := range slices.Backward(visible) {
		copies = &env{outer: copies, cte: &cte{CTE: c.CTE, mayRecurse: c.mayRecurse}}
	}
	rows, err := b.Run(own.result(own.query(q, copies)))
	check(q, err)
	b.rebound = own.rebound
	return rows
}

// eagerSubquery computes a scalar subquery in a clause that has no rows to join it to.
func (b *binder) eagerSubquery(e *ast.Subquery, en *env) expr.Expr {
	// Binding it in place shows whether it reads a column, which runNow would look for elsewhere or miss.
	uses := func() (sum int) {
		for level := en; level != nil; level = level.outer {
			if level.from != nil {
				sum += level.uses
			}
		}
		return sum
	}
	before := uses()
	if b.Run == nil {
		allowSubquery(e, en)
	}
	b.query(e.Query, en)
	if uses() != before {
		unsupported(e, "a correlated subquery in "+en.clause.name)
	}
	rows := b.runNow(&ast.Query{Pos: e.Pos, Body: &ast.Select{Items: []ast.SelectItem{{Expr: e}}}}, en)
	return &expr.Literal{Value: rows[0][0]}
}
