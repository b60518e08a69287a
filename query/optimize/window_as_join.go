package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
)

// groupWindow computes aggregates over whole partitions by grouping the rows and joining the results
// back to them, which needs no sort. It applies where the rows can be scanned twice, or have one partition.
func (o *optimizer) groupWindow(node plan.Node) plan.Node {
	n, ok := node.(*plan.Window)
	if !ok || len(n.Order) > 0 || !every(n.Calls, takesWholePartition) || anyExpr(n, expr.Volatile) || !scansTable(n.Input) && len(n.Partition) > 0 {
		return node
	}
	columns := n.Input.Columns()
	// The window's columns must keep their ids, so the shared rows take new ones.
	with := &plan.With{Label: &plan.Label{Name: "rows"}, Shared: pin(plan.Clone(n.Input, o.namer))}
	rows, grouped := o.reference(with.Label, columns), o.reference(with.Label, columns)

	reduce := &plan.Reduce{Input: grouped}
	var conditions []expr.Expr
	for _, key := range n.Partition {
		c := o.namer.NewColumn("partition", key.Type())
		reduce.Keys = append(reduce.Keys, plan.Output{Column: c, Expr: key})
		conditions = append(conditions, o.call("is not distinct from", pairing(columns, rows.Out).apply(key), c))
	}
	for _, call := range n.Calls {
		reduce.Aggregates = append(reduce.Aggregates, call.Aggregate)
	}
	pairing(columns, grouped.Out).applyTo(reduce)

	result := project(&plan.Join{Left: rows, Right: reduce, On: expr.And(conditions...)}, n.Columns())
	for i, c := range rows.Out {
		result.Outputs[i].Expr = c
	}
	with.Input = result
	return o.inlineSharedScan(with)
}

func takesWholePartition(call plan.WindowCall) bool {
	whole := []plan.BoundKind{plan.Unbounded, plan.Peers}
	return call.Kind == plan.WindowAggregate && call.Exclude == plan.ExcludeNothing &&
		slices.Contains(whole, call.Start.Kind) && slices.Contains(whole, call.End.Kind)
}
