package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/plan"
)

// maxDPRelations is the most relations for which every tree is considered; the work triples with each.
const maxDPRelations = 10

// maxRows keeps the product of many large tables finite.
const maxRows = 1e100

// A joinTree is a way to join a set of relations. A leaf has no probe and build.
type joinTree struct {
	set relationSet
	estimate
	probe, build *joinTree
	// spine is the relation at the bottom of the probe side, whose rows stream through all the joins, if there is one.
	spine   relationSet
	payload float64
}

// enumerate returns the cheapest join tree that it can find. It allows cross products only if the graph is not
// connected.
func (g *joinGraph) enumerate() *joinTree {
	if len(g.relations) > maxDPRelations {
		return g.enumerateGreedily()
	}
	if best := g.enumerateDPsub(false); best != nil {
		return best
	}
	return g.enumerateDPsub(true)
}

func (g *joinGraph) leaf(i int) joinTree {
	r, bit := &g.relations[i], relationSet(1)<<i
	return joinTree{set: bit, estimate: r.estimate, spine: bit, payload: r.payload}
}

// enumerateDPsub is dynamic programming over subsets (DPsub), for bushy trees. It visits the sets in numerical order,
// so that each comes after its subsets, and tries every split of a set into two. Without cross products there may be no
// tree for the whole, and it returns nil.
func (g *joinGraph) enumerateDPsub(cross bool) *joinTree {
	all := relationSet(1)<<len(g.relations) - 1
	best, trees := make([]*joinTree, all+1), make([]joinTree, 0, 4*len(g.relations))
	keep := func(t joinTree) {
		trees = append(trees, t)
		best[t.set] = &trees[len(trees)-1]
	}
	for set := relationSet(1); set <= all; set++ {
		if set == set.lowest() {
			keep(g.leaf(set.first()))
			continue
		}
		var cheapest joinTree
		rows := 0.0
		for part := (set - 1) & set; part > set^part; part = (part - 1) & set {
			a, b := best[part], best[set^part]
			if a == nil || b == nil {
				continue
			}
			if e, ok := g.edge(a.set, b.set); ok && (cross || e.connected) {
				if rows == 0 {
					rows = g.joinCardinality(a, b)
				}
				if t := g.cheaperWay(a, b, e, rows); cheapest.set == 0 || t.cost() < cheapest.cost() {
					cheapest = t
				}
			}
		}
		if cheapest.set != 0 {
			keep(cheapest)
		}
	}
	return best[all]
}

// enumerateGreedily is greedy operator ordering (GOO). It keeps joining the two trees whose result has the fewest rows,
// preferring a hash join, and then any join with a condition, to a cross product.
func (g *joinGraph) enumerateGreedily() *joinTree {
	trees := make([]*joinTree, len(g.relations))
	for i := range trees {
		trees[i] = new(g.leaf(i))
	}
	for len(trees) > 1 {
		g.stopIfCancelled()
		var choice struct {
			i, j int
			edge edge
			rows float64
		}
		for j, b := range trees {
			for i, a := range trees[:j] {
				e, ok := g.edge(a.set, b.set)
				if !ok || choice.j > 0 && e.rank() < choice.edge.rank() {
					continue
				}
				if rows := g.joinCardinality(a, b); choice.j == 0 || e.rank() > choice.edge.rank() || rows < choice.rows {
					choice.i, choice.j, choice.edge, choice.rows = i, j, e, rows
				}
			}
		}
		trees[choice.i] = new(g.cheaperWay(trees[choice.i], trees[choice.j], choice.edge, choice.rows))
		trees = slices.Delete(trees, choice.j, choice.j+1)
	}
	return trees[0]
}

// An edge sums up the conditions between two sets.
type edge struct {
	connected, hashed bool
	scans             relationSet
	// keys counts the classes between the sets, and lastKeys those that no later join needs.
	keys, lastKeys float64
	// attachment is set if one of the sets is an attached relation.
	attachment *attachment
}

func (e edge) rank() int {
	switch {
	case e.hashed:
		return 2
	case e.connected:
		return 1
	}
	return 0
}

