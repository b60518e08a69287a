// Package hashagg is the parallel hash aggregate, for GROUP BY and DISTINCT.
//
// Each worker pre-aggregates into a thread-local hash table (local_state.go), and the tables are merged at the
// end (global_state.go). A worker whose table outgrows the caches or the memory stops adding to it, and
// radix-partitions the rest of its rows instead. Each partition is then aggregated by itself, starting from the
// groups that the workers have for it.
//
// A Call is one aggregate with its FILTER, DISTINCT and ORDER BY, and a Feeder gives its accumulator the rows
// that count (call.go). Window functions use these too. Calls that cannot work as the rows come keep them
// until the end (buffered.go).
package hashagg

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// A hashAggregate is the compiled operator. Each of its runs has a globalState.
type hashAggregate struct {
	// input has the arguments of the aggregates, then the keys.
	input      *pipeline.Operator
	keys       []expr.Expr
	aggregates []Call
	// results has, for each column of the result, its position among the keys and then the aggregates.
	results []int
}

// Compile returns the operator that groups rows. One projection computes all arguments and keys, so the rest deals
// only in column positions. A key that cannot be decoded from its packed form is given by the aggregate first.
func Compile(x *pipeline.Execution, n *plan.GroupBy) (*pipeline.Operator, error) {
	r, op, args := new(hashAggregate), new(pipeline.Operator), new(pipeline.ExprList)
	give := func(c *expr.Column, position int) {
		op.Columns, r.results = append(op.Columns, c), append(r.results, position)
	}
	firstOfKey := make([]int, len(n.Keys))
	for i, key := range n.Keys {
		parts, err := appendKeyParts(x, r.keys, x.Bind(key.Expr))
		if err != nil {
			return nil, err
		}
		firstOfKey[i], r.keys = len(r.keys), parts
	}
	compute := func(a plan.Aggregate) {
		give(a.Column, len(r.keys)+len(r.aggregates))
		r.aggregates = append(r.aggregates, NewCall(x, a, args))
	}
	for i, key := range n.Keys {
		switch {
		case !x.InUse(key.Column):
		case keys.Decodable(key.Column.Of):
			give(key.Column, firstOfKey[i])
		default:
			first, err := aggregate.Resolve("first", []function.Arg{{Type: key.Column.Of}})
			if err != nil {
				return nil, err
			}
			compute(plan.Aggregate{Column: key.Column, Func: first, Args: []expr.Expr{key.Expr}})
		}
	}
	// Aggregates that depend on the order of the rows take it as a key if all of them can, and else get the rows in order.
	followsRows := func(a plan.Aggregate) bool { return x.InUse(a.Column) && a.Func.Ordered && len(a.OrderBy) == 0 }
	inOrder := slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool {
		return followsRows(a) && (a.Func.NewOrdered == nil || a.Func.Commonest || a.Distinct)
	})
	var place *expr.Column
	for _, a := range n.Aggregates {
		if byPlace := followsRows(a) && !inOrder; byPlace {
			place = cmp.Or(place, x.PrivateColumn(column.BigInt))
			a.OrderBy = []plan.SortKey{{Expr: place}}
			compute(a)
			r.aggregates[len(r.aggregates)-1].byRowOrder = true
		} else if x.InUse(a.Column) {
			compute(a)
		}
	}
	exprs := slices.Concat(args.Exprs, r.keys)
	input, err := x.CompileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	if place != nil {
		input = pipeline.WithRowOrder(input, place)
	}
	r.input = x.Compute(input, exprs)
	if inOrder {
		r.input = x.Serially(r.input, r.input.Columns, func(_ context.Context, next pipeline.Push) pipeline.Push { return next })
	}
	keyColumn := func(id expr.ColumnID) *expr.Column {
		if i := slices.IndexFunc(n.Keys, func(key plan.Output) bool { return key.Column.ID == id }); i >= 0 && n.Keys[i].Column.Of.Kind != column.KindStruct {
			return r.keyColumn(firstOfKey[i])
		}
		return nil
	}
	op.Rows = 1
	if len(r.keys) > 0 {
		op.Rows = input.Rows
	}
	columns := op.Columns
	op.Run = func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return r.run(ctx, x, pipeline.Redirect(filters, keyColumn), r.cutoffsIn(filters, columns), to)
	}
	return op, nil
}

// appendKeyParts appends a key or, for a struct, its fields and whether it is NULL, which pack into words.
func appendKeyParts(x *pipeline.Execution, parts []expr.Expr, key expr.Expr) ([]expr.Expr, error) {
	if key.Type().Kind != column.KindStruct || expr.Volatile(key) {
		return append(parts, key), nil
	}
	for field := range len(key.Type().Children()) + 1 {
		name, args := "struct_extract", []expr.Expr{key, &expr.Literal{Value: column.NewInt(column.BigInt, int64(field))}}
		if field == 0 {
			name, args = "isnull", args[:1]
		}
		part, err := expr.NewCall(name, x.Settings, args...)
		if err == nil {
			parts, err = appendKeyParts(x, parts, part)
		}
		if err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// holistic reports whether some state grows with the rows, so that moving it is costly.
func (r *hashAggregate) holistic() bool {
	return slices.ContainsFunc(r.aggregates, func(a Call) bool { return a.function.Holistic || a.buffers() })
}

func (r *hashAggregate) firstKey() int { return len(r.input.Columns) - len(r.keys) }

func (r *hashAggregate) keyColumn(key int) *expr.Column { return r.input.Columns[r.firstKey()+key] }

func (r *hashAggregate) run(ctx context.Context, x *pipeline.Execution, filters []pipeline.RuntimeFilter, cutoffs []cutoff, to *pipeline.Sink) error {
	g := r.newGlobalState(x, cutoffs, func(memory *resource.Account) *keys.Codec {
		return keys.NewCodec(memory, pipeline.TypesOf(r.keys), x.WorkersFor(int(r.input.Rows)))
	})
	defer g.free()
	err := r.input.Run(ctx, filters, x.NewSink(func(int) (pipeline.Push, error) {
		own := g.newLocalState()
		r.expectBounds(own.table, g.codec)
		return g.newWorker(own), nil
	}))
	if err != nil {
		return err
	}
	return g.feed(ctx, to)
}

// expectBounds tells a table what statistics say of the keys.
func (r *hashAggregate) expectBounds(table *keys.Table, codec *keys.Codec) {
	for key, e := range r.keys {
		if e.Type().Class() != column.ClassInt || r.input.Rows <= column.BatchRows {
			continue
		}
		if stats := r.input.StatsOf(r.keyColumn(key).ID); !stats.Min.IsNull() && !stats.Max.IsNull() {
			table.Expect(codec.FirstNumber(key), stats.Min.Int(), stats.Max.Int())
		}
	}
}
