package optimize

import (
	"slices"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// lower reduces the algebra to what the other rules know. After it there is no subquery, lateral
// reference or SetOp; a join is never of a Right kind and has its whole condition in On; and
// wherever the position of a column matters, a Map holds it in place.
func (o *optimizer) lower(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		for _, input := range positionalInputs(node) {
			*input = pin(*input)
		}
		if f, ok := node.(*plan.Filter); ok && !o.options.Minimal {
			filterBeforeLateral(f)
		}
	})
	return o.bottomUp(root, (*optimizer).lowerNode)
}

func (o *optimizer) lowerNode(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.SetOp:
		return o.lowerSetOp(n)
	case *plan.Join:
		return o.lowerJoin(n)
	case *plan.Values:
		return o.lowerValues(n)
	}
	return o.lowerSubqueries(node)
}

// positionalInputs returns the inputs whose columns a node takes by position.
func positionalInputs(node plan.Node) []*plan.Node {
	switch n := node.(type) {
	case *plan.Union, *plan.Recursive, *plan.SetOp:
		return n.Inputs()
	case *plan.With:
		return []*plan.Node{&n.Shared}
	}
	return nil
}

// pin puts a Map above a node, unless it is one, so that the order of its columns survives rules that reorder joins.
func pin(node plan.Node) plan.Node {
	if _, ok := node.(*plan.Map); ok {
		return node
	}
	return project(node, node.Columns())
}

func pinResult(root plan.Node) plan.Node {
	if plan.Writes(root) {
		return root
	}
	return pin(root)
}

// mirrored has the kind of each join with its sides exchanged, if there is one.
var mirrored = map[plan.JoinKind]plan.JoinKind{
	plan.Inner: plan.Inner, plan.Full: plan.Full,
	plan.Left: plan.Right, plan.Semi: plan.RightSemi, plan.Anti: plan.RightAnti,
	plan.Right: plan.Left, plan.RightSemi: plan.Semi, plan.RightAnti: plan.Anti,
}

// mirror exchanges the sides of a join that has no Keys.
func mirror(join *plan.Join) {
	join.Kind, join.Left, join.Right = mirrored[join.Kind], join.Right, join.Left
}

// lowerJoin brings a join into the form that the other rules expect: its keys go back into On, where predicate pushdown
// and join ordering see them; a right join becomes a left one; and subqueries and lateral references are decorrelated.
func (o *optimizer) lowerJoin(join *plan.Join) plan.Node {
	var conditions []expr.Expr
	for _, key := range join.Keys {
		if key.NullsEqual {
			conditions = append(conditions, o.call("is not distinct from", key.Left, key.Right))
		} else {
			conditions = append(conditions, o.call("=", key.Left, key.Right))
		}
	}
	join.Keys, join.On = nil, allOf(append(conditions, join.On)...)

	rightKind := join.Kind == plan.Right || join.Kind == plan.RightSemi || join.Kind == plan.RightAnti
	if (rightKind || join.Kind == plan.Full) && len(correlation(join)) > 0 {
		o.fail(sqlstate.InvalidColumnReference.Errorf("the right side of a %s join cannot read the columns of its left", join.Kind))
		return join
	}
	if rightKind {
		mirror(join)
	}
	if join.On != nil && containsSubquery(join.On) {
		return o.lowerJoinSubqueries(join)
	}
	if onlyFilters(join) {
		return filter(join.Left, expr.Conjuncts(join.On)...)
	}
	return o.decorrelate(join, nil)
}

// onlyFilters reports whether a join is a semi join with one row that it does not look at.
func onlyFilters(join *plan.Join) bool {
	right := join.Right
	for m, ok := right.(*plan.Map); ok; m, ok = right.(*plan.Map) {
		right = m.Input
	}
	return join.Kind == plan.Semi && isEmptyRow(right) && !outputsOf(join.Right).readBy(join.On)
}

// lowerValues turns each row that reads a column or has a subquery into a Map of its own.
func (o *optimizer) lowerValues(values *plan.Values) plan.Node {
	return o.computeRows(values, func(e expr.Expr) bool {
		_, isLiteral := e.(*expr.Literal)
		return !isLiteral && (expr.Contains(e, isColumn) || containsSubquery(e))
	})
}

// computeRows gives a Map to each row that has a dependent value.
func (o *optimizer) computeRows(values *plan.Values, dependent func(expr.Expr) bool) plan.Node {
	if !anyExpr(values, dependent) {
		return values
	}
	union := &plan.Union{Out: values.Out}
	var run *plan.Values
	for _, row := range values.Rows {
		if slices.ContainsFunc(row, dependent) {
			part := project(emptyRow(), o.newColumns(values.Out))
			for i, e := range row {
				part.Outputs[i].Expr = e
			}
			union.Parts, run = append(union.Parts, o.lowerSubqueries(part)), nil
			continue
		}
		if run == nil {
			run = &plan.Values{Out: o.newColumns(values.Out)}
			union.Parts = append(union.Parts, pin(run))
		}
		run.Rows = append(run.Rows, row)
	}
	return union
}
