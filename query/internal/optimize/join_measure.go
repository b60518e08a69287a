package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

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
	r.rows = max(1, r.rows*g.narrow(terms))
	if f, ok := r.node.(*plan.Filter); ok {
		r.node, terms = f.Input, append(expr.Conjuncts(f.Predicate), p.term)
	}
	r.node = filter(r.node, terms...)
	return true
}

func (g *joinGraph) scanOf(key expr.Expr) relationSet {
	if c, ok := key.(*expr.Column); ok && g.profile(c).scanned {
		return g.owners[c.ID]
	}
	return 0
}

func (g *joinGraph) measurePredicate(p *predicate) {
	p.share = g.share(p.term)
	if disjuncts(p.term) != nil || g.readBy(p.term).count() == 1 && expr.Fallible(p.term) {
		// Most of what it rejects is gone already, by the filters that it implies.
		p.share = max(p.share, rangeShare)
	}
	if a, b, ok := equality(p.term); ok && g.readBy(a) != 0 && g.readBy(b) != 0 && !g.readBy(a).meets(g.readBy(b)) {
		var match keyMatch
		match.add(g.profile(a), g.profile(b))
		p.left, p.right, p.scans, p.share = g.readBy(a), g.readBy(b), g.scanOf(a)|g.scanOf(b), match.share()
		// Beside a key, a further equality is likely to be a part of the same one.
		if slices.ContainsFunc(g.classes, func(c *keyClass) bool { return (p.left | p.right).within(c.set) }) {
			p.share = max(p.share, equalShare)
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
	a.share = 1
	for _, term := range expr.Conjuncts(allOf(a.join.On, a.join.Test)) {
		if key, ok := asKey(term, right); ok {
			match.add(g.profile(key.Left), g.profile(key.Right))
			a.hashed, a.scans = true, a.scans|g.scanOf(key.Left)|g.scanOf(key.Right)
		} else {
			a.share *= g.share(term)
		}
	}
	a.share *= match.share()
	switch matches := rows * a.share; a.join.Kind {
	case plan.Left:
		a.growth = max(1, matches)
	case plan.Semi:
		a.growth = min(1, matches)
	case plan.Anti:
		a.growth = max(1-matches, rangeShare)
	default:
		a.growth = 1
	}
}

func (g *joinGraph) measureClass(class *keyClass) {
	for i := range class.members {
		m := &class.members[i]
		p := g.profile(m.column)
		m.distinct = p.distinct
		for _, other := range class.members {
			m.distinct = min(m.distinct, p.distinctBeside(g.profile(other.column)))
		}
		class.scans |= g.scanOf(m.column)
		r := &g.relations[m.relation.first()]
		r.classes, r.payload = append(r.classes, class), r.payload+1
	}
}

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
					match.add(g.profile(class.of(bit).column), g.profile(class.of(rest.lowest()).column))
				}
			}
			r.composites = append(r.composites, composite{rest.lowest(), match.share() * match.product})
		}
	}
}

// of returns the member with the fewest values among those of some relations.
func (c *keyClass) of(set relationSet) (least *keyMember) {
	for i := range c.members {
		if m := &c.members[i]; set.meets(m.relation) && (least == nil || m.distinct < least.distinct) {
			least = m
		}
	}
	return least
}
