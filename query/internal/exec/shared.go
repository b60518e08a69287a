package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// sharedRows is what the References to a label read.
type sharedRows struct {
	estimate int64
	rows     *collection
}

func (x *execution) share(label *plan.Label, estimate int64) *sharedRows {
	if x.shared == nil {
		x.shared = make(map[*plan.Label]*sharedRows)
	}
	x.shared[label] = &sharedRows{estimate: estimate}
	return x.shared[label]
}

func (x *execution) compileReference(n *plan.Reference) *operator {
	shared := x.shared[n.Label]
	op := (&scanner{x: x, out: n.Out, fields: n.Fields}).operator(nil, func(ctx context.Context, request column.ScanRequest, to *outlet) error {
		return x.scanCollection(ctx, shared.rows, request, to)
	})
	op.rows = shared.estimate
	return op
}

func (x *execution) compileWith(n *plan.With) (*operator, error) {
	producer, err := x.compileExactly(n.Shared)
	if err != nil {
		return nil, err
	}
	shared := x.share(n.Label, producer.rows)
	input, err := x.compile(n.Input)
	if err != nil {
		return nil, err
	}
	op := *input
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		rows, err := x.collect(ctx, producer, nil)
		if err != nil {
			return err
		}
		defer rows.free()
		shared.rows = rows
		return input.run(ctx, filters, to)
	}
	return &op, nil
}
