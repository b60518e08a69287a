package physical

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxHeapRanks is the greatest rank for which a heap per partition beats sorting everything.
const maxHeapRanks = 1024

// A TopNPerPartition stands beneath a window of which only the first ranks are wanted. With a heap for each partition,
// it drops rows that already have that many strictly before them, which changes no wanted rank.
// If parameters ask for too many ranks, it falls back to passing every row on.
type TopNPerPartition struct {
	Input     plan.Node
	Partition []expr.Expr
	// By is the first key of the window's order that varies within a partition, and ByIndex its place there.
	By      plan.SortKey
	ByIndex int
	// Bounds are the terms of the filter above the window that may limit one of RankColumns, the window's results.
	Bounds      []expr.Expr
	RankColumns []*expr.Column
	// Ranks is set in place of those where there is no window, and the node above needs only so many.
	Ranks int
}

// topNPerPartition applies to a filter on row_number or rank. Those count only the rows before their own,
// so the rows that come later in a partition can go.
func (p *planner) topNPerPartition(node plan.Node) plan.Node {
	filter, ok := node.(*plan.Filter)
	if !ok {
		return nil
	}
	window, ok := filter.Input.(*plan.Window)
	if !ok || slices.ContainsFunc(window.Exprs(), func(e *expr.Expr) bool { return expr.Volatile(*e) }) {
		return nil
	}
	// The partition's keys may lead the order, as they do under DISTINCT ON.
	by := slices.IndexFunc(window.Order, func(key plan.SortKey) bool {
		return !slices.ContainsFunc(window.Partition, func(e expr.Expr) bool { return expr.Equal(e, key.Expr) })
	})
	if by < 0 || window.Order[by].Expr.Type().IsNested() {
		return nil
	}
	top := &TopNPerPartition{Input: window.Input, Partition: window.Partition, By: window.Order[by], ByIndex: by}
	for _, call := range window.Calls {
		if call.Kind != plan.RowNumber && call.Kind != plan.Rank || call.OrderBy != nil {
			return nil
		}
		top.RankColumns = append(top.RankColumns, call.Column)
	}
	for _, term := range expr.Conjuncts(filter.Predicate) {
		if top.lastRank(term) > 0 || changesWhenBound(term) && reads(term, top.RankColumns) {
			top.Bounds = append(top.Bounds, term)
		}
	}
	if top.Bounds == nil {
		return nil
	}
	window.Input = top
	return filter
}

// Limit returns how many ranks one execution wants, or zero if they are too many for heaps.
func (n *TopNPerPartition) Limit(env *expr.Env) int {
	for _, term := range expr.Conjuncts(expr.Bind(expr.And(n.Bounds...), env)) {
		if last := n.lastRank(term); last > 0 {
			return last
		}
	}
	return n.Ranks
}

// lastRank returns the greatest rank that a term lets through, or zero if that is unknown or too great.
func (n *TopNPerPartition) lastRank(term expr.Expr) int {
	c, domain, _ := expr.DomainOf(term)
	if c == nil || indexOf(n.RankColumns, c) < 0 {
		return 0
	}
	if _, last := domain.IntRange(); 0 < last && last <= maxHeapRanks {
		return int(last)
	}
	return 0
}

func (n *TopNPerPartition) Logical() plan.Node      { return n }
func (n *TopNPerPartition) Columns() []*expr.Column { return n.Input.Columns() }
func (n *TopNPerPartition) Inputs() []*plan.Node    { return []*plan.Node{&n.Input} }

func (n *TopNPerPartition) Exprs() []*expr.Expr {
	places := []*expr.Expr{&n.By.Expr}
	for i := range n.Partition {
		places = append(places, &n.Partition[i])
	}
	return places
}

func (n *TopNPerPartition) Describe(f *plan.Formatter) string {
	text := "TopNPerPartition " + f.Order(n.By) + plan.Clause(" partition by ", f.Exprs(n.Partition))
	if n.Ranks > 0 {
		return text + " limit " + strconv.Itoa(n.Ranks)
	}
	return text + " for " + f.Exprs(n.Bounds)
}
