package exec

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A readNeed is how little a grouping needs of the read beneath it.
type readNeed struct {
	read *plan.Read
	need column.Need
}

func (n readNeed) of(read *plan.Read) column.Need {
	if n.read != read {
		return column.NeedRows
	}
	return n.need
}

// needOf finds the read whose rows reach a grouping through nothing but the filters of its scan.
func (x *compiler) needOf(n *plan.Reduce) readNeed {
	read, _ := n.Input.(*plan.Read)
	if filter, ok := n.Input.(*plan.Filter); ok {
		if read, _ = filter.Input.(*plan.Read); read != nil {
			if _, rest := splitForScan(read, expr.Conjuncts(x.Bind(filter.Predicate))); len(rest) > 0 {
				return readNeed{}
			}
		}
	}
	computed := func(e expr.Expr) bool { _, plain := e.(*expr.Column); return !plain }
	switch {
	case read == nil || slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool { return a.Func.Ordered }):
		return readNeed{}
	case len(n.Keys) > 0 || slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool {
		return !a.Func.FromBounds || a.Distinct || a.Filter != nil || slices.ContainsFunc(a.Args, computed)
	}):
		return readNeed{read, column.NeedValues}
	}
	return readNeed{read, column.NeedBounds}
}
