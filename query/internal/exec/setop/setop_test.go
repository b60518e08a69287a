package setop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/setop"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func numbers(start, end int) *exectest.Table {
	return exectest.NewTable(end-start, func(i int) exectest.Row { return exectest.Row{int64(start + i)} })
}

func TestUnionGivesItsPartsInTurn(t *testing.T) {
	node := &plan.Union{Parts: []plan.Node{numbers(0, 70_000), numbers(0, 0), numbers(70_000, 70_005)}, Out: numbers(0, 0).Out}
	exectest.Equal(t, exectest.Run(t, exectest.Parallel.NewExecution(t), node, setop.CompileUnion), numbers(0, 70_005).Rows)
}

// cycle returns the operator of a recursion that starts from an anchor, and goes from n to (n + step) % size.
func cycle(t *testing.T, x *pipeline.Execution, anchor *exectest.Table, step, size int64, distinct bool, maxRounds int) *pipeline.Operator {
	var labels setop.Labels
	label, compileTable := &plan.Label{Name: "walk"}, x.CompileNode
	x.CompileNode = func(node plan.Node) (*pipeline.Operator, error) {
		reference, ok := node.(*plan.Reference)
		if !ok {
			return compileTable(node)
		}
		previous := &pipeline.Operator{Columns: anchor.Out, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			rows, _ := labels[label].Rows()
			return spill.Replay(x, rows).Run(ctx, nil, to)
		}}
		next := exectest.Call(t, "%", exectest.Call(t, "+", anchor.Out[0], exectest.Int(step)), exectest.Int(size))
		return x.Project(previous, reference.Out, []expr.Expr{next}), nil
	}
	node := &plan.Recursive{Label: label, Anchor: anchor, Step: &plan.Reference{Label: label, Out: numbers(0, 0).Out}, Distinct: distinct, Out: numbers(0, 0).Out}
	op, err := setop.CompileRecursive(x, node, &labels, maxRounds)
	if err != nil {
		t.Fatal(err)
	}
	return op
}

func TestRecursiveUnionEndsWhenNothingIsNew(t *testing.T) {
	const size = 250_000
	for _, setting := range exectest.Settings {
		t.Run(setting.Name, func(t *testing.T) {
			x := setting.NewExecution(t)
			got := exectest.Rows(t, x, cycle(t, x, numbers(0, 60_000), 50_000, size, true, 0))
			exectest.EqualInAnyOrder(t, got, numbers(0, size).Rows)
		})
	}
}

func TestEndlessRecursionIsStopped(t *testing.T) {
	x := exectest.Serial.NewExecution(t)
	err := x.InOrder(t.Context(), cycle(t, x, numbers(0, 1), 1, 3, false, 20), nil, func(*column.Batch) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "walk has not ended within the limit of 20 rounds") {
		t.Errorf("got %v", err)
	}
}
