package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// measureRelation orders the joins within a relation and estimates it. In its payload a string or nested column counts
// twice.
func (g *joinGraph) measureRelation(r *relation) {
	for _, c := range r.node.Columns() {
		if g.wanted.has(c) {
			r.payload++
			if c.Of.Class() >= column.ClassBytes {
				r.payload++
			}
		}
	}
	r.node, r.estimate = g.order(r.node)
}

// applyToRelation makes a predicate that needs only one relation a filter on that.
func (g *joinGraph) applyToRelation(p *predicate) bool {
	if p.needs.count() > 1 {
		return false
	}
	r := &g.relations[p.needs.first()]
	terms := []expr.Expr{p.term}
	r.rows = max(1, r.rows*g.filterSelectivity(terms))
	if f, ok := r.node.(*plan.Filter); ok {
		r.node, terms = f.Input, append(expr.Conjuncts(f.Predicate), p.term)
	}
	r.node = filter(r.node, terms...)
	return true
}

// scanOf returns the relation whose scan could take a runtime filter on a key, or the empty set.
func (g *joinGraph) scanOf(key expr.Expr) relationSet {
	if c, ok := key.(*expr.Column); ok && g.columnStats(c).scanned {
		return g.owners[c.ID]
	}
	return 0
}

// measurePredicate estimates the selectivity of a condition between relations, and finds whether a hash join can use
// it.
func (g *joinGraph) measurePredicate(p *predicate) {
	p.selectivity = g.selectivity(p.term)
	if disjuncts(p.term) != nil || g.readBy(p.term).count() == 1 && expr.Fallible(p.term) {
		// Predicate pushdown has derived filters from it, which the relations' estimates already count.
		p.selectivity = max(p.selectivity, rangeSelectivity)
	}
	if a, b, ok := equality(p.term); ok && g.readBy(a) != 0 && g.readBy(b) != 0 && !g.readBy(a).meets(g.readBy(b)) {
		var match keyMatch
		match.add(g.columnStats(a), g.columnStats(b))
		p.left, p.right, p.scans, p.selectivity = g.readBy(a), g.readBy(b), g.scanOf(a)|g.scanOf(b), match.selectivity()
		// Between relations that already join on a key, a further equality is likely to be correlated with it.
		if slices.ContainsFunc(g.classes, func(c *equivalenceClass) bool { return (p.left | p.right).within(c.set) }) {
			p.selectivity = max(p.selectivity, equalitySelectivity)
		}
	}
	for rest := p.needs; rest != 0; rest &= rest - 1 {
		r := &g.relations[rest.first()]
		r.predicates = append(r.predicates, p)
	}
}

func (g *joinGraph) measureAttachment(a *attachment, rows float64) {
	right := outputsOf(a.join.Right)
	var match keyMatch
	a.selectivity = 1
	for _, term := range expr.Conjuncts(allOf(a.join.On, a.join.Test)) {
		if key, ok := asKey(term, right); ok {
			match.add(g.columnStats(key.Left), g.columnStats(key.Right))
			a.hashed, a.scans = true, a.scans|g.scanOf(key.Left)|g.scanOf(key.Right)
		} else {
			a.selectivity *= g.selectivity(term)
		}
	}
	a.selectivity *= match.selectivity()
	switch matches := rows * a.selectivity; a.join.Kind {
	case plan.Left:
		a.growth = max(1, matches)
	case plan.Semi:
		a.growth = min(1, matches)
	case plan.Anti:
		a.growth = max(1-matches, rangeSelectivity)
	default:
		a.growth = 1
	}
}

func (g *joinGraph) measureClass(class *equivalenceClass) {
	fewest := maxRows
	for i := range class.members {
		m := &class.members[i]
		p := g.columnStats(m.column)
		m.distinct = p.distinct
		for _, other := range class.members {
			m.distinct = min(m.distinct, p.distinctBeside(g.columnStats(other.column)))
		}
		class.scans |= g.scanOf(m.column)
		r := &g.relations[m.relation.first()]
		r.classes, r.payload = append(r.classes, class), r.payload+1
		fewest = min(fewest, m.distinct)
	}
	for i := range class.members {
		m := &class.members[i]
		m.distinct = keysLeft(m.distinct, g.relations[m.relation.first()].rows, fewest)
	}
}

// findComposites finds the pairs of relations that join on several columns, and corrects for the columns not being
// independent.
func (g *joinGraph) findComposites() {
	for i := range g.relations {
		r, bit := &g.relations[i], relationSet(1)<<i
		var once, twice relationSet
		for _, class := range r.classes {
			once, twice = once|class.set, twice|once&class.set
		}
		for rest := twice &^ bit; rest != 0; rest &= rest - 1 {
			var match keyMatch
			for _, class := range r.classes {
				if class.set.meets(rest.lowest()) {
					match.add(g.columnStats(class.of(bit).column), g.columnStats(class.of(rest.lowest()).column))
				}
			}
			r.composites = append(r.composites, composite{rest.lowest(), match.selectivity() * match.product})
		}
	}
}

// of returns the member with the fewest values among those of some relations.
func (c *equivalenceClass) of(set relationSet) (least *keyMember) {
	for i := range c.members {
		if m := &c.members[i]; set.meets(m.relation) && (least == nil || m.distinct < least.distinct) {
			least = m
		}
	}
	return least
}
