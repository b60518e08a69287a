package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// decorrelate turns a dependent join, whose right side reads columns of its left, into an ordinary one. It takes the
// cheapest means that applies: running a right side that reads no table on the left rows themselves, predicate pull-up,
// or a domain join.
//
// If sparse is not nil, it is the right side: an aggregate without keys that need give no row where it has no input,
// because the caller supplies the result over no rows (and so avoids the COUNT bug).
func (o *optimizer) decorrelate(join *plan.Join, sparse *plan.GroupBy) plan.Node {
	o.stopIfCancelled()
	outer := correlation(join)
	if len(outer) == 0 {
		return join
	}
	if join.Kind == plan.Inner && growsFromEmptyRow(join.Right) {
		return filter(graft(join.Right, join.Left), expr.Conjuncts(join.On)...)
	}
	if hasVolatile(join.Right) {
		// Each row gets its own random values, so its number joins the domain.
		var number *expr.Column
		join.Left, number = o.numberRows(join.Left, nil, nil)
		return o.joinByDomain(join, append(outer, number), sparse)
	}
	if h := (predicatePuller{o, setOf(outer), sparse}); !o.options.Minimal && h.can(join.Right, false) {
		var conditions []expr.Expr
		join.Right, conditions = h.pullUp(join.Right)
		join.On = allOf(append(conditions, join.On)...)
		return join
	}
	return o.joinByDomain(join, outer, sparse)
}

// correlation returns the columns of a join's left side that its right side reads.
func correlation(join *plan.Join) []*expr.Column {
	var read columnSet
	plan.Walk(join.Right, read.addReadBy)
	if read == nil {
		return nil
	}
	var outer []*expr.Column
	var seen columnSet
	eachOutput(join.Left, func(c *expr.Column) {
		if read.has(c) && !seen.has(c) {
			seen.add(c)
			outer = append(outer, c)
		}
	})
	return outer
}

// readWithin reports whether a node, or one beneath it, reads a column of the set.
func (s columnSet) readWithin(node plan.Node) bool {
	return slices.ContainsFunc(rowExprs(node), func(e *expr.Expr) bool { return s.readBy(*e) }) ||
		slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return s.readWithin(*input) })
}

// growsFromEmptyRow reports whether a plan works row by row and reads no table, as a lateral unnest(list) does.
func growsFromEmptyRow(node plan.Node) bool {
	switch node.(type) {
	case *plan.Map, *plan.Filter, *plan.Unnest:
		return growsFromEmptyRow(*node.Inputs()[0])
	}
	return isEmptyRow(node)
}

// graft puts rows in place of the empty row of such a plan, and passes their columns up.
func graft(node, rows plan.Node) plan.Node {
	if isEmptyRow(node) {
		return rows
	}
	input := node.Inputs()[0]
	*input = graft(*input, rows)
	if m, ok := node.(*plan.Map); ok {
		m.Outputs = append(passing(rows.Columns()), m.Outputs...)
	}
	return node
}

// A predicatePuller decorrelates by predicate pull-up: the conditions that read outer columns leave the subquery, and
// become the condition of its join. On the way through an aggregate, equalities become its keys:
//
//	(SELECT min(price) FROM offers WHERE offers.item = items.id)
//	LEFT JOIN (SELECT item, min(price) FROM offers GROUP BY item) ON item = items.id
type predicatePuller struct {
	*optimizer
	outer  columnSet
	sparse *plan.GroupBy
}

// can reports whether all references to outer columns can be lifted out of a node, which is
// beneath an aggregate if grouped.
func (h predicatePuller) can(node plan.Node, grouped bool) bool {
	if !h.outer.readWithin(node) {
		return true
	}
	// The node's own expressions will see the rows that lifted conditions used to keep from them.
	indifferent := !anyExpr(node, func(e expr.Expr) bool { return fallibleOrVolatile(e) || h.outer.readBy(e) })
	switch n := node.(type) {
	case *plan.Filter:
		return h.canLift(n.Predicate, grouped, h.outer.readWithin(n.Input)) && h.can(n.Input, grouped)
	case *plan.Map, *plan.Sort:
		return indifferent && h.can(*n.Inputs()[0], grouped)
	case *plan.GroupBy:
		return indifferent && (len(n.Keys) > 0 || n == h.sparse) && h.can(n.Input, true)
	case *plan.Join:
		switch n.Kind {
		case plan.Inner:
			lifting := h.outer.readWithin(n.Left) || h.outer.readWithin(n.Right)
			return h.canLift(n.On, grouped, lifting) && h.can(n.Left, grouped) && h.can(n.Right, grouped)
		case plan.Left, plan.Semi, plan.Anti, plan.Mark:
			return indifferent && !h.outer.readWithin(n.Right) && h.can(n.Left, grouped)
		}
	}
	return false
}

