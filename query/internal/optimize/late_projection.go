package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// projectAfterSorting is late materialization for a sort. Text or nested values that are made of a few numbers are
// computed above the sort, which then moves only the numbers.
func (o *optimizer) projectAfterSorting(node plan.Node) plan.Node {
	sort, ok := node.(*plan.Sort)
	if !ok {
		return node
	}
	below, ok := sort.Input.(*plan.Map)
	if !ok {
		return node
	}
	var keys columnSet
	keys.addReadBy(sort)
	late := func(output plan.Output) bool { return !keys.has(output.Column) && widens(output) }
	if !slices.ContainsFunc(below.Outputs, late) {
		return node
	}
	above, outputs := project(sort, below.Columns()), below.Outputs
	below.Outputs = slices.DeleteFunc(slices.Clone(outputs), late)
	carried := outputsOf(below)
	for i, output := range outputs {
		if !late(output) {
			continue
		}
		above.Outputs[i] = output
		expr.EachColumn(output.Expr, func(c *expr.Column) {
			if !carried.has(c) {
				carried.add(c)
				below.Outputs = append(below.Outputs, plan.Output{Column: c, Expr: c})
			}
		})
	}
	return above
}

func widens(output plan.Output) bool {
	if output.Column.Of.Class() < column.ClassBytes || expr.Volatile(output.Expr) {
		return false
	}
	var read []*expr.Column
	expr.EachColumn(output.Expr, func(c *expr.Column) { read = append(read, c) })
	return keysCost(read) < stringKeyCost
}
