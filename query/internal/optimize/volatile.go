package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// computeVolatileOnce computes, in a Map beneath a grouping or a window, its volatile keys and filters. Later rules and
// execution may evaluate those more than once for a row.
func (o *optimizer) computeVolatileOnce(node plan.Node) plan.Node {
	var places []*expr.Expr
	switch n := node.(type) {
	case *plan.GroupBy:
		for i := range n.Keys {
			places = append(places, &n.Keys[i].Expr)
		}
		for i := range n.Aggregates {
			places = append(places, &n.Aggregates[i].Filter)
		}
	case *plan.Window:
		places = (&plan.Window{Partition: n.Partition, Order: n.Order}).Exprs()
		for i := range n.Calls {
			places = append(places, &n.Calls[i].Filter)
		}
	}
	for _, place := range places {
		if *place != nil && expr.Volatile(*place) {
			*place = o.addColumn(node.Inputs()[0], *place)
		}
	}
	return node
}

// computeVolatileOperands computes once for each row the volatile values that a test compares with every row of a subquery.
func (r *outerRows) computeVolatileOperands(test expr.Expr, inner columnSet) expr.Expr {
	switch {
	case test == nil || !expr.Volatile(test):
		return test
	case !inner.readBy(test):
		return r.addColumn(&r.node, test)
	}
	operands := slices.Clone(test.Children())
	for i, operand := range operands {
		operands[i] = r.computeVolatileOperands(operand, inner)
	}
	return test.WithChildren(operands)
}

// hasVolatile reports whether a node, or one beneath it, computes a volatile value for its rows.
func hasVolatile(node plan.Node) bool {
	_, isSubset := node.(*plan.Subset)
	return !isSubset && anyExpr(node, expr.Volatile) || slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return hasVolatile(*input) })
}
