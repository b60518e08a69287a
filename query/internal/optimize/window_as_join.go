package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// windowAsJoin computes aggregates over whole partitions by a hash aggregate whose results are joined back to the rows,
// which needs no sort. It applies where the rows can be scanned twice, or have one partition; and always to sketches,
// which only a hash aggregate computes without holding the partition in memory.
func (o *optimizer) windowAsJoin(node plan.Node) plan.Node {
	n, ok := node.(*plan.Window)
	if !ok {
		return node
	}
	if every(n.Calls, func(call plan.WindowCall) bool { return takesWholePartition(n, call) }) && len(n.Order) == 0 &&
		(scansTable(n.Input) || len(n.Partition) == 0) {
		return o.joinGroups(n)
	}
	sketches := &plan.Window{Input: n.Input, Partition: n.Partition}
	n.Calls = slices.DeleteFunc(n.Calls, func(call plan.WindowCall) bool {
		moves := takesWholePartition(n, call) && call.Func.Sketched
		if moves {
			sketches.Calls = append(sketches.Calls, call)
		}
		return moves
	})
	if sketches.Calls == nil {
		return n
	}
	n.Input = o.joinGroups(sketches)
	if len(n.Calls) == 0 {
		return n.Input
	}
	return n
}

// joinGroups rewrites a window over whole partitions as rows JOIN (rows GROUP BY partition). With NULL equal to NULL
// each row matches exactly one group, so that none is lost or repeated.
func (o *optimizer) joinGroups(n *plan.Window) plan.Node {
	columns := n.Input.Columns()
	// The window's columns must keep their ids, so the shared rows take new ones.
	with := &plan.With{Label: &plan.Label{Name: "rows"}, Shared: pin(plan.Clone(n.Input, o.namer))}
	rows, grouped := o.reference(with.Label, columns), o.reference(with.Label, columns)

	groupBy := &plan.GroupBy{Input: grouped}
	var conditions []expr.Expr
	for _, key := range n.Partition {
		c := o.namer.NewColumn("partition", key.Type())
		groupBy.Keys = append(groupBy.Keys, plan.Output{Column: c, Expr: key})
		conditions = append(conditions, o.call("is not distinct from", pairing(columns, rows.Out).apply(key), c))
	}
	for _, call := range n.Calls {
		groupBy.Aggregates = append(groupBy.Aggregates, call.Aggregate)
	}
	pairing(columns, grouped.Out).applyTo(groupBy)

	result := project(&plan.Join{Left: rows, Right: groupBy, On: expr.And(conditions...)}, n.Columns())
	for i, c := range rows.Out {
		result.Outputs[i].Expr = c
	}
	with.Input = result
	return o.inlineCTE(with)
}

func takesWholePartition(n *plan.Window, call plan.WindowCall) bool {
	whole := []plan.BoundKind{plan.Unbounded}
	if len(n.Order) == 0 {
		whole = append(whole, plan.Peers)
	}
	return call.Kind == plan.WindowAggregate && call.Exclude == plan.ExcludeNothing &&
		slices.Contains(whole, call.Start.Kind) && slices.Contains(whole, call.End.Kind)
}
