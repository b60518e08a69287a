package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// dropDependentKeys takes the keys that others determine (functional dependencies) out of a grouping. A function of
// other keys is computed once for each group. A string in a table whose primary key is among the keys is taken from
// any row of the group, so it is never hashed.
func (o *optimizer) dropDependentKeys(node plan.Node) plan.Node {
	n, ok := node.(*plan.GroupBy)
	if !ok || len(n.Keys) < 2 {
		return node
	}
	var plain columnSet
	grouped := substitution{}
	for _, key := range n.Keys {
		if c, ok := key.Expr.(*expr.Column); ok && equalMeansSame(c) {
			plain.add(c)
			grouped[c.ID] = key.Column
		}
	}
	if len(grouped) == 0 {
		return node
	}
	result, identified := project(n, n.Columns()), o.identifiedBy(plain, n.Input)
	keys := n.Keys
	n.Keys = nil
	for i, key := range keys {
		switch c, isColumn := key.Expr.(*expr.Column); {
		case !isColumn && plain.covers(key.Expr) && !expr.Volatile(key.Expr) && !identified.readBy(key.Expr):
			result.Outputs[i].Expr = grouped.apply(key.Expr)
		case isColumn && identified.has(c) && !key.Passes():
			a := o.newAggregate("first", c)
			a.Column, a.Func = key.Column, a.Func.InAnyOrder()
			n.Aggregates = append(n.Aggregates, a)
		default:
			n.Keys = append(n.Keys, key)
		}
	}
	if len(n.Keys) == len(keys) {
		return node
	}
	return result
}

// identifiedBy returns the strings, other than keys, of the tables beneath a node whose primary keys are among some
// columns. An outer join pads all of a table's columns at once, so they still depend on the key.
func (o *optimizer) identifiedBy(columns columnSet, node plan.Node) (strings columnSet) {
	var visit func(plan.Node)
	visit = func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Filter, *plan.Join:
			for _, input := range n.Inputs() {
				visit(*input)
			}
		case *plan.Read:
			table, ok := o.source(n).(catalog.Table)
			if !ok {
				return
			}
			for _, key := range table.Def().Keys {
				if !key.Primary || !hasKey(n, key, columns) {
					continue
				}
				for i, c := range n.Out {
					if c.Of.Class() == column.ClassBytes && !slices.Contains(key.Columns, n.Fields[i]) {
						strings.add(c)
					}
				}
			}
		}
	}
	visit(node)
	return strings
}
