package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

const (
	// The cost of a grouping grows with its keys. Strings may have no codes, and then are hashed and compared whole.
	numberKeyCost, stringKeyCost = 1.0, 6.0
	// leastEagerGain is by how many times the saving must exceed the cost, since both rest on estimates.
	leastEagerGain = 2
)

// aggregateEagerly is eager aggregation, after Yan and Larson. Where the aggregates above some inner joins read only
// one input, that input is first grouped by its columns that the joins and the keys read. The joins then repeat or drop
// a partial result just as they would each of its rows, and the grouping above combines what is left.
func (o *optimizer) aggregateEagerly(root plan.Node) plan.Node {
	return o.bottomUpWithRows(root, func(node plan.Node, counted func() *rowCounts) plan.Node {
		n, ok := node.(*plan.GroupBy)
		if !ok || !isInnerJoin(n.Input) || len(n.Aggregates) == 0 || !every(n.Aggregates, safeOnMoreRows) || anyExpr(n, expr.Volatile) {
			return node
		}
		rows := counted()
		place := rows.bestPlaceBeneath(n)
		if undo := raiseCostliestJoin(n); undo != nil {
			rows.count(n.Input)
			if other := rows.bestPlaceBeneath(n); other.gain > place.gain {
				place = other
			} else {
				undo()
				rows.count(n.Input)
			}
		}
		if place.input == nil {
			return node
		}
		split := o.inTwoStages(n.Aggregates)
		early := &plan.GroupBy{Input: *place.input, Keys: passing(place.keys), Aggregates: split.partials}
		*place.input = early
		result := withResults(n, split.whole, o.finish(split, o.combine(n, split, early.Columns()[len(early.Keys):])))
		rows.of[result] = rows.of[n]
		return result
	})
}

func isInnerJoin(node plan.Node) bool {
	join, ok := node.(*plan.Join)
	return ok && join.Kind == plan.Inner && !anyExpr(join, expr.Volatile)
}

// safeOnMoreRows reports whether an aggregate can be split, and cannot fail on rows that a join would have dropped.
func safeOnMoreRows(a plan.Aggregate) bool {
	unsafe := func(e expr.Expr) bool { return expr.Fallible(e) || e.Type().Class() == column.ClassWide }
	return decomposable(a) && !slices.ContainsFunc(a.Args, unsafe) && (a.Filter == nil || !unsafe(a.Filter))
}

func keysCost(keys []*expr.Column) (cost float64) {
	for _, key := range keys {
		if key.Of.Class() >= column.ClassBytes {
			cost += stringKeyCost
		} else {
			cost += numberKeyCost
		}
	}
	return cost
}

func readByKeys(n *plan.GroupBy) (columns columnSet) {
	for _, key := range n.Keys {
		expr.EachColumn(key.Expr, columns.add)
	}
	return columns
}

// raiseCostliestJoin moves to the top of the probe side the join that brings the costliest keys, so that all the others
// can run before the early grouping. It returns what moves the join back, or nil if it has changed nothing.
func raiseCostliestJoin(n *plan.GroupBy) (undo func()) {
	var readAbove columnSet
	grouped := readByKeys(n)
	var best *plan.Node
	most := 0.0
	for place := &n.Input; isInnerJoin(*place) && !anyExpr(*place, expr.Fallible); place = (*place).Inputs()[0] {
		join := (*place).(*plan.Join)
		built := distinctColumns(join.Right)
		if !slices.ContainsFunc(built, readAbove.has) {
			if cost := keysCost(slices.DeleteFunc(built, func(c *expr.Column) bool { return !grouped.has(c) })); cost > most {
				best, most = place, cost
			}
		}
		readAbove.addReadBy(join)
	}
	if best == nil || best == &n.Input {
		return nil
	}
	join, top := (*best).(*plan.Join), n.Input
	*best, join.Left, n.Input = join.Left, top, join
	return func() { n.Input, join.Left, *best = top, *best, join }
}

func (c *rowCounts) bestPlaceBeneath(n *plan.GroupBy) eagerPlace {
	search := eagerSearch{rowCounts: c, top: n, wanted: readByKeys(n), best: eagerPlace{gain: leastEagerGain}}
	search.beneath(n.Input.(*plan.Join), c.of[n.Input]*(groupCost+keysCost(n.Columns()[:len(n.Keys)])), maxRows)
	return search.best
}

// An eagerSearch finds the input beneath a grouping that gains most by being grouped first.
type eagerSearch struct {
	*rowCounts
	top *plan.GroupBy
	// wanted has the columns that the keys and the joins on the way read.
	wanted columnSet
	best   eagerPlace
}

type eagerPlace struct {
	input *plan.Node
	keys  []*expr.Column
	// gain is the cost saved over the cost added.
	gain float64
}

// beneath considers the inputs of a join. above is the cost of the nodes above it that shrinks with its rows. Runtime
// filters let at most surviving rows out of its probe side.
func (s *eagerSearch) beneath(join *plan.Join, above, surviving float64) {
	s.wanted.addReadBy(join)
	joined := s.of[join]
	for side, input := range join.Inputs() {
		if !s.readsOnly(outputsOf(*input)) {
			continue
		}
		rows, perRow, reaching := s.of[*input], buildCost, maxRows
		if side == 0 {
			reaching = min(surviving, joined)
			rows, perRow = min(rows, reaching), probeCost
		}
		work := above + joined*(emitCost+gatherCost) + rows*perRow
		s.consider(input, rows, work)
		if isInnerJoin(*input) {
			s.beneath((*input).(*plan.Join), work, reaching)
		}
	}
}

func (s *eagerSearch) readsOnly(columns columnSet) bool {
	return every(s.top.Aggregates, func(a plan.Aggregate) bool {
		return every(a.Args, columns.covers) && (a.Filter == nil || columns.covers(a.Filter))
	})
}

// consider weighs a grouping of so many rows against the share of the work above that it saves.
func (s *eagerSearch) consider(input *plan.Node, rows, work float64) {
	keys := slices.DeleteFunc(distinctColumns(*input), func(c *expr.Column) bool { return !s.wanted.has(c) })
	// With no key there would be a row even for no input.
	if len(keys) == 0 || !every(keys, equalMeansSame) {
		return
	}
	shrink := min(1, s.estimator.combinations(keys)/s.of[*input])
	gain := work * (1 - shrink) / (rows * (groupCost + keysCost(keys) + shrink*buildCost))
	if gain > s.best.gain {
		s.best = eagerPlace{input, keys, gain}
	}
}

// equalMeansSame reports whether no function can tell two values of a group apart, as one can 0.0 and -0.0.
func equalMeansSame(c *expr.Column) bool {
	class := c.Of.Class()
	return class == column.ClassInt || class == column.ClassWide || class == column.ClassBytes
}
