package optimize

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// inlineCTE replaces each reference to shared rows (a materialized CTE) by their plan, if there is only one reference,
// or if that plan just scans a table. Scanning again costs less than keeping the rows, and lets each scan take its own
// filters.
func (o *optimizer) inlineCTE(node plan.Node) plan.Node {
	with, ok := node.(*plan.With)
	if !ok {
		return node
	}
	if !scansTable(with.Shared) && timesRead(with.Input, with.Label) > 1 {
		return with
	}
	return o.bottomUp(with.Input, func(o *optimizer, node plan.Node) plan.Node {
		reference, ok := node.(*plan.Reference)
		if !ok || reference.Label != with.Label {
			return node
		}
		rows := plan.Clone(with.Shared, o.namer)
		renamed, columns := project(rows, reference.Out), rows.Columns()
		for i, field := range reference.Fields {
			renamed.Outputs[i].Expr = columns[field]
		}
		return renamed
	})
}

func scansTable(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Read:
		return n.Source == nil
	case *plan.Filter:
		return !expr.Volatile(n.Predicate) && scansTable(n.Input)
	case *plan.Map:
		return onlyRenames(n) && scansTable(n.Input)
	}
	return false
}

// timesRead counts the references to a label. One in the step of a recursion counts as several.
func timesRead(node plan.Node, label *plan.Label) (count int) {
	switch n := node.(type) {
	case *plan.Reference:
		if n.Label == label {
			return 1
		}
	case *plan.Recursive:
		return timesRead(n.Anchor, label) + 2*min(1, timesRead(n.Step, label))
	}
	for _, input := range node.Inputs() {
		count += timesRead(*input, label)
	}
	return count
}
