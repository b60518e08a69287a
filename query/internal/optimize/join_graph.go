package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// A relationSet has a bit for each relation of a graph.
type relationSet uint64

// maxRelations is the size past which the lower joins of a group are ordered apart.
const maxRelations = 64

func (s relationSet) meets(other relationSet) bool  { return s&other != 0 }
func (s relationSet) within(other relationSet) bool { return s&^other == 0 }
func (s relationSet) first() int                    { return bits.TrailingZeros64(uint64(s)) }
func (s relationSet) lowest() relationSet           { return s & -s }
func (s relationSet) count() int                    { return bits.OnesCount64(uint64(s)) }

// A joinGraph is the query graph of a group of adjacent joins: the relations that they combine, and the conditions
// between those.
type joinGraph struct {
	*joinOrderer
	relations  []relation
	predicates []*predicate
	classes    []*equivalenceClass
	// attached has the relations that are the right side of a join that is not an inner one.
	attached relationSet
	owners   map[expr.ColumnID]relationSet
	// units has, for each condition gathered so far, the relations that it connects. See guarded.
	units []relationSet
}

type relation struct {
	node plan.Node
	estimate
	// payload counts the columns that are needed above the relation, keys included.
	payload    float64
	attachment *attachment
	// The rest is what estimating the size of a set needs to know of its member.
	predicates []*predicate
	classes    []*equivalenceClass
	composites []composite
}

// A link is what the cost model needs to know of a join condition.
type link struct {
	// needs has the relations that must have been joined.
	needs relationSet
	// scans has the relations whose scans could take a runtime filter made of the other side's keys.
	scans relationSet
	// selectivity is the fraction of the pairs of rows that pass.
	selectivity float64
}

// A predicate is a term of an inner join's condition, or of a filter between joins.
type predicate struct {
	link
	term expr.Expr
	// left and right have the relations that each side of an equality reads.
	left, right relationSet
}

// joins reports whether the join of two sets is the place for the predicate.
func (p *predicate) joins(a, b relationSet) bool {
	return p.needs.within(a|b) && p.needs.meets(a) && p.needs.meets(b)
}

// An attachment is a left, semi, anti, single or mark join, whose right side is one relation of the graph. It can be
// placed anywhere in the tree once the relations that its condition reads have been joined.
type attachment struct {
	link
	join   *plan.Join
	hashed bool
	// growth is the number of rows that it gives for each on its left.
	growth float64
}

// An equivalenceClass is columns, each of another relation, that equalities make equal. Any two of them can be the key
// of a join, even if the query does not compare them directly.
type equivalenceClass struct {
	equal      *function.Scalar
	members    []keyMember
	set, scans relationSet
}

type keyMember struct {
	column   *expr.Column
	relation relationSet
	distinct float64
}

// A composite says by how much a key of several columns, shared with another relation, matches
// more pairs than independent columns would.
type composite struct {
	other  relationSet
	factor float64
}

// newJoinGraph takes apart the joins beneath root, and estimates all that enumeration needs. The order of the steps
// matters: relations are ordered and estimated first, which gives their columns statistics; filters on one relation
// then reduce those; and only then are the conditions between relations estimated.
func newJoinGraph(j *joinOrderer, root plan.Node) *joinGraph {
	g := &joinGraph{joinOrderer: j, owners: map[expr.ColumnID]relationSet{}}
	g.gather(root, maxRelations)
	g.formClasses()
	for _, p := range g.predicates {
		expr.EachColumn(p.term, g.wanted.add)
	}
	for i := range g.relations {
		g.measureRelation(&g.relations[i])
	}
	g.predicates = slices.DeleteFunc(g.predicates, g.applyToRelation)
	for _, p := range g.predicates {
		g.measurePredicate(p)
	}
	for i := range g.relations {
		if r := &g.relations[i]; r.attachment != nil {
			g.measureAttachment(r.attachment, r.rows)
		}
	}
	for _, class := range g.classes {
		g.measureClass(class)
	}
	g.findComposites()
	return g
}