// edge describes the conditions between two sets, and reports whether the sets may be joined at all.
func (g *joinGraph) edge(a, b relationSet) (e edge, ok bool) {
	if g.attachment(a) != nil {
		a, b = b, a
	}
	if at := g.attachment(b); at != nil {
		return edge{connected: true, hashed: at.hashed, scans: at.scans, attachment: at}, at.needs.within(a) && g.attachment(a) == nil
	}
	for _, class := range g.classes {
		if class.set.meets(a) && class.set.meets(b) {
			e.connected, e.hashed, e.scans = true, true, e.scans|class.scans
			e.keys++
			if class.set.within(a | b) {
				e.lastKeys++
			}
		}
	}
	for _, p := range g.predicates {
		if !p.joins(a, b) {
			continue
		}
		e.connected = true
		if p.left != 0 && (p.left.within(a) && p.right.within(b) || p.left.within(b) && p.right.within(a)) {
			e.hashed, e.scans = true, e.scans|p.scans
		}
	}
	return e, true
}

// joinCardinality estimates the rows of the join of two trees, by adding the relations of one to the other in turn.
func (g *joinGraph) joinCardinality(a, b *joinTree) float64 {
	if a.set.count() < b.set.count() || g.attachment(a.set) != nil {
		a, b = b, a
	}
	rows, set := a.rows, a.set
	for rest := b.set; rest != 0; rest &= rest - 1 {
		rows = min(rows*g.growth(set, rest.lowest()), maxRows)
		set |= rest.lowest()
	}
	return max(rows, 1/maxRows)
}

// growth returns the factor by which one more relation changes the number of a set's rows.
func (g *joinGraph) growth(set, added relationSet) float64 {
	r := &g.relations[added.first()]
	factor := r.rows
	if r.attachment != nil {
		factor = r.attachment.growth
	}
	for _, class := range r.classes {
		if class.set.meets(set) {
			factor /= max(class.of(set).distinct, class.of(added).distinct)
		}
	}
	for _, p := range r.predicates {
		if p.needs.within(set | added) {
			factor *= p.selectivity
		}
	}
	correlation := 1.0
	for _, c := range r.composites {
		if c.other.meets(set) {
			correlation = max(correlation, c.factor)
		}
	}
	return factor * correlation
}

// cheaperWay joins two trees, with whichever as the build side costs less.
func (g *joinGraph) cheaperWay(a, b *joinTree, e edge, rows float64) joinTree {
	if g.attachment(a.set) != nil {
		a, b = b, a
	}
	kind, pairs := plan.Inner, rows
	if at := e.attachment; at != nil {
		kind, pairs = at.join.Kind, a.rows*b.rows*at.selectivity
	}
	// A join that keeps the probe rows that have no match cannot give their scan a runtime filter.
	straight := costJoin(a, b, e, filtersLeft(kind), pairs, rows)
	if kind == plan.Single || kind == plan.Mark {
		return straight
	}
	flipped := costJoin(b, a, e, true, pairs, rows)
	if kind != plan.Inner {
		flipped.estimate, flipped.spine = flipped.blocked(rows), 0
	}
	if flipped.cost() < straight.cost() {
		return flipped
	}
	return straight
}

// costJoin is the cost model of a hash join, or of a nested loop join if there is no key. The join finds that many
// matching pairs and gives that many rows. If it may use a runtime filter, that shrinks the work on the probe side in
// proportion.
func costJoin(probe, build *joinTree, e edge, runtimeFilter bool, pairs, rows float64) joinTree {
	probed, built := max(probe.rows, 1), max(build.rows, 1)
	t := joinTree{
		set: probe.set | build.set, probe: probe, build: build,
		spine: probe.spine, payload: probe.payload + build.payload - e.keys - e.lastKeys,
	}
	t.rows, t.stream = rows, probe.stream
	carried, slowdown := build.payload-e.keys, 1+min(1, built/cachedRows)
	t.fixed = probe.fixed + build.cost() + built*(buildCost+storeCost*carried)*slowdown
	perProbe := probeCost * slowdown
	switch {
	case !e.hashed:
		perProbe = built * compareCost
	case runtimeFilter && e.scans.meets(probe.spine) && pairs < probed:
		t.stream = t.stream*pairs/probed + probed*runtimeFilterCost
		probed = pairs
	}
	t.stream += probed*perProbe + rows*(emitCost+gatherCost*carried*slowdown)
	return t
}
