package setop

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
)

// Distinct returns an operator that keeps the rows whose first columns are a key that is new to seen.
func Distinct(x *pipeline.Execution, input *pipeline.Operator, seen *keys.Distinct) *pipeline.Operator {
	return x.Serially(input, input.Columns, func(_ context.Context, next pipeline.Push) pipeline.Push {
		out, next := new(column.Batch), pipeline.Compacting(next)
		return func(b *column.Batch) error { return next(seen.KeepNew(out, b)) }
	})
}
