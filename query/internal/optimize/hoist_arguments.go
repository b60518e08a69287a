package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// hoistArguments moves work from an aggregate's argument to its result, where it is done once for each group.
// max(f(x)) becomes f(max(x)) for a monotonic f, which zone maps can answer; and sum(x + 1) becomes sum(x) + count(x),
// so that many such sums share two aggregates.
func (o *optimizer) hoistArguments(node plan.Node) plan.Node {
	n, ok := node.(*plan.GroupBy)
	if !ok || !slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool { return len(a.Args) == 1 && !isColumn(a.Args[0]) }) {
		return node
	}
	h := hoister{optimizer: o, byArgument: map[uint64][]plan.Aggregate{}, shifted: map[expr.ColumnID]int{}}
	for _, a := range n.Aggregates {
		if c, _ := shiftedSum(a); c != nil {
			h.shifted[c.ID]++
		}
	}
	whole, results, changed := n.Aggregates, make([]expr.Expr, len(n.Aggregates)), false
	for i, a := range whole {
		if results[i] = h.hoist(a); results[i] == nil {
			results[i], h.aggregates = a.Column, append(h.aggregates, a)
		} else {
			changed = true
		}
	}
	if !changed {
		return node
	}
	n.Aggregates = h.aggregates
	return withResults(n, whole, results)
}

type hoister struct {
	*optimizer
	aggregates []plan.Aggregate
	// byArgument has those that it has made.
	byArgument map[uint64][]plan.Aggregate
	// shifted counts the sums of each column plus a constant.
	shifted map[expr.ColumnID]int
}

// hoist returns an aggregate's result in terms of simpler ones, or nil.
func (h *hoister) hoist(a plan.Aggregate) expr.Expr {
	if len(a.Args) != 1 || a.Distinct || a.Filter != nil {
		return nil
	}
	if c, shift := shiftedSum(a); c != nil && h.shifted[c.ID] > 2 {
		count := h.cast(h.aggregate("count", c), a.Column.Of)
		return h.call("+", h.aggregate(a.Func.Name, c), h.call("*", count, h.cast(shift, a.Column.Of)))
	}
	if !a.Func.FromBounds || a.Func.Counts || a.Column.Of.Kind == column.KindBoolean {
		return nil
	}
	calls, operand := expr.MonotonicChain(a.Args[0])
	if calls == nil || !isColumn(operand) || slices.ContainsFunc(calls, func(call *expr.Call) bool { return call.Func.NullAtInfinity() }) {
		return nil
	}
	return substitution{operand.(*expr.Column).ID: h.aggregate(a.Func.Name, operand)}.apply(a.Args[0])
}

// aggregate returns the result of an aggregate, which it adds unless it has before.
func (h *hoister) aggregate(name string, arg expr.Expr) *expr.Column {
	hash := expr.Hash(arg)
	for _, a := range h.byArgument[hash] {
		if a.Func.Name == name && expr.Equal(a.Args[0], arg) {
			return a.Column
		}
	}
	a := h.newAggregate(name, arg)
	h.aggregates, h.byArgument[hash] = append(h.aggregates, a), append(h.byArgument[hash], a)
	return a.Column
}

// shiftedSum returns the column and the constant of sum(column + constant), on integers of up to 64 bits.
func shiftedSum(a plan.Aggregate) (c *expr.Column, shift expr.Expr) {
	if a.Func.CombinedBy != "sum" || a.Func.Counts || !a.Args[0].Type().IsInteger() || a.Args[0].Type().Class() != column.ClassInt {
		return nil, nil
	}
	call, ok := a.Args[0].(*expr.Call)
	if !ok || call.Func.Name != "+" || len(call.Args) != 2 {
		return nil, nil
	}
	for i, arg := range call.Args {
		constant, isLiteral := call.Args[1-i].(*expr.Literal)
		if c, ok := arg.(*expr.Column); ok && isLiteral && !constant.Value.IsNull() && c.Of.IsInteger() {
			return c, constant
		}
	}
	return nil, nil
}
