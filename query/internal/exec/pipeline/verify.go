package pipeline

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/invariants"
	"github.com/cairn/cairn/query/internal/exec/batchcheck"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file has the assertions of builds with invariants. Other builds add no stage.

// verifyingBatches returns next, after a check of each batch that it takes.
func verifyingBatches(next Push) Push {
	if !invariants.Enabled {
		return next
	}
	return func(b *column.Batch) error {
		invariants.Check("a batch between operators", batchcheck.Batch(b))
		return next(b)
	}
}

// verifyingTypes returns a node's operator, with a check that its batches have the types that it declares.
func verifyingTypes(node plan.Node, op *Operator) *Operator {
	if !invariants.Enabled {
		return op
	}
	verified, what, types := *op, fmt.Sprintf("the output of a %T", node), TypesOf(expr.Columns(op.Columns))
	verified.Run = func(ctx context.Context, filters []RuntimeFilter, to *Sink) error {
		return op.Run(ctx, filters, to.Through(func(_ int, next Push) (Push, error) {
			return func(b *column.Batch) error {
				invariants.Check(what, batchcheck.Types(b, types))
				return next(b)
			}, nil
		}))
	}
	return &verified
}
