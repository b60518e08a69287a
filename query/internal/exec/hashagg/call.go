package hashagg

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/simd"
)

// A Call is a call of an aggregate whose inputs are columns of a batch.
type Call struct {
	function *aggregate.Func
	// Inputs has the positions of the arguments, then of the keys that they are ordered by.
	Inputs   []int
	types    []column.Type
	Order    []plan.SortKey
	Distinct bool
	// byRowOrder says that the order is that of the input, as a column.
	byRowOrder bool
	Filter     int // the position of a value that is NULL for the rows to leave out, or -1
}

// NewCall adds the inputs of an aggregate to a list of expressions, and returns the call that reads them there.
func NewCall(x *pipeline.Execution, a plan.Aggregate, list *pipeline.ExprList) Call {
	call := Call{function: a.Func, Distinct: a.Distinct && !a.Func.IgnoresRepeats, Filter: -1}
	if a.Func.Ordered {
		call.Order = a.OrderBy
	}
	add := func(e expr.Expr) {
		if a.Filter != nil && expr.Fallible(e) {
			e = onlyIf(a.Filter, e)
		}
		call.Inputs, call.types = append(call.Inputs, list.Add(x.Bind(e))), append(call.types, e.Type())
	}
	for _, arg := range a.Args {
		add(arg)
	}
	for _, key := range call.Order {
		add(key.Expr)
	}
	if a.Filter != nil {
		call.Filter = list.Add(x.Bind(onlyIf(a.Filter, &expr.Literal{Value: column.NewBool(true)})))
	}
	return call
}

// onlyIf returns e where a condition is true, and NULL elsewhere.
func onlyIf(condition, e expr.Expr) expr.Expr {
	return &expr.Case{Parts: []expr.Expr{condition, e, &expr.Literal{Value: column.NullOf(e.Type())}}}
}

// A Feeder gives an accumulator the rows that count for it: those that pass the FILTER and have no NULL argument.
type Feeder struct {
	*Call
	Accumulator   aggregate.Accumulator
	args, first   column.Batch
	drop, scratch bitmap.Mask
	kept          aggregate.Rows
	groups        []uint32
	compactor     column.Compactor
}

// buffers reports whether the rows must be kept until the last has come.
func (a *Call) buffers() bool {
	return a.Distinct || a.function.Commonest || len(a.Order) > 0 && a.function.NewOrdered == nil
}

// NewFeeder returns a feeder with an empty accumulator, which the caller must free.
func (a *Call) NewFeeder(memory *resource.Account) *Feeder {
	switch {
	case a.buffers():
		return &Feeder{Call: a, Accumulator: newBuffered(memory, a)}
	case len(a.Order) == 0:
		return &Feeder{Call: a, Accumulator: a.function.New(memory)}
	}
	var keys []aggregate.SortKey
	for _, key := range a.Order {
		keys = append(keys, aggregate.SortKey{Type: key.Expr.Type(), Descending: key.Descending, NullsFirst: key.NullsFirst, Rising: a.byRowOrder})
	}
	return &Feeder{Call: a, Accumulator: a.function.NewOrdered(memory, keys)}
}

// Update adds a batch to the groups in rows. Rows that do not count go to the group aggregate.Discard.
func (f *Feeder) Update(b *column.Batch, rows *aggregate.Rows) error {
	f.args.Project(b, f.Inputs)
	f.drop = f.drop[:0]
	if !f.function.SeesNulls {
		for _, arg := range f.args.Columns[:len(f.function.Params)] {
			f.dropNulls(arg)
		}
	}
	if f.Filter >= 0 {
		f.dropNulls(b.Columns[f.Filter])
	}
	if len(f.drop) == 0 {
		return f.accumulate(rows)
	}
	if _, masked := rows.Masks(); !masked && 4*f.drop.Count() > rows.Len {
		return f.accumulateRest(rows)
	}
	f.kept.SetWithout(rows, f.drop)
	return f.accumulate(&f.kept)
}

// accumulateRest copies out the rows that count, when many do not. Sending those to aggregate.Discard would be
// slower, since each update of that one state has to wait for the one before.
func (f *Feeder) accumulateRest(rows *aggregate.Rows) error {
	f.drop.Invert(rows.Len)
	f.groups = slices.Grow(f.groups[:0], rows.Len)[:f.drop.Count()]
	if simd.Compact(f.groups, rows.Groups(), f.drop) == 0 {
		return nil
	}
	f.args.Len, f.args.Live = rows.Len, f.drop
	f.kept.SetGroups(f.groups)
	return f.Accumulator.Update(f.compactor.Compact(&f.args).Columns, &f.kept)
}

func (f *Feeder) dropNulls(v *column.Vector) {
	if nulls := pipeline.NullRows(v, &f.scratch); len(f.drop) == 0 {
		f.drop = append(f.drop, nulls...)
	} else {
		f.drop.Or(nulls)
	}
}

// accumulate gives the accumulator its rows. If they are all alike and the function ignores repeats, as min does, one
// is enough.
func (f *Feeder) accumulate(rows *aggregate.Rows) error {
	masks, _ := rows.Masks()
	if !f.function.IgnoresRepeats || !rows.OneGroup() || slices.ContainsFunc(f.args.Columns, varies) {
		return f.Accumulator.Update(f.args.Columns, rows)
	}
	group := masks[0].Group
	f.first.Slice(&f.args, 0, 1)
	f.kept.ResetMasks(1)
	f.kept.AddMask(group, f.kept.NextMask(nil))
	return f.Accumulator.Update(f.first.Columns, &f.kept)
}
