package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// A reduce groups rows.
type reduce struct {
	// input has the arguments of the aggregates, then the keys.
	input      *operator
	keys       []expr.Expr
	aggregates []aggregation
	// results has, for each column of the result, its position among the keys and then the aggregates.
	results []int
}

func (x *execution) compileReduce(n *plan.Reduce) (*operator, error) {
	r, op, args := new(reduce), new(operator), new(exprList)
	give := func(c *expr.Column, position int) {
		op.columns, r.results = append(op.columns, c), append(r.results, position)
	}
	firstOfKey := make([]int, len(n.Keys))
	for i, key := range n.Keys {
		parts, err := x.appendKeyParts(r.keys, x.bind(key.Expr))
		if err != nil {
			return nil, err
		}
		firstOfKey[i], r.keys = len(r.keys), parts
	}
	compute := func(a plan.Aggregate) {
		give(a.Column, len(r.keys)+len(r.aggregates))
		r.aggregates = append(r.aggregates, x.newAggregation(a, args))
	}
	for i, key := range n.Keys {
		switch {
		case !x.inUse(key.Column):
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
	followsRows := func(a plan.Aggregate) bool { return x.inUse(a.Column) && a.Func.Ordered && len(a.OrderBy) == 0 }
	inOrder := slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool {
		return followsRows(a) && (a.Func.NewOrdered == nil || a.Func.Commonest || a.Distinct)
	})
	var place *expr.Column
	for _, a := range n.Aggregates {
		if byPlace := followsRows(a) && !inOrder; byPlace {
			place = cmp.Or(place, x.privateColumn(column.BigInt))
			a.OrderBy = []plan.SortKey{{Expr: place}}
			compute(a)
			r.aggregates[len(r.aggregates)-1].byPlace = true
		} else if x.inUse(a.Column) {
			compute(a)
		}
	}
	exprs := slices.Concat(args.exprs, r.keys)
	x.needed = x.needOf(n)
	input, err := x.compileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	if place != nil {
		input = withPlace(input, place)
	}
	if r.input = x.compute(input, exprs); inOrder {
		r.input = x.serially(r.input, r.input.columns, func(_ context.Context, next push) push { return next })
	}
	keyColumn := func(id expr.ColumnID) *expr.Column {
		if i := slices.IndexFunc(n.Keys, func(key plan.Output) bool { return key.Column.ID == id }); i >= 0 && n.Keys[i].Column.Of.Kind != column.KindStruct {
			return r.keyColumn(firstOfKey[i])
		}
		return nil
	}
	if op.rows = 1; len(r.keys) > 0 {
		op.rows = input.rows
	}
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return r.run(ctx, x, redirect(filters, keyColumn), to)
	}
	return op, nil
}

// appendKeyParts appends a key or, for a struct, its fields and whether it is NULL, which pack into words.
func (x *execution) appendKeyParts(parts []expr.Expr, key expr.Expr) ([]expr.Expr, error) {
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
			parts, err = x.appendKeyParts(parts, part)
		}
		if err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// holistic reports whether some state grows with the rows, so that moving it is costly.
func (r *reduce) holistic() bool {
	return slices.ContainsFunc(r.aggregates, func(a aggregation) bool { return a.function.Holistic || a.buffers() })
}

func (r *reduce) firstKey() int { return len(r.input.columns) - len(r.keys) }

func (r *reduce) keyColumn(key int) *expr.Column { return r.input.columns[r.firstKey()+key] }

func (r *reduce) run(ctx context.Context, x *execution, filters []sideFilter, to *outlet) error {
	g := r.newGrouping(x, func(memory *resource.Account) *keys.Codec {
		return keys.NewCodec(memory, typesOf(r.keys), x.workersFor(int(r.input.rows)))
	})
	defer g.free()
	err := r.input.run(ctx, filters, x.newOutlet(func(int) (push, error) {
		own := g.newGrouper()
		r.expectBounds(own.table, g.codec)
		return g.newWorker(own), nil
	}))
	if err != nil {
		return err
	}
	return g.feed(ctx, to)
}

// expectBounds tells a table what statistics say of the keys.
func (r *reduce) expectBounds(table *keys.Table, codec *keys.Codec) {
	for key, e := range r.keys {
		if e.Type().Class() != column.ClassInt || r.input.rows <= column.BatchRows {
			continue
		}
		if stats := r.input.statsOf(r.keyColumn(key).ID); !stats.Min.IsNull() && !stats.Max.IsNull() {
			table.Expect(codec.FirstNumber(key), stats.Min.Int(), stats.Max.Int())
		}
	}
}
