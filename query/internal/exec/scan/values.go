package scan

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// CompileValues returns an operator that evaluates literal rows, a batch at a time.
func CompileValues(x *pipeline.Execution, n *plan.Values) *pipeline.Operator {
	run := func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return x.FeedRange(ctx, to, len(n.Rows), func() pipeline.BatchMaker {
			out := column.NewBatch(len(n.Out))
			return func(start, end int) (*column.Batch, error) {
				out.Len = end - start
				for i, v := range out.Columns {
					v.Reset(n.Out[i].Of, out.Len)
					for row, exprs := range n.Rows[start:end] {
						value, err := expr.Constant(exprs[i], x.Env)
						if err != nil {
							return nil, err
						}
						v.SetValue(row, value)
					}
				}
				return out, nil
			}
		})
	}
	return &pipeline.Operator{Columns: n.Out, Rows: int64(len(n.Rows)), Run: run}
}
