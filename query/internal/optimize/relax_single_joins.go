package optimize

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// relaxSingle turns a single join (that of a scalar subquery, which fails on a second match) into a left join if a key
// proves that there is no second match. A left join may build either side.
func (o *optimizer) relaxSingle(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok || join.Kind != plan.Single || plan.Sorted(join.Left) {
		return node
	}
	var fixed columnSet
	right := outputsOf(join.Right)
	for _, term := range expr.Conjuncts(join.On) {
		if key, ok := asKey(term, right); ok && !key.NullsEqual && isColumn(key.Right) {
			fixed.add(key.Right.(*expr.Column))
		}
	}
	if o.identifies(fixed, join.Right) {
		join.Kind = plan.Left
	}
	return join
}

// identifies reports whether no two rows of a node have the same values, none NULL, in the columns.
func (o *optimizer) identifies(columns columnSet, node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Filter, *plan.Map:
		return o.identifies(columns, *n.Inputs()[0])
	case *plan.GroupBy:
		return every(n.Keys, func(key plan.Output) bool { return columns.has(key.Column) })
	case *plan.Read:
		table, ok := o.source(n).(catalog.Table)
		return ok && slices.ContainsFunc(table.Def().Keys, func(key catalog.KeyDef) bool { return hasKey(n, key, columns) })
	}
	return false
}

// hasKey reports whether all the columns of a key of the table that is read are among some columns.
func hasKey(read *plan.Read, key catalog.KeyDef, columns columnSet) bool {
	return every(key.Columns, func(field int) bool {
		i := slices.Index(read.Fields, field)
		return i >= 0 && columns.has(read.Out[i])
	})
}