// gather adds at most limit relations for a node, and its conditions in the order of their evaluation.
func (g *joinGraph) gather(node plan.Node, limit int) (set relationSet) {
	if limit < 2 || !reorderable(node) {
		return g.addRelation(node)
	}
	if f, ok := node.(*plan.Filter); ok {
		set = g.gather(f.Input, limit)
		g.addPredicates(f.Predicate, set)
		return set
	}
	join := node.(*plan.Join)
	set = g.gather(join.Left, limit-1)
	if join.Kind != plan.Inner {
		return set | g.attach(join, set)
	}
	set |= g.gather(join.Right, limit-set.count())
	g.addPredicates(join.On, set)
	return set
}

func (g *joinGraph) addRelation(node plan.Node) relationSet {
	bit := relationSet(1) << len(g.relations)
	g.relations = append(g.relations, relation{node: node})
	eachOutput(node, func(c *expr.Column) { g.owners[c.ID] = bit })
	return bit
}

func (g *joinGraph) attach(join *plan.Join, left relationSet) relationSet {
	bit := g.addRelation(join.Right)
	if join.Mark != nil {
		g.owners[join.Mark.ID] = bit
	}
	condition := allOf(join.On, join.Test)
	needs := cmp.Or(g.readBy(condition)&^bit, left.lowest())
	if join.Kind == plan.Single || anyExpr(join, expr.Fallible) {
		needs = g.guarded(needs)
	}
	g.relations[bit.first()].attachment = &attachment{link: link{needs: needs}, join: join}
	g.attached, g.units = g.attached|bit, append(g.units, needs|bit)
	return bit
}

func (g *joinGraph) addPredicates(condition expr.Expr, beneath relationSet) {
	for _, term := range expr.Conjuncts(condition) {
		needs := cmp.Or(g.readBy(term), beneath)
		for rest := needs & g.attached; rest != 0; rest &= rest - 1 {
			needs |= g.relations[rest.first()].attachment.needs
		}
		if expr.Fallible(term) {
			needs = g.guarded(needs)
		}
		g.predicates, g.units = append(g.predicates, &predicate{link: link{needs: needs}, term: term}), append(g.units, needs)
	}
}

// guarded returns the relations that must be joined before a condition that can fail, and that reads those of set, may
// run: all that earlier conditions connect to set. An earlier condition may be what keeps this one from failing.
func (g *joinGraph) guarded(set relationSet) relationSet {
	for before := relationSet(0); before != set; {
		before = set
		for _, unit := range g.units {
			if unit.meets(set) {
				set |= unit
			}
		}
	}
	return set
}

func (g *joinGraph) readBy(e expr.Expr) (set relationSet) {
	expr.EachColumn(e, func(c *expr.Column) { set |= g.owners[c.ID] })
	return set
}

// attachment returns that of a set which is one attached relation, or nil.
func (g *joinGraph) attachment(set relationSet) *attachment {
	if set != set.lowest() {
		return nil
	}
	return g.relations[set.first()].attachment
}

// formClasses replaces the predicates that equate two columns by equivalence classes.
func (g *joinGraph) formClasses() {
	classes := map[expr.ColumnID]*equivalenceClass{}
	classOf := func(c *expr.Column) *equivalenceClass {
		if classes[c.ID] == nil {
			classes[c.ID] = &equivalenceClass{members: []keyMember{{column: c, relation: g.owners[c.ID]}}, set: g.owners[c.ID]}
			g.classes = append(g.classes, classes[c.ID])
		}
		return classes[c.ID]
	}
	g.predicates = slices.DeleteFunc(g.predicates, func(p *predicate) bool {
		left, right, ok := equalColumns(p.term)
		if !ok || p.needs.count() != 2 || p.needs.meets(g.attached) || expr.Fallible(p.term) {
			return false
		}
		a, b := classOf(left), classOf(right)
		if a.set.meets(b.set) {
			return a == b
		}
		for _, m := range b.members {
			classes[m.column.ID] = a
		}
		a.equal, a.members, a.set = p.term.(*expr.Call).Func, append(a.members, b.members...), a.set|b.set
		b.members = nil
		return true
	})
	g.classes = slices.DeleteFunc(g.classes, func(c *equivalenceClass) bool { return len(c.members) < 2 })
}
