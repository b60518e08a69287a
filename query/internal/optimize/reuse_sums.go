package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// reuseSums computes a mean from the sum beside it and a count, so that the values are added once.
func (o *optimizer) reuseSums(node plan.Node) plan.Node {
	n, ok := node.(*plan.GroupBy)
	if !ok {
		return node
	}
	var result *plan.Map
	var sums map[uint64][]plan.Aggregate
	for i, mean := range n.Aggregates {
		if mean.Func.MeanOf == "" || mean.Distinct || mean.Filter != nil || expr.Volatile(mean.Args[0]) {
			continue
		}
		if sums == nil {
			sums = byArgument(n.Aggregates)
		}
		beside := sums[expr.Hash(mean.Args[0])]
		sum := slices.IndexFunc(beside, func(a plan.Aggregate) bool {
			return a.Func.Name == mean.Func.MeanOf && expr.Equal(a.Args[0], mean.Args[0])
		})
		if sum < 0 {
			continue
		}
		if result == nil {
			result = project(n, n.Columns())
		}
		n.Aggregates[i] = o.newAggregate("count", mean.Args...)
		result.Outputs[len(n.Keys)+i].Expr = o.mean(beside[sum].Column, n.Aggregates[i].Column)
	}
	if result == nil {
		return node
	}
	return result
}

// byArgument indexes the aggregates that take every row by the hash of their one argument.
func byArgument(aggregates []plan.Aggregate) map[uint64][]plan.Aggregate {
	index := map[uint64][]plan.Aggregate{}
	for _, a := range aggregates {
		if len(a.Args) == 1 && !a.Distinct && a.Filter == nil {
			hash := expr.Hash(a.Args[0])
			index[hash] = append(index[hash], a)
		}
	}
	return index
}
