package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// dropRenames removes a Map that only held columns in place, if they are there without it.
func (o *optimizer) dropRenames(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		for _, input := range positionalInputs(node) {
			*input = unpin(*input)
		}
	})
	return unpin(root)
}

func unpin(node plan.Node) plan.Node {
	m, ok := node.(*plan.Map)
	if ok && !plan.Writes(m.Input) && slices.EqualFunc(m.Outputs, m.Input.Columns(), func(output plan.Output, c *expr.Column) bool {
		return expr.Equal(output.Expr, c)
	}) {
		return m.Input
	}
	return node
}
