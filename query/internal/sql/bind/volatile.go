package bind

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A callSite is one call in the text of a query. COLUMNS repeats it for each column.
type callSite struct {
	call   *ast.Call
	column ast.Expr
}

// addVolatileOnce returns the column that add makes for a call, of which node has the operands. An alias or a repeated
// operand binds a call again, and must not get other random values, so a volatile call is added only once.
func (b *binder) addVolatileOnce(sel *selection, call *ast.Call, node plan.Node, add func() *expr.Column) *expr.Column {
	if !slices.ContainsFunc(node.Exprs(), func(e *expr.Expr) bool { return plan.VolatileExpr(*e) }) {
		return add()
	}
	if sel.volatileCalls == nil {
		sel.volatileCalls = map[callSite]*expr.Column{}
	}
	site := callSite{call, b.currentColumn}
	if sel.volatileCalls[site] == nil {
		sel.volatileCalls[site] = add()
	}
	return sel.volatileCalls[site]
}
