package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxKeptSets bounds the grouping sets whose partial results are kept for coarser ones, since all are held at once.
const maxKeptSets = 16

// A groupingSet is one part of the union that grouping sets are bound as.
type groupingSet struct {
	// part is the Map above groupBy, which reads rows.
	part    *plan.Map
	groupBy *plan.GroupBy
	rows    *plan.Reference
	// fields has the position of each key among the shared rows, and mask a bit for each.
	fields []int
	mask   uint64
	// finer, unless nil, is the set from whose groups this one's are combined.
	finer *groupingSet
	// kept, if this is another's finer set, holds its keys and partial results.
	kept *plan.With
}

// cascadeGroupingSets computes each grouping set from the partial results of the smallest set that has its keys, so
// that ROLLUP and CUBE read the rows once.
func (o *optimizer) cascadeGroupingSets(node plan.Node) plan.Node {
	with, ok := node.(*plan.With)
	if !ok || !with.Label.GroupingSets {
		return node
	}
	sets := groupingSetsOf(with)
	slices.SortStableFunc(sets, func(a, b *groupingSet) int { return cmp.Compare(bits.OnesCount64(b.mask), bits.OnesCount64(a.mask)) })
	var kept []*groupingSet
	for i, set := range sets {
		for _, finer := range slices.Backward(kept) {
			if set.mask&^finer.mask == 0 {
				set.finer = finer
				break
			}
		}
		isFiner := slices.ContainsFunc(sets[i+1:], func(other *groupingSet) bool { return other.mask&^set.mask == 0 && other.mask != 0 })
		if len(kept) < maxKeptSets && set.mask != 0 && (isFiner || set.finer == nil && i+1 < len(sets) && sets[len(sets)-1].mask == 0) {
			kept, set.kept = append(kept, set), &plan.With{Label: &plan.Label{Name: "groups"}}
		}
		if set.finer != nil || set.kept != nil {
			o.computeInStages(set)
		}
	}
	for _, set := range slices.Backward(kept) {
		set.kept.Input, with.Input = with.Input, set.kept
	}
	return with
}

// groupingSetsOf returns the sets of a With, or none unless all have the form in which they were bound, and can be combined.
func groupingSetsOf(with *plan.With) (sets []*groupingSet) {
	union, ok := with.Input.(*plan.Union)
	if !ok || len(with.Shared.Columns()) > 64 {
		return nil
	}
	for _, part := range union.Parts {
		set := new(groupingSet)
		if set.part, ok = part.(*plan.Map); !ok {
			return nil
		}
		if set.groupBy, ok = set.part.Input.(*plan.GroupBy); !ok {
			continue // it has neither keys nor aggregates
		}
		if set.rows, ok = set.groupBy.Input.(*plan.Reference); !ok || !every(set.groupBy.Aggregates, decomposable) {
			return nil
		}
		for _, key := range set.groupBy.Keys {
			position := slices.IndexFunc(set.rows.Out, func(c *expr.Column) bool { return expr.Equal(c, key.Expr) })
			if position < 0 {
				return nil
			}
			field := set.rows.Fields[position]
			set.fields, set.mask = append(set.fields, field), set.mask|1<<field
		}
		sets = append(sets, set)
	}
	return sets
}

// computeInStages gives a set its partial results, from the rows or from its finer set, and finishes them.
func (o *optimizer) computeInStages(set *groupingSet) {
	n := set.groupBy
	split, keys := o.inTwoStages(n.Aggregates), n.Columns()[:len(n.Keys)]
	var partials []expr.Expr
	if set.finer == nil {
		n.Aggregates = split.partials
		partials = expr.Columns(n.Columns()[len(keys):])
	} else {
		finer := o.reference(set.finer.kept.Label, set.finer.kept.Shared.Columns())
		for i, field := range set.fields {
			n.Keys[i].Expr = finer.Out[slices.Index(set.finer.fields, field)]
		}
		n.Input = finer
		partials = o.combine(n, split, finer.Out[len(set.finer.fields):])
	}
	if set.kept == nil {
		set.part.Input = withResults(n, split.whole, o.finish(split, partials))
		return
	}
	// The part above must see the columns that it saw before, so the grouping takes new ones.
	shared := &plan.Map{Input: n}
	for i, c := range o.newColumns(keys) {
		n.Keys[i].Column, shared.Outputs = c, append(shared.Outputs, plan.Output{Column: c, Expr: c})
	}
	for _, partial := range partials {
		shared.Outputs = append(shared.Outputs, plan.Output{Column: o.namer.NewColumn("partial", partial.Type()), Expr: partial})
	}
	groups := o.reference(set.kept.Label, shared.Columns())
	copy(groups.Out, keys)
	results := project(groups, keys)
	for i, result := range o.finish(split, expr.Columns(groups.Out[len(keys):])) {
		results.Outputs = append(results.Outputs, plan.Output{Column: split.whole[i].Column, Expr: result})
	}
	set.kept.Shared, set.part.Input = shared, results
}
