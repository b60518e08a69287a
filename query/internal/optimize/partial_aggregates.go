package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file computes an aggregate in two stages: partial results of fine groups, and their combination into coarser ones.

// newAggregate calls an aggregate whose parameters the arguments already have.
func (o *optimizer) newAggregate(name string, args ...expr.Expr) plan.Aggregate {
	types := make([]function.Arg, len(args))
	for i, arg := range args {
		types[i].Type = arg.Type()
	}
	f, err := aggregate.Resolve(name, types)
	if err != nil {
		o.fail(err)
		f = &aggregate.Func{Result: column.BigInt}
	}
	return plan.Aggregate{Column: o.namer.NewColumn(name, f.Result), Func: f, Args: slices.Clone(args)}
}

// decomposable reports whether an aggregate can be combined from the results of parts of its rows.
func decomposable(a plan.Aggregate) bool {
	if a.Distinct && !a.Func.IgnoresRepeats || len(a.OrderBy) > 0 {
		return false
	}
	// A mean of 128-bit numbers exists even if their sum overflows.
	return a.Func.CombinedBy != "" || a.Func.MeanOf != "" && a.Args[0].Type().Class() != column.ClassWide
}

// partialsOf returns the aggregates that the first stage computes for a decomposable one: a mean takes a sum and a count.
func (o *optimizer) partialsOf(a plan.Aggregate) []plan.Aggregate {
	if a.Func.MeanOf == "" {
		return []plan.Aggregate{{Column: o.namer.NewColumn(a.Column.Name, a.Column.Of), Func: a.Func, Args: slices.Clone(a.Args), Filter: a.Filter}}
	}
	sum, count := o.newAggregate(a.Func.MeanOf, a.Args...), o.newAggregate("count", a.Args...)
	sum.Filter, count.Filter = a.Filter, a.Filter
	return []plan.Aggregate{sum, count}
}

// A twoStage is the aggregates of a grouping, split.
type twoStage struct {
	whole []plan.Aggregate
	// partials has those of each of whole in turn.
	partials []plan.Aggregate
}

func (o *optimizer) inTwoStages(aggregates []plan.Aggregate) twoStage {
	split := twoStage{whole: aggregates}
	for _, a := range aggregates {
		split.partials = append(split.partials, o.partialsOf(a)...)
	}
	return split
}

// combine makes a grouping combine the partial results in some columns of its input. It returns the combined ones,
// which have the types of the partial ones again.
func (o *optimizer) combine(n *plan.GroupBy, split twoStage, columns []*expr.Column) (combined []expr.Expr) {
	n.Aggregates = nil
	for i, partial := range split.partials {
		a := o.newAggregate(partial.Func.CombinedBy, columns[i])
		var result expr.Expr = a.Column
		if !a.Column.Of.Equal(partial.Column.Of) {
			result = o.cast(result, partial.Column.Of)
		}
		if len(n.Keys) == 0 && !partial.Func.Empty.IsNull() { // there may be no partial results
			result = &expr.Coalesce{Args: []expr.Expr{result, literal(partial.Func.Empty)}}
		}
		n.Aggregates, combined = append(n.Aggregates, a), append(combined, result)
	}
	return combined
}

// finish returns the result of each whole aggregate, given the combined partial ones.
func (o *optimizer) finish(split twoStage, combined []expr.Expr) (results []expr.Expr) {
	for _, a := range split.whole {
		if a.Func.MeanOf == "" {
			results, combined = append(results, combined[0]), combined[1:]
		} else {
			results, combined = append(results, o.mean(combined[0], combined[1])), combined[2:]
		}
	}
	return results
}

func (o *optimizer) mean(sum, count expr.Expr) expr.Expr {
	return o.call("/", o.cast(sum, column.Double), o.cast(count, column.Double))
}

// withResults returns a grouping's keys, and in the columns of some aggregates that it once had, other values.
func withResults(n *plan.GroupBy, aggregates []plan.Aggregate, values []expr.Expr) *plan.Map {
	result := project(n, n.Columns()[:len(n.Keys)])
	for i, a := range aggregates {
		result.Outputs = append(result.Outputs, plan.Output{Column: a.Column, Expr: values[i]})
	}
	return result
}
