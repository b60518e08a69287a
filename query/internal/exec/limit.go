package exec

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *compiler) compileTopN(n *physical.TopN) (*pipeline.Operator, error) {
	count, offset, err := x.limitAndOffset(n.Limit, n.Offset)
	if err != nil {
		return nil, err
	}
	sorted, err := sort.CompileTopN(x.Execution, n, offset+min(count, sort.NoLimit-offset))
	if err != nil {
		return nil, err
	}
	return x.head(sorted, offset, count), nil
}

// compileSubset returns a limit, a tail or a sample. A sample of so many rows is the top-N by a random number.
func (x *compiler) compileSubset(n *plan.Subset) (*pipeline.Operator, error) {
	if n.Kind == plan.SampleFraction {
		return x.compileFraction(n)
	}
	count, offset, err := x.limitAndOffset(n.Count, n.Offset)
	if err != nil {
		return nil, err
	}
	input, err := x.Compile(n.Input)
	switch {
	case err != nil:
		return nil, err
	case n.Kind == plan.Head || count == 0:
		return x.head(input, offset, count), nil
	case n.Kind == plan.Tail:
		return x.tail(input, count), nil
	}
	seed, err := x.seed(n.Seed)
	labelled, label := x.Label(input, func() func() int64 { return rand.New(rand.NewPCG(seed, 0)).Int64 })
	return sort.New(x.Execution, labelled, input.Columns, []plan.SortKey{{Expr: label}}, count), err
}

func (x *compiler) limitAndOffset(limitExpr, offsetExpr expr.Expr) (limit, offset int64, err error) {
	if limit, err = x.rowCount(limitExpr, "LIMIT", sort.NoLimit); err != nil {
		return 0, 0, err
	}
	offset, err = x.rowCount(offsetExpr, "OFFSET", 0)
	return limit, offset, err
}

func (x *compiler) optional(e expr.Expr) (column.Value, error) {
	if e == nil {
		return column.Value{}, nil
	}
	return expr.Constant(e, x.Env)
}

func (x *compiler) rowCount(e expr.Expr, clause string, absent int64) (int64, error) {
	value, err := x.optional(e)
	switch {
	case err != nil || value.IsNull():
		return absent, err
	case value.Int() < 0:
		return 0, fmt.Errorf("%s cannot be negative, but is %d", clause, value.Int())
	}
	return value.Int(), nil
}

func (x *compiler) seed(e expr.Expr) (uint64, error) {
	value, err := x.optional(e)
	if value.IsNull() {
		return rand.Uint64(), err
	}
	return uint64(value.Int()), nil
}

// head returns an operator that drops offset rows and gives the next count. It then stops its input, with an error
// that it takes back.
func (x *compiler) head(input *pipeline.Operator, offset, count int64) *pipeline.Operator {
	produce := func(ctx context.Context, next pipeline.Push) error {
		if count == 0 {
			return nil
		}
		enough := errors.New("enough rows") // of this operator and no other
		skip, left, out := offset, count, new(column.Batch)
		err := x.InOrder(ctx, input, nil, func(b *column.Batch) error {
			start := min(skip, int64(b.Len))
			rows := min(left, int64(b.Len)-start)
			skip, left = skip-start, left-rows
			out.Slice(b, int(start), int(start+rows))
			if err := next(out); err != nil || left > 0 {
				return err
			}
			return enough
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	}
	return &pipeline.Operator{
		Columns: input.Columns, Rows: min(input.Rows, count), Stats: input.Stats,
		Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			return x.FeedSerially(ctx, to, produce)
		},
	}
}

// tail numbers the rows, keeps the top-N by descending number, and puts those back in order.
func (x *compiler) tail(input *pipeline.Operator, count int64) *pipeline.Operator {
	numbered, number := x.Label(input, func() func() int64 {
		var last int64
		return func() int64 { last++; return last }
	})
	last := sort.New(x.Execution, numbered, numbered.Columns, []plan.SortKey{{Expr: number, Descending: true}}, count)
	return sort.New(x.Execution, last, input.Columns, []plan.SortKey{{Expr: number}}, sort.NoLimit)
}

// compileFraction returns a Bernoulli sample. It draws for the rows in order, so that a seed always picks the same.
func (x *compiler) compileFraction(n *plan.Subset) (*pipeline.Operator, error) {
	fraction, err := x.optional(n.Count)
	if err != nil {
		return nil, err
	}
	if f := fraction.Float(); fraction.IsNull() || !(f >= 0 && f <= 1) {
		return nil, fmt.Errorf("the share of rows to sample must be from 0 to 1, but is %s", fraction)
	}
	seed, err := x.seed(n.Seed)
	if err != nil {
		return nil, err
	}
	input, err := x.Compile(n.Input)
	if err != nil {
		return nil, err
	}
	return x.Serially(input, input.Columns, func(_ context.Context, next pipeline.Push) pipeline.Push {
		random, out, next := rand.New(rand.NewPCG(seed, 0)), new(column.Batch), pipeline.Compacting(next)
		return func(b *column.Batch) error {
			out.Len, out.Columns, out.Live = b.Len, b.Columns, out.Live.Cleared(b.Len)
			for row := range b.Len {
				if random.Float64() < fraction.Float() {
					out.Live.Set(row)
				}
			}
			return next(out)
		}
	}), nil
}
