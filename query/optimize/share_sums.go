package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/function/aggregate"
	"github.com/cairn/cairn/query/plan"
)

// shareSums computes a mean from the sum beside it and a count, so that the values are added once.
func (o *optimizer) shareSums(node plan.Node) plan.Node {
	n, ok := node.(*plan.Reduce)
	if !ok {
		return node
	}
	var result *plan.Map
	for i, mean := range n.Aggregates {
		if mean.Func.MeanOf == "" || mean.Distinct || mean.Filter != nil || expr.Volatile(mean.Args[0]) {
			continue
		}
		sum := slices.IndexFunc(n.Aggregates, func(a plan.Aggregate) bool {
			return a.Func.Name == mean.Func.MeanOf && !a.Distinct && a.Filter == nil && expr.Equal(a.Args[0], mean.Args[0])
		})
		if sum < 0 {
			continue
		}
		count, err := aggregate.Resolve("count", []function.Arg{{Type: mean.Args[0].Type()}})
		if err != nil {
			o.fail(err)
			break
		}
		if result == nil {
			result = project(n, n.Columns())
		}
		n.Aggregates[i] = plan.Aggregate{Column: o.namer.NewColumn("count", column.BigInt), Func: count, Args: slices.Clone(mean.Args)}
		result.Outputs[len(n.Keys)+i].Expr = o.call("/", o.asDouble(n.Aggregates[sum].Column), o.asDouble(n.Aggregates[i].Column))
	}
	if result == nil {
		return node
	}
	return result
}

func (o *optimizer) asDouble(e expr.Expr) expr.Expr {
	cast, err := expr.NewCast(e, column.Double, false)
	if err != nil {
		o.fail(err)
		return e
	}
	return cast
}
