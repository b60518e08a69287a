package physical

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// asofCandidates applies to an ASOF join whose left side is small and shared, and spares it from keeping and sorting all
// the right rows. The left times cut the right ones into intervals, and only the last row of an interval can be the
// nearest to any of them. An ASOF join the other way round finds each right row's interval as the rows stream by.
func (p *planner) asofCandidates(node plan.Node) plan.Node {
	with, ok := node.(*plan.With)
	if !ok {
		return nil
	}
	result, ok := with.Input.(*plan.Map)
	if !ok {
		return nil
	}
	join, ok := result.Input.(*Join)
	if !ok || !join.Nearest || !onlyReads(join.Left, with.Label) {
		return nil
	}
	few := plan.Clone(join.Left, p.query.Namer)
	inFew := func(e expr.Expr) expr.Expr {
		return few.Columns()[slices.IndexFunc(join.Left.Columns(), func(c *expr.Column) bool { return expr.Equal(c, e) })]
	}
	by := Inequalities(join.On, join.Right.Columns())[0]
	bound := inFew(by.Left)
	known, err := expr.NewCall("isnotnull", p.Settings, bound)
	if err != nil {
		p.err = err
		return nil
	}
	intervals := &plan.Join{Kind: plan.Inner, Left: join.Right, Right: &plan.Filter{Input: few, Predicate: known}}
	intervals.On = join.On.WithChildren([]expr.Expr{bound, by.Right})
	last := &TopNPerPartition{
		Input: &Join{Join: intervals, Ranges: true, Nearest: true}, Ranks: 1,
		Partition: []expr.Expr{bound}, By: plan.SortKey{Expr: by.Right, Descending: !by.Descending},
	}
	for _, key := range join.Keys {
		intervals.Keys = append(intervals.Keys, plan.JoinKey{Left: key.Right, Right: inFew(key.Left), NullsEqual: key.NullsEqual})
		last.Partition = append(last.Partition, key.Right)
	}
	candidates := &plan.Map{Input: last}
	for _, c := range join.Right.Columns() {
		candidates.Outputs = append(candidates.Outputs, plan.Output{Column: c, Expr: c})
	}
	join.Right = candidates
	return with
}

// onlyReads reports whether a node gives the rows of a label, and so can cheaply give the same again.
func onlyReads(node plan.Node, label *plan.Label) bool {
	switch n := node.(type) {
	case *plan.Reference:
		return n.Label == label
	case *plan.Map:
		return !slices.ContainsFunc(n.Outputs, func(o plan.Output) bool { return expr.Volatile(o.Expr) }) && onlyReads(n.Input, label)
	}
	return false
}
