package exec

import (
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func (x *compiler) compileMap(n *plan.Map) (*pipeline.Operator, error) {
	var columns []*expr.Column
	var exprs []expr.Expr
	for _, output := range n.Outputs {
		if x.InUse(output.Column) {
			columns, exprs = append(columns, output.Column), append(exprs, x.Bind(output.Expr))
		}
	}
	input, err := x.CompileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	return x.Project(input, columns, exprs), nil
}
