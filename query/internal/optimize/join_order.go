package optimize

import (
	"cmp"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// orderJoins is cost-based join ordering. For each group of adjacent joins it chooses the tree, and the build side of
// each hash join.
func (o *optimizer) orderJoins(root plan.Node) plan.Node {
	j := &joinOrderer{estimator: estimator{
		optimizer: o, stats: map[expr.ColumnID]*columnStats{}, shared: map[*plan.Label]sharedRows{},
	}}
	root, _ = j.order(root)
	return root
}

type joinOrderer struct {
	estimator
	// wanted has the columns that the nodes above the current one read.
	wanted columnSet
}

func (j *joinOrderer) order(node plan.Node) (plan.Node, estimate) {
	j.stopIfCancelled()
	if reorderable(node) {
		g := newJoinGraph(j, node)
		best := g.enumerate()
		return g.plan(best), best.estimate
	}
	j.wanted.addReadBy(node)
	inputs := node.Inputs()
	estimates := make([]estimate, len(inputs))
	for i, input := range inputs {
		*input, estimates[i] = j.order(*input)
		if label, _ := plan.Shared(node); label != nil && i == 0 {
			j.shared[label] = sharedRows{estimates[0].rows, (*input).Columns()}
		}
	}
	if join, ok := node.(*plan.Join); ok {
		return join, j.chooseSide(join, estimates[0], estimates[1])
	}
	return node, j.node(node, estimates)
}

// reorderable reports whether a node is a join that can change places with others, or a filter on one.
func reorderable(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Filter:
		return reorderable(n.Input) && !expr.Volatile(n.Predicate)
	case *plan.Join:
		return n.Kind != plan.Full && !anyExpr(n, expr.Volatile)
	}
	return false
}

// chooseSide makes a join that stays in its place build its smaller side.
func (j *joinOrderer) chooseSide(join *plan.Join, left, right estimate) estimate {
	if _, ok := mirrored[join.Kind]; ok && left.rows < right.rows {
		mirror(join)
	}
	larger, smaller := max(left.rows, right.rows), min(left.rows, right.rows)
	return estimate{rows: larger, fixed: left.cost() + right.cost() + larger*probeCost + smaller*buildCost}
}

// plan returns the nodes for a tree of the graph.
func (g *joinGraph) plan(t *joinTree) plan.Node {
	if t.probe == nil {
		return g.relations[t.set.first()].node
	}
	probe, build := g.plan(t.probe), g.plan(t.build)
	var conditions []expr.Expr
	for _, class := range g.classes {
		if class.set.meets(t.probe.set) && class.set.meets(t.build.set) {
			sides := []expr.Expr{class.member(t.probe), class.member(t.build)}
			conditions = append(conditions, &expr.Call{Func: class.equal, Args: sides})
		}
	}
	for _, p := range g.predicates {
		if p.joins(t.probe.set, t.build.set) {
			conditions = append(conditions, p.term)
		}
	}
	if a := g.attachment(t.build.set); a != nil {
		a.join.Left, a.join.Right = probe, build
		return filter(a.join, conditions...)
	}
	if a := g.attachment(t.probe.set); a != nil {
		a.join.Left, a.join.Right = build, probe
		mirror(a.join)
		return filter(a.join, conditions...)
	}
	return &plan.Join{Left: probe, Right: build, On: expr.And(conditions...)}
}

// member returns the column that stands for the class in a tree: if possible that of the relation at the bottom of the
// probe side, whose scan can then take the runtime filter.
func (c *equivalenceClass) member(t *joinTree) *expr.Column {
	return cmp.Or(c.of(t.spine), c.of(t.set)).column
}
