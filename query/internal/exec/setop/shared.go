package setop

import (
	"context"

	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

// SharedRows is what the References to a label read.
type SharedRows struct {
	Estimate int64
	// Rows may compute them at its first call. References run one after another.
	Rows func() (*spill.Collection, error)
}

// Labels has the shared rows of one statement. The zero value is empty.
type Labels map[*plan.Label]*SharedRows

func (l *Labels) add(label *plan.Label, estimate int64) *SharedRows {
	if *l == nil {
		*l = make(Labels)
	}
	(*l)[label] = &SharedRows{Estimate: estimate}
	return (*l)[label]
}

// CompileWith returns an operator that runs a plan, and collects the shared rows when that first refers to them.
func CompileWith(x *pipeline.Execution, n *plan.With, labels *Labels) (*pipeline.Operator, error) {
	producer, err := x.CompileExactly(n.Shared)
	if err != nil {
		return nil, err
	}
	shared := labels.add(n.Label, producer.Rows)
	input, err := x.Compile(n.Input)
	if err != nil {
		return nil, err
	}
	op := *input
	op.Run = func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		var rows *spill.Collection
		defer func() {
			if rows != nil {
				rows.Free()
			}
		}()
		shared.Rows = func() (_ *spill.Collection, err error) {
			if rows == nil {
				rows, err = spill.Collect(ctx, x, producer, nil)
			}
			return rows, err
		}
		return input.Run(ctx, filters, to)
	}
	return &op, nil
}
