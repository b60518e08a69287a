package exec

import (
	"slices"

	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/window"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxBestPerGroup is the greatest rank for which a heap per partition beats sorting everything.
const maxBestPerGroup = 1024

// withFewerRows returns a window like n whose input lacks most rows that terms would drop, or n itself.
func withFewerRows(n *plan.Window, terms []expr.Expr) *plan.Window {
	countsOnlyEarlierRows := func(call plan.WindowCall) bool { return call.Kind == plan.RowNumber || call.Kind == plan.Rank }
	if slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return !countsOnlyEarlierRows(call) }) {
		return n
	}
	// The partition's keys may lead the order, as they do under DISTINCT ON.
	by := slices.IndexFunc(n.Order, func(key plan.SortKey) bool {
		return !slices.ContainsFunc(n.Partition, func(e expr.Expr) bool { return expr.Equal(e, key.Expr) })
	})
	if by < 0 || n.Order[by].Expr.Type().IsNested() || slices.ContainsFunc(pipeline.DerefAll(n.Exprs()), expr.Volatile) {
		return n
	}
	for _, term := range terms {
		c, domain, _ := expr.DomainOf(term)
		if c == nil || !slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return call.Column.ID == c.ID }) {
			continue
		}
		if _, last := domain.IntRange(); 0 < last && last <= maxBestPerGroup {
			fewer := *n
			fewer.Input = &window.TopPerPartition{Node: n.Input, Partition: n.Partition, By: n.Order[by], ByIndex: by, Ranks: int(last)}
			return &fewer
		}
	}
	return n
}
