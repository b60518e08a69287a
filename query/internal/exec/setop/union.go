// Package setop combines the rows of several plans: UNION ALL, shared common table expressions and recursion.
//
// A union runs its partitions into the same sink, one after the other. A shared expression is collected once, when it is
// first needed, and scanned by each reference (shared.go). A recursive one is evaluated semi-naively: each round reads only the
// rows that the last round added, until one adds none (recursive*.go).
//
// The planner turns UNION, INTERSECT and EXCEPT into hash aggregates and joins over these.
package setop

import (
	"context"

	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// compileAs compiles a node whose columns match out by position, for those of out that are in use.
func compileAs(x *pipeline.Execution, node plan.Node, out []*expr.Column) (*pipeline.Operator, error) {
	var exprs []expr.Expr
	for i, c := range node.Columns() {
		if x.InUse(out[i]) {
			exprs = append(exprs, c)
		}
	}
	op, err := x.CompileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	return x.Project(op, x.Used(out), exprs), nil
}

// CompileUnion returns the operator of a UNION ALL.
func CompileUnion(x *pipeline.Execution, n *plan.Union) (*pipeline.Operator, error) {
	op, parts := &pipeline.Operator{Columns: x.Used(n.Out)}, make([]*pipeline.Operator, len(n.Parts))
	for i, node := range n.Parts {
		part, err := compileAs(x, node, n.Out)
		if err != nil {
			return nil, err
		}
		parts[i], op.Rows = part, op.Rows+part.Rows
	}
	op.Run = func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		for _, part := range parts {
			if err := part.Run(ctx, filters, to); err != nil {
				return err
			}
		}
		return nil
	}
	return op, nil
}
