package plan

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
)

// Volatile reports whether two runs of a plan over the same data may differ by chance.
func Volatile(root Node) (found bool) {
	Walk(root, func(node Node) {
		subset, ok := node.(*Subset)
		sampled := ok && (subset.Kind == SampleRows || subset.Kind == SampleFraction) && subset.Seed == nil
		found = found || sampled || slices.ContainsFunc(node.Exprs(), func(e *expr.Expr) bool { return VolatileExpr(*e) })
	})
	return found
}

// VolatileExpr is [expr.Volatile] that also looks into the plans of subqueries.
func VolatileExpr(e expr.Expr) bool {
	return expr.Volatile(e) || expr.Contains(e, func(e expr.Expr) bool {
		s, ok := e.(*Subquery)
		return ok && Volatile(s.Plan)
	})
}
