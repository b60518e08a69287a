package setop

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxRecursionRounds stops a recursive query that would never end.
const maxRecursionRounds = 10_000_000

// CompileRecursive returns an operator that gives the anchor's rows, and then runs the step over the rows of the
// round before, until a round has none. maxRounds, unless zero, replaces maxRecursionRounds.
func CompileRecursive(x *pipeline.Execution, n *plan.Recursive, labels *Labels, maxRounds int) (*pipeline.Operator, error) {
	anchor, err := x.CompileExactly(n.Anchor)
	if err != nil {
		return nil, err
	}
	shared := labels.add(n.Label, anchor.Rows)
	step, err := x.CompileExactly(n.Step)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		round := anchor
		collect := func(ctx context.Context, op *pipeline.Operator) (*spill.Collection, error) {
			return spill.Collect(ctx, x, op, nil)
		}
		if n.Distinct {
			given := newHistory(x, n.Out)
			defer given.free()
			collect = given.collectNew
		}
		previous := &spill.Collection{File: new(spill.File)}
		defer func() { previous.Free() }()
		shared.Rows = func() (*spill.Collection, error) { return previous, nil }
		limit := cmp.Or(maxRounds, maxRecursionRounds)
		for range limit + 1 { // the last finds nothing new
			rows, err := collect(ctx, round)
			if err != nil {
				return err
			}
			previous.Free()
			previous = rows
			if len(rows.Items) == 0 {
				return nil
			}
			if err := spill.Replay(x, rows).Run(ctx, nil, to); err != nil {
				return err
			}
			round = step
		}
		return sqlstate.ProgramLimitExceeded.Errorf("the recursion of %s has not ended within the limit of %d rounds", n.Label.Name, limit)
	}
	return &pipeline.Operator{Columns: n.Out, Rows: anchor.Rows, Run: run}, nil
}
