package exec

import (
	"context"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// compileAs compiles a node whose columns match out by position, for those of out that are in use.
func (x *execution) compileAs(node plan.Node, out []*expr.Column) (*operator, error) {
	var exprs []expr.Expr
	for i, c := range node.Columns() {
		if x.inUse(out[i]) {
			exprs = append(exprs, c)
		}
	}
	op, err := x.compileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	return x.project(op, x.used(out), exprs), nil
}

func (x *execution) compileUnion(n *plan.Union) (*operator, error) {
	op, parts := &operator{columns: x.used(n.Out)}, make([]*operator, len(n.Parts))
	for i, node := range n.Parts {
		part, err := x.compileAs(node, n.Out)
		if err != nil {
			return nil, err
		}
		parts[i], op.rows = part, op.rows+part.rows
	}
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		for _, part := range parts {
			if err := part.run(ctx, filters, to); err != nil {
				return err
			}
		}
		return nil
	}
	return op, nil
}
