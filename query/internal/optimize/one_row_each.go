package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// leastRowsPerPartition is from where taking first rows beats sorting. With four rows to a partition it took nearly three
// times as long, and with thousands a ninth.
const leastRowsPerPartition = 64

// groupForOneRowEach turns a filter on row_number() = 1, with no order within the partitions, into a grouping that takes
// each group's first row. That needs no sort. DISTINCT ON is bound as such a filter.
func (o *optimizer) groupForOneRowEach(root plan.Node) plan.Node {
	return o.bottomUpWithRows(root, o.takeFirstRows)
}

func (o *optimizer) takeFirstRows(node plan.Node, rows func() *rowCounts) plan.Node {
	f, ok := node.(*plan.Filter)
	if !ok {
		return node
	}
	window, ok := f.Input.(*plan.Window)
	if !ok || len(window.Calls) != 1 || len(window.Partition) == 0 || anyExpr(window, expr.Volatile) {
		return node
	}
	number, partition := window.Calls[0], exprSetOf(window.Partition)
	if number.Kind != plan.RowNumber || number.OrderBy != nil || !every(window.Order, func(key plan.SortKey) bool { return partition.has(key.Expr) }) {
		return node
	}
	terms := expr.Conjuncts(f.Predicate)
	if c, domain := domainOf(terms[0]); c == nil || c.ID != number.Column.ID {
		return node
	} else if first, last := domain.IntRange(); first > 1 || last != 1 {
		return node
	}
	partitions := 1.0
	for _, key := range window.Partition {
		partitions *= rows().estimator.columnStats(key).distinct
	}
	if partitions*leastRowsPerPartition > rows().of[window.Input] {
		return node
	}
	// The window's columns must keep their ids, so its input takes new ones.
	columns := distinctColumns(window.Input)
	groupBy := &plan.GroupBy{Input: plan.Clone(project(window.Input, columns), o.namer)}
	renamed := pairing(columns, groupBy.Input.Columns())
	for _, key := range window.Partition {
		groupBy.Keys = append(groupBy.Keys, plan.Output{Column: o.namer.NewColumn("partition", key.Type()), Expr: renamed.apply(key)})
	}
	result := &plan.Map{Input: groupBy, Outputs: []plan.Output{{Column: number.Column, Expr: bigInt(1)}}}
	for _, c := range columns {
		var value *expr.Column
		if key := slices.IndexFunc(window.Partition, func(e expr.Expr) bool { return expr.Equal(e, c) }); key >= 0 && equalMeansSame(c) {
			value = groupBy.Keys[key].Column
		} else {
			a := o.newAggregate("first", renamed[c.ID])
			groupBy.Aggregates, value = append(groupBy.Aggregates, a), a.Column
		}
		result.Outputs = append(result.Outputs, plan.Output{Column: c, Expr: value})
	}
	return filter(result, terms[1:]...)
}
