package bind

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// try binds TRY(x). It refuses what is computed outside the expression, and so could fail in spite of it.
func (b *binder) try(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 1, 1)
	aggregates := func() (sum int) {
		for level := en; level != nil; level = level.outer {
			if level.sel != nil {
				sum += level.sel.aggregateUses
			}
		}
		return sum
	}
	before, outer := aggregates(), b.trying
	b.trying = true
	x := b.expr(e.Args[0], en)
	b.trying = outer
	if aggregates() > before || expr.Contains(x, isSubquery) || expr.Volatile(x) {
		unsupported(e, "TRY of an aggregate, a window function, a subquery or a volatile function")
	}
	return expr.NewTry(x)
}
