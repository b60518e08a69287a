package optimize

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// mergeMaps makes one Map of two, unless something would be computed twice.
func (o *optimizer) mergeMaps(node plan.Node) plan.Node {
	upper, ok := node.(*plan.Map)
	if !ok {
		return node
	}
	if lower, ok := upper.Input.(*plan.Map); ok {
		if defined := definitions(lower.Outputs); !repeatsWork(upper, defined) {
			defined.applyTo(upper)
			upper.Input = lower.Input
		}
	}
	return upper
}

func repeatsWork(m *plan.Map, defined substitution) (repeats bool) {
	var seen columnSet
	for _, output := range m.Outputs {
		expr.EachColumn(output.Expr, func(c *expr.Column) {
			if e := defined[c.ID]; e != nil && seen.has(c) && (len(e.Children()) > 0 || expr.Volatile(e)) {
				repeats = true
			}
			seen.add(c)
		})
	}
	return repeats
}
