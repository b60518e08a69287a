package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// connectLargeJoins rearranges a group of inner joins that has more relations than a joinGraph holds, so that each
// relation follows one that it shares a condition with. Join ordering cuts such a group into runs, and none of them
// then needs a cross product.
func (o *optimizer) connectLargeJoins(node plan.Node) plan.Node {
	var group innerJoins
	group.gather(&node)
	for _, relation := range group.relations {
		for _, input := range (*relation).Inputs() {
			*input = o.connectLargeJoins(*input)
		}
	}
	if len(group.relations) <= maxRelations {
		return node
	}
	var joined plan.Node
	for _, i := range group.connectedOrder() {
		if joined == nil {
			joined = *group.relations[i]
		} else {
			joined = &plan.Join{Left: joined, Right: *group.relations[i]}
		}
	}
	return filter(joined, group.terms...)
}

type innerJoins struct {
	relations []*plan.Node
	terms     []expr.Expr
}

func (g *innerJoins) gather(place *plan.Node) {
	_, isFilter := (*place).(*plan.Filter)
	if join, ok := (*place).(*plan.Join); !isFilter && (!ok || join.Kind != plan.Inner) || !reorderable(*place) {
		g.relations = append(g.relations, place)
		return
	}
	for _, input := range (*place).Inputs() {
		g.gather(input)
	}
	for _, condition := range (*place).Exprs() {
		g.terms = append(g.terms, expr.Conjuncts(*condition)...)
	}
}

// connectedOrder lists the relations breadth first.
func (g *innerJoins) connectedOrder() (order []int) {
	owners := map[expr.ColumnID]int{}
	for i, relation := range g.relations {
		for _, c := range (*relation).Columns() {
			owners[c.ID] = i
		}
	}
	termsOf := make([][]expr.Expr, len(g.relations))
	for _, term := range g.terms {
		expr.EachColumn(term, func(c *expr.Column) { termsOf[owners[c.ID]] = append(termsOf[owners[c.ID]], term) })
	}
	listed := make([]bool, len(g.relations))
	list := func(i int) {
		if !listed[i] {
			listed[i], order = true, append(order, i)
		}
	}
	for next := range g.relations {
		if next == len(order) {
			list(slices.Index(listed, false))
		}
		for _, term := range termsOf[order[next]] {
			expr.EachColumn(term, func(c *expr.Column) { list(owners[c.ID]) })
		}
	}
	return order
}
