package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *execution) compileValues(n *plan.Values) *operator {
	run := func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.feedRange(ctx, to, len(n.Rows), func() batchMaker {
			out := column.NewBatch(len(n.Out))
			return func(start, end int) (*column.Batch, error) {
				out.Len = end - start
				for i, v := range out.Columns {
					v.Reset(n.Out[i].Of, out.Len)
					for row, exprs := range n.Rows[start:end] {
						value, err := expr.Constant(exprs[i], &x.Env.Env)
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
	return &operator{columns: n.Out, rows: int64(len(n.Rows)), run: run}
}
