package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// leastPrefilteredCost is what a row's other columns must cost, as keys would, for a term to be worth computing twice.
const leastPrefilteredCost = 4 * numberKeyCost

// prefilterScans lets a scan apply a term that can fail, such as x * y < 2, before it reads its other columns. The
// scan gets a form of the term that passes the rows on which it would fail, and the term itself still runs above.
func (o *optimizer) prefilterScans(node plan.Node) plan.Node {
	f, ok := node.(*plan.Filter)
	if !ok || !expr.Fallible(f.Predicate) || expr.Volatile(f.Predicate) {
		return node
	}
	read, ok := f.Input.(*plan.Read)
	if !ok {
		return node
	}
	var tested columnSet
	tested.addReadBy(f)
	if keysCost(slices.DeleteFunc(slices.Clone(read.Out), tested.has)) < leastPrefilteredCost {
		return node
	}
	// Only the first such term: a later one must not hide the rows on which this one fails.
	terms := expr.Conjuncts(f.Predicate)
	first := terms[slices.IndexFunc(terms, expr.Fallible)]
	if safe := o.prefilter(first); safe != nil && expr.Contains(first, failsByRow) {
		f.Predicate = expr.And(append([]expr.Expr{safe}, terms...)...)
	}
	return f
}

// failsByRow tells a call that can fail from one on constants or parameters, which is folded before the scan starts.
func failsByRow(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Func.Fallible && !isConstant(call)
}
