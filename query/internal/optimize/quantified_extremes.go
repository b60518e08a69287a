package optimize

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// compareWithExtremes shrinks the subquery of x < ANY (...) or x >= ALL (...), which a join would test pair by pair.
// Only its greatest or least value matters. Under a mark join it is grouped by the columns that a correlation reads,
// and by whether its value is NULL, so that the join's three-valued logic works as before.
func (o *optimizer) compareWithExtremes(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok || join.Kind != plan.Mark && join.Kind != plan.Semi && join.Kind != plan.Anti || anyExpr(join, expr.Volatile) {
		return node
	}
	test, correlation := &join.Test, join.On
	if join.Test == nil {
		test, correlation = &join.On, nil
	}
	op, args := operation(*test)
	if op < function.OpNotEqual || op > function.OpGreaterOrEqual {
		return node
	}
	right := outputsOf(join.Right)
	left, value := args[0], args[1]
	if right.readBy(left) {
		op, left, value = op.Mirror(), value, left
	}
	if right.readBy(left) || right.reach(value) != inside || value.Type().IsNested() || correlation != nil && expr.Fallible(value) {
		return node
	}
	extremes := &plan.GroupBy{Input: join.Right}
	var correlated columnSet
	if correlation != nil {
		expr.EachColumn(correlation, correlated.add)
	}
	for _, c := range distinctColumns(join.Right) {
		if !correlated.has(c) {
			continue
		}
		if !equalMeansSame(c) {
			return node
		}
		extremes.Keys = append(extremes.Keys, plan.Output{Column: c, Expr: c})
	}
	if join.Test != nil {
		isNull := o.call("isnull", value)
		extremes.Keys = append(extremes.Keys, plan.Output{Column: o.namer.NewColumn("null", isNull.Type()), Expr: isNull})
	}
	var tests []expr.Expr
	for _, name := range extremesFor[op] {
		a := o.newAggregate(name, value)
		sides := []expr.Expr{left, a.Column}
		if left != args[0] {
			sides = []expr.Expr{a.Column, left}
		}
		extremes.Aggregates, tests = append(extremes.Aggregates, a), append(tests, (*test).WithChildren(sides))
	}
	join.Right, *test = extremes, anyOf(tests)
	return join
}

// extremesFor has the values of which a left one must pass some comparison, if it passes it with any.
var extremesFor = map[function.Op][]string{
	function.OpLess: {"max"}, function.OpLessOrEqual: {"max"},
	function.OpGreater: {"min"}, function.OpGreaterOrEqual: {"min"},
	function.OpNotEqual: {"min", "max"},
}
