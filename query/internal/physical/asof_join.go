package physical

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// asofJoin applies to the window that an ASOF join is bound as, which sorts the rows of both sides together. If the
// inequality is on numbers or times, a range join sorts only the right side, and searches it for each left row.
// It gives no rows for the right side, which the filter above the window would drop.
func (p *planner) asofJoin(node plan.Node) plan.Node {
	window, ok := node.(*plan.Window)
	if !ok || !window.NeedsPart[0] || len(window.Order) != 2 {
		return nil
	}
	with, reduced := window.Input.(*plan.With)
	input := window.Input
	if reduced {
		input = with.Input
	}
	sides, ok := input.(*plan.Union)
	if !ok || len(sides.Parts) != 2 {
		return nil
	}
	result := p.nearestRows(window, sides)
	if result == nil || !reduced {
		return result
	}
	with.Input = result
	return with
}

// nearestRows returns nil unless the window reads only plain columns of the two sides.
func (p *planner) nearestRows(window *plan.Window, sides *plan.Union) plan.Node {
	left, right, plain := sides.Parts[0].Columns(), sides.Parts[1].Columns(), true
	positionOf := func(e expr.Expr) int {
		i := slices.IndexFunc(sides.Out, func(c *expr.Column) bool { return expr.Equal(c, e) })
		plain = plain && i >= 0
		return max(i, 0)
	}
	join := &plan.Join{Kind: plan.Single, Left: sides.Parts[0], Right: sides.Parts[1]}
	for _, key := range window.Partition {
		i := positionOf(key)
		join.Keys = append(join.Keys, plan.JoinKey{Left: left[i], Right: right[i], NullsEqual: true})
	}
	result := &plan.Map{Input: &Join{Join: join, Ranges: true, Nearest: true}}
	for i, c := range sides.Out {
		result.Outputs = append(result.Outputs, plan.Output{Column: c, Expr: left[i]})
	}
	for _, call := range window.Calls {
		if call.Kind != plan.LastValue {
			return nil
		}
		result.Outputs = append(result.Outputs, plan.Output{Column: call.Column, Expr: right[positionOf(call.Args[0])]})
	}
	// The first key of the order says which side is the greater, and the second whether equal values match.
	by, comparison := positionOf(window.Order[0].Expr), ">"
	if window.Order[0].Descending {
		comparison = "<"
	}
	if !window.Order[1].Descending {
		comparison += "="
	}
	if class := left[by].Of.Class(); !plain || class != column.ClassInt && class != column.ClassFloat {
		return nil
	}
	join.On, p.err = expr.NewCall(comparison, p.Settings, left[by], right[by])
	if p.err != nil || len(Inequalities(join.On, right)) != 1 {
		return nil
	}
	return result
}
