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
	Rows     *spill.Collection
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

// CompileWith returns an operator that collects the shared rows, and then runs the plan that refers to them.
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
		rows, err := spill.Collect(ctx, x, producer, nil)
		if err != nil {
			return err
		}
		defer rows.Free()
		shared.Rows = rows
		return input.Run(ctx, filters, to)
	}
	return &op, nil
}
