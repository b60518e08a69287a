package optimize

import "github.com/cairn/cairn/query/internal/plan"

// inlineRenames removes the Maps that compute nothing, so that the joins and filters of views and
// derived tables meet those of the query around them.
func (o *optimizer) inlineRenames(root plan.Node) plan.Node {
	renamed := substitution{}
	return o.bottomUp(root, func(_ *optimizer, node plan.Node) plan.Node {
		positional := positionalInputs(node)
		for i, input := range node.Inputs() {
			if m, ok := (*input).(*plan.Map); ok && i >= len(positional) && onlyRenames(m) {
				for _, output := range m.Outputs {
					if !output.Passes() {
						renamed[output.Column.ID] = output.Expr
					}
				}
				*input = m.Input
			}
		}
		if len(renamed) > 0 {
			renamed.applyTo(node)
			// A node that passed on a renamed column now defines it, and hides the new name.
			for _, c := range plan.Defined(node) {
				delete(renamed, c.ID)
			}
		}
		return node
	})
}

func onlyRenames(m *plan.Map) bool {
	return every(m.Outputs, func(output plan.Output) bool { return isColumn(output.Expr) })
}
