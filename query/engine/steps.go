package engine

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// inSteps returns the plan of an ALTER TABLE with several actions. None can be bound before the earlier ones have run.
func inSteps(s *Statement, list *ast.AlterList) *Plan {
	p := &Plan{query: new(plan.Query)}
	for _, action := range list.Steps {
		step := &Statement{parsed: s.parsed}
		step.parsed.Node = action
		p.steps = append(p.steps, step)
	}
	return p
}

// runSteps runs statements as one, so they fail together.
func (x *Execution) runSteps(steps []*Statement, emit func(*column.Batch) error) error {
	for _, step := range steps {
		err := x.planAndRun(step, emit)
		if err == nil {
			err = x.Catalog.Apply(x.env.Context, catalog.ShowWrites{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Execution) planAndRun(s *Statement, emit func(*column.Batch) error) error {
	p, err := x.Plan(s)
	if err == nil {
		_, err = x.Run(p, emit)
	}
	return err
}
