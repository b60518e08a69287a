package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxGrowth is how many nodes an expression may gain by taking in the definitions of its columns.
// Without a bound, a chain of Maps could double it at each step.
const maxGrowth = 64

// pushDownPredicates is predicate pushdown: it moves each term of each condition as near to the scans as it can go.
func (o *optimizer) pushDownPredicates(root plan.Node) plan.Node { return o.push(root, nil) }

// push returns a plan for the rows of node that pass the terms, which are in the order of their
// evaluation. It may change the list.
func (o *optimizer) push(node plan.Node, terms []expr.Expr) plan.Node {
	o.stopIfCancelled()
	if _, isMap := node.(*plan.Map); !isMap && slices.ContainsFunc(terms, neverTrue) {
		return noRows(node)
	}
	var down []expr.Expr
	switch n := node.(type) {
	case *plan.Filter:
		return o.push(n.Input, append(expr.Conjuncts(n.Predicate), terms...))
	case *plan.Join:
		return o.pushJoin(n, slices.DeleteFunc(terms, isTrue))
	case *plan.Union:
		down, terms = splitPushable(terms, unchanged)
		for i, part := range n.Parts {
			n.Parts[i] = o.push(part, translate(down, n.Out, part))
		}
		return filterBy(n, terms)
	case *plan.With:
		n.Shared, n.Input = o.push(n.Shared, nil), o.push(n.Input, terms)
		return n
	}
	if len(terms) > 0 {
		down, terms = splitPushable(terms, o.pushThrough(node))
	}
	for _, input := range node.Inputs() {
		*input = o.push(*input, down)
	}
	return filterBy(node, terms)
}

func noRows(like plan.Node) plan.Node {
	return &plan.Values{Out: distinctColumns(like)}
}

func filterBy(node plan.Node, terms []expr.Expr) plan.Node {
	return filter(node, withoutRepeats(slices.DeleteFunc(terms, isTrue))...)
}

// splitPushable separates the terms that move beneath a node, in the form that pushThrough gives them, from those for
// which it gives nil. A term that can fail never overtakes one that stays, which may be its guard.
func splitPushable(terms []expr.Expr, pushThrough func(expr.Expr) expr.Expr) (moved, stay []expr.Expr) {
	for _, term := range terms {
		var beyond expr.Expr
		if canOvertake(term, stay) {
			beyond = pushThrough(term)
		}
		if beyond == nil {
			stay = append(stay, term)
		} else {
			moved = append(moved, expr.Conjuncts(beyond)...)
		}
	}
	return moved, stay
}

func canOvertake(term expr.Expr, others []expr.Expr) bool {
	return !fallibleOrVolatile(term) || len(others) == 0 && !expr.Volatile(term)
}

func unchanged(term expr.Expr) expr.Expr { return term }

func only(test func(expr.Expr) bool) func(expr.Expr) expr.Expr {
	return func(term expr.Expr) expr.Expr {
		if test(term) {
			return term
		}
		return nil
	}
}

// pushThrough returns the function that gives a term's form beneath a node, or nil if it cannot go there.
func (o *optimizer) pushThrough(node plan.Node) func(expr.Expr) expr.Expr {
	var visible columnSet
	switch n := node.(type) {
	case *plan.Sort:
		return unchanged
	case *plan.Map:
		return o.pushThroughOutputs(n.Outputs)
	case *plan.GroupBy:
		if len(n.Keys) > 0 {
			return o.pushThroughOutputs(n.Keys)
		}
	case *plan.Window:
		for _, key := range n.Partition {
			if c, ok := key.(*expr.Column); ok {
				visible.add(c)
			}
		}
		return only(visible.covers)
	case *plan.Unnest:
		visible = outputsOf(n.Input)
		return only(func(term expr.Expr) bool { return visible.covers(term) && !fallibleOrVolatile(term) })
	}
	return func(expr.Expr) expr.Expr { return nil }
}

// pushThroughOutputs is pushThrough for a projection or for grouping keys: a term that reads only those outputs moves
// down with their definitions in place of them.
func (o *optimizer) pushThroughOutputs(outputs []plan.Output) func(expr.Expr) expr.Expr {
	var visible columnSet
	for _, output := range outputs {
		if !expr.Volatile(output.Expr) {
			visible.add(output.Column)
		}
	}
	defined := definitions(outputs)
	return func(term expr.Expr) expr.Expr {
		if !visible.covers(term) {
			return nil
		}
		switch unfolded := defined.apply(term); {
		case unfolded == term:
			return term
		case size(unfolded) > size(term)+maxGrowth:
			return nil
		default:
			return o.simplify(unfolded)
		}
	}
}

// translate returns terms over columns as they read over the columns of a part of a union.
func translate(terms []expr.Expr, columns []*expr.Column, part plan.Node) []expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	return expr.Conjuncts(pairing(columns, part.Columns()).apply(expr.And(terms...)))
}

// A joinPush sorts the terms at one join by where they go.
type joinPush struct {
	*optimizer
	rightColumns           columnSet
	above, on, left, right []expr.Expr
}

func (o *optimizer) pushJoin(join *plan.Join, terms []expr.Expr) plan.Node {
	simplifyOuterJoins(join, terms)
	p := joinPush{optimizer: o, rightColumns: outputsOf(join.Right)}
	if join.Mark != nil {
		p.rightColumns.add(join.Mark)
	}
	on := slices.DeleteFunc(expr.Conjuncts(join.On), isTrue)
	if join.Kind == plan.Inner {
		on = append(on, terms...)
	} else {
		p.placeAbove(join.Kind, terms)
	}
	p.placeOn(join.Kind, on)
	if join.Kind != plan.Full {
		p.addImplied(join)
		simplifyOuterJoins(join.Right, p.on)
	}
	if filtersLeft(join.Kind) {
		simplifyOuterJoins(join.Left, p.on)
	}
	join.Left, join.Right = o.push(join.Left, p.left), o.push(join.Right, p.right)
	join.On = expr.And(withoutRepeats(p.on)...)
	return filterBy(join, p.above)
}

// filtersLeft reports whether a join drops the left rows that fail its condition.
func filtersLeft(kind plan.JoinKind) bool { return kind == plan.Inner || kind == plan.Semi }

// placeAbove places the terms that apply to the result of a join that is not an inner one.
func (p *joinPush) placeAbove(kind plan.JoinKind, terms []expr.Expr) {
	dropsRows := kind == plan.Semi || kind == plan.Anti
	p.left, p.above = splitPushable(terms, only(func(term expr.Expr) bool {
		return kind != plan.Full && !p.rightColumns.readBy(term) && (!dropsRows || !fallibleOrVolatile(term))
	}))
}

func (p *joinPush) placeOn(kind plan.JoinKind, terms []expr.Expr) {
	var left []expr.Expr
	for _, term := range terms {
		switch reach := p.rightColumns.reach(term); {
		case kind == plan.Full || !canOvertake(term, p.on):
			p.on = append(p.on, term)
		case reach&inside == 0 && filtersLeft(kind):
			left = append(left, term)
		case reach&outside == 0:
			p.right = append(p.right, term)
		default:
			p.on = append(p.on, term)
		}
	}
	p.left = append(left, p.left...)
}
