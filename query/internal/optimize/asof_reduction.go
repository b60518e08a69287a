package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// leastSideRatio is by how many times a side must be the larger for a join with the other to cost little beside its sort.
const leastSideRatio = 16

// reduceAsofJoins is semi-join reduction for an ASOF join, which sorts the rows of both sides together. If one side is
// small, the other first loses the rows whose equality keys that one lacks. A small left side is made a shared
// one even without such keys, so that the physical planner can also hold the right rows against its times.
func (o *optimizer) reduceAsofJoins(root plan.Node) plan.Node {
	return o.bottomUpWithRows(root, func(node plan.Node, rows func() *rowCounts) plan.Node {
		window, ok := node.(*plan.Window)
		if !ok {
			return node
		}
		union, ok := window.Input.(*plan.Union)
		if !ok || len(union.Parts) != len(window.NeedsPart) {
			return node
		}
		for small, needed := range window.NeedsPart {
			if needed && (small == 0 || len(window.Partition) > 0) && rows().of[union.Parts[small]]*leastSideRatio < rows().of[union.Parts[1-small]] {
				o.reduceBy(window, union, small)
				break
			}
		}
		return node
	})
}

// reduceBy keeps of one part of a window's input the partitions that the other, small one has.
func (o *optimizer) reduceBy(window *plan.Window, union *plan.Union, small int) {
	with := &plan.With{Label: &plan.Label{Name: "asof"}, Shared: union.Parts[small], Input: union}
	large, keys := union.Parts[1-small], o.reference(with.Label, union.Out)
	join := &plan.Join{Kind: plan.Semi, Left: large, Right: keys}
	for _, key := range window.Partition {
		i := slices.IndexFunc(union.Out, func(c *expr.Column) bool { return expr.Equal(c, key) })
		if i < 0 {
			return
		}
		join.Keys = append(join.Keys, plan.JoinKey{Left: large.Columns()[i], Right: keys.Out[i], NullsEqual: true})
	}
	union.Parts[small], window.Input = pin(o.reference(with.Label, union.Out)), with
	if len(join.Keys) > 0 {
		union.Parts[1-small] = pin(join)
	}
}
