package exec

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cairn/cairn/query/internal/plan"
)

// maxRecursionRounds stops a recursive query that would never end.
const maxRecursionRounds = 10_000_000

func (x *execution) compileRecursive(n *plan.Recursive) (*operator, error) {
	anchor, err := x.compileExactly(n.Anchor)
	if err != nil {
		return nil, err
	}
	shared := x.share(n.Label, anchor.rows)
	step, err := x.compileExactly(n.Step)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ []sideFilter, to *outlet) error {
		round := anchor
		collect := func(ctx context.Context, op *operator) (*collection, error) { return x.collect(ctx, op, nil) }
		if n.Distinct {
			given := x.newHistory(n.Out)
			defer given.free()
			collect = given.collectNew
		}
		previous := &collection{spill: new(spill)}
		defer func() { previous.free() }()
		limit := cmp.Or(x.MaxRounds, maxRecursionRounds)
		for range limit + 1 { // the last finds nothing new
			rows, err := collect(ctx, round)
			if err != nil {
				return err
			}
			previous.free()
			if previous = rows; len(rows.items) == 0 {
				return nil
			}
			if err := x.replay(rows).run(ctx, nil, to); err != nil {
				return err
			}
			shared.rows, round = rows, step
		}
		return fmt.Errorf("the recursion of %s has not ended within the limit of %d rounds", n.Label.Name, limit)
	}
	return &operator{columns: n.Out, rows: anchor.rows, run: run}, nil
}
