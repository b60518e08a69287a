package exec

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function/aggregate"
	"github.com/cairn/cairn/query/plan"
)

// An aggregation is a call of an aggregate whose inputs are columns of a batch.
type aggregation struct {
	function *aggregate.Func
	// inputs has the positions of the arguments, then of the keys that they are ordered by.
	inputs   []int
	types    []column.Type
	order    []plan.SortKey
	distinct bool
	filter   int // the position of a value that is NULL for the rows to leave out, or -1
}

func (x *execution) newAggregation(a plan.Aggregate, list *exprList) aggregation {
	call := aggregation{function: a.Func, distinct: a.Distinct && !a.Func.IgnoresRepeats, filter: -1}
	if a.Func.Ordered {
		call.order = a.OrderBy
	}
	add := func(e expr.Expr) {
		if a.Filter != nil && expr.Fallible(e) {
			e = onlyIf(a.Filter, e)
		}
		call.inputs, call.types = append(call.inputs, list.add(x.bind(e))), append(call.types, e.Type())
	}
	for _, arg := range a.Args {
		add(arg)
	}
	for _, key := range call.order {
		add(key.Expr)
	}
	if a.Filter != nil {
		call.filter = list.add(x.bind(onlyIf(a.Filter, &expr.Literal{Value: column.NewBool(true)})))
	}
	return call
}

// onlyIf returns e where a condition is true, and NULL elsewhere.
func onlyIf(condition, e expr.Expr) expr.Expr {
	return &expr.Case{Parts: []expr.Expr{condition, e, &expr.Literal{Value: column.NullOf(e.Type())}}}
}

// A feeder gives an accumulator the rows that count for it.
type feeder struct {
	*aggregation
	accumulator   aggregate.Accumulator
	args, first   column.Batch
	drop, scratch bitmap.Mask
	kept          aggregate.Rows
}

func (a *aggregation) newFeeder(memory *resource.Account) *feeder {
	if a.distinct || len(a.order) > 0 {
		return &feeder{aggregation: a, accumulator: newBuffered(memory, a)}
	}
	return &feeder{aggregation: a, accumulator: a.function.New(memory)}
}

func (f *feeder) update(b *column.Batch, rows *aggregate.Rows) error {
	f.args.Project(b, f.inputs)
	f.drop = f.drop[:0]
	if !f.function.SeesNulls {
		for _, arg := range f.args.Columns[:len(f.function.Params)] {
			f.dropNulls(arg)
		}
	}
	if f.filter >= 0 {
		f.dropNulls(b.Columns[f.filter])
	}
	if len(f.drop) > 0 {
		f.kept.SetWithout(rows, f.drop)
		rows = &f.kept
	}
	return f.accumulate(rows)
}

func (f *feeder) dropNulls(v *column.Vector) {
	if nulls := nullRows(v, &f.scratch); len(f.drop) == 0 {
		f.drop = append(f.drop, nulls...)
	} else {
		f.drop.Or(nulls)
	}
}