// mustLift reports whether a term must leave the subquery: it reads an outer column, or it can fail and comes after a
// lifted term that may have been its guard.
func (h predicatePuller) mustLift(term expr.Expr, lifting bool) bool {
	return h.outer.readBy(term) || lifting && fallibleOrVolatile(term)
}

func (h predicatePuller) canLift(condition expr.Expr, grouped, lifting bool) bool {
	for _, term := range expr.Conjuncts(condition) {
		if !h.mustLift(term, lifting) {
			continue
		}
		lifting = true
		if grouped && !h.outer.covers(term) && h.keySide(term) < 0 {
			return false
		}
	}
	return true
}

// keySide returns which side of an equality with outer columns can be a group key, or -1.
func (h predicatePuller) keySide(term expr.Expr) int {
	if _, _, ok := equality(term); ok {
		sides := term.Children()
		for i, side := range sides {
			if h.outer.reach(side) == outside && !fallibleOrVolatile(side) && h.outer.reach(sides[1-i]) == inside {
				return i
			}
		}
	}
	return -1
}

// pullUp removes the correlated terms from a plan for which can holds, and returns them in their order of evaluation.
// Each node that they pass is made to output the columns that they read: a Map passes them on, and an aggregate groups
// by them.
func (h predicatePuller) pullUp(node plan.Node) (_ plan.Node, lifted []expr.Expr) {
	if !h.outer.readWithin(node) {
		return node, nil
	}
	for _, input := range node.Inputs() {
		var more []expr.Expr
		*input, more = h.pullUp(*input)
		lifted = append(lifted, more...)
	}
	lift := func(condition expr.Expr) (kept []expr.Expr) {
		for _, term := range expr.Conjuncts(condition) {
			if h.mustLift(term, len(lifted) > 0) {
				lifted = append(lifted, term)
			} else {
				kept = append(kept, term)
			}
		}
		return kept
	}
	switch n := node.(type) {
	case *plan.Filter:
		node = filter(n.Input, lift(n.Predicate)...)
	case *plan.Join:
		n.On = expr.And(lift(n.On)...)
	case *plan.Map:
		passOn(n, lifted)
	case *plan.GroupBy:
		for i, term := range lifted {
			lifted[i] = h.groupBy(n, term)
		}
	}
	return node, lifted
}

// passOn makes a Map hand on the input columns that some conditions read.
func passOn(m *plan.Map, conditions []expr.Expr) {
	available, given := outputsOf(m.Input), outputsOf(m)
	expr.EachColumn(expr.And(conditions...), func(c *expr.Column) {
		if available.has(c) && !given.has(c) {
			given.add(c)
			m.Outputs = append(m.Outputs, plan.Output{Column: c, Expr: c})
		}
	})
}

// groupBy makes the inner side of an equality a key, and returns the equality with that key.
func (h predicatePuller) groupBy(groupBy *plan.GroupBy, term expr.Expr) expr.Expr {
	i := h.keySide(term)
	if i < 0 {
		return term
	}
	sides, name := slices.Clone(term.Children()), "key"
	if c, ok := sides[i].(*expr.Column); ok {
		name = c.Name
	}
	key := plan.Output{Column: h.namer.NewColumn(name, sides[i].Type()), Expr: sides[i]}
	groupBy.Keys, sides[i] = append(groupBy.Keys, key), key.Column
	return term.WithChildren(sides)
}

// filterBeforeLateral copies to the left side of a lateral join the terms above it that read only that side. It must
// come before decorrelation, which may turn the side into shared rows that predicate pushdown cannot enter.
func filterBeforeLateral(f *plan.Filter) {
	join, ok := f.Input.(*plan.Join)
	if !ok || join.Kind != plan.Inner && join.Kind != plan.Left || len(correlation(join)) == 0 {
		return
	}
	left := outputsOf(join.Left)
	join.Left = filter(join.Left, slices.DeleteFunc(expr.Conjuncts(f.Predicate), func(term expr.Expr) bool {
		return !left.covers(term) || fallibleOrVolatile(term) || containsSubquery(term)
	})...)
}
