package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// hashMarkJoin replaces a mark join that would test every pair of rows, as for (a, b) IN (SELECT x, y ...), by hash
// joins.
//
// The mark is true if some right row is equal, which is an ordinary join. Else it is NULL if some right row differs
// only where one of the two has a NULL. For that, each row is paired with every pattern of NULLs that occurs on the
// other side, and blanks the values that the pattern hides. Two rows then match if their patterns and what is left of
// their values are equal. The work is the rows times the patterns, of which few occur.
//
//	left (1, NULL, 3) with the pattern (NULL, _, _)  ->  (NULL, NULL, 3)
//	right (NULL, 7, 3) with the pattern (_, NULL, _) ->  (NULL, NULL, 3)
func (o *optimizer) hashMarkJoin(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok || join.Test == nil || anyExpr(join, expr.Volatile) {
		return node
	}
	left, right := o.newMarkSide(join.Left, "left"), o.newMarkSide(join.Right, "right")
	residual, ok := splitTest(join, left, right)
	if !ok {
		return node
	}
	left.computeOperands()
	if join.On != nil && slices.ContainsFunc(right.operands, fallibleOrVolatile) { // the condition may be their guard
		rows := left.read()
		right.rows = &plan.Join{Kind: plan.Semi, Left: right.rows, Right: rows.node, On: rows.columns.apply(join.On)}
	}
	right.computeOperands()
	equal, possible := o.namer.NewColumn("equal", column.Boolean), o.namer.NewColumn("possible", column.Boolean)
	rows, others := left.read(), right.read()
	conditions := []expr.Expr{rows.columns.apply(others.columns.apply(join.On))}
	for i := range left.operands {
		conditions = append(conditions, o.call("=", rows.operands[i], others.operands[i]))
	}
	conditions = append(conditions, rows.columns.apply(others.columns.apply(residual)))
	marked := &plan.Join{Kind: plan.Mark, Left: rows.node, Right: others.node, On: allOf(conditions...), Mark: equal}

	// Whether a match is possible depends on the operands, and on what else the condition reads.
	partial, identity := o.partialMatches(left, right, join.On, residual), slices.Clone(left.operands)
	expr.EachColumn(allOf(join.On, residual), func(c *expr.Column) {
		if rows.columns[c.ID] != nil {
			identity = append(identity, c)
		}
	})
	conditions = nil
	for _, e := range identity {
		conditions = append(conditions, o.call("is not distinct from", rows.columns.apply(e), partial.columns.apply(e)))
	}
	result := project(&plan.Join{Kind: plan.Mark, Left: marked, Right: partial.node, On: allOf(conditions...), Mark: possible}, left.columns)
	rows.columns.applyTo(result)
	mark := &expr.Case{Parts: []expr.Expr{equal, equal, possible, literal(column.NullOf(column.Boolean)), equal}}
	result.Outputs = append(result.Outputs, plan.Output{Column: join.Mark, Expr: mark})
	return left.share(right.share(result))
}

// A markSide is one side of a mark join, whose rows are read several times.
type markSide struct {
	*optimizer
	sharedSide
	rows plan.Node
	// operands has this side of each of the test's equalities.
	operands []expr.Expr
}

func (o *optimizer) newMarkSide(rows plan.Node, name string) *markSide {
	return &markSide{optimizer: o, sharedSide: sharedSide{&plan.Label{Name: name}, distinctColumns(rows)}, rows: rows}
}

// computeOperands makes columns of the operands that can fail, which could otherwise not be keys.
func (s *markSide) computeOperands() {
	for i, operand := range s.operands {
		if fallibleOrVolatile(operand) {
			c := s.addColumn(&s.rows, operand)
			s.operands[i], s.columns = c, append(s.columns, c)
		}
	}
}

func (s *markSide) share(input plan.Node) plan.Node { return s.shareSide(s.sharedSide, s.rows, input) }

// splitTest gives each side its operands, and reports whether the rule applies. A term that reads one side counts as an
// equality with true. The residual is the terms that cannot be hashed, such as b = k + l.g, where one operand reads
// both sides. It is tested on the pairs that the other terms match.
func splitTest(join *plan.Join, left, right *markSide) (residual expr.Expr, ok bool) {
	rightColumns, keys, always := outputsOf(join.Right), 0, literal(column.NewBool(true))
	terms := expr.Conjuncts(join.Test)
	for _, term := range terms {
		key, isKey := asKey(term, rightColumns)
		switch reach := rightColumns.reach(term); {
		case isKey && !key.NullsEqual:
			keys++
		case reach == bothSides:
			residual = allOf(residual, term)
			continue
		case reach == inside:
			key = plan.JoinKey{Left: always, Right: term}
		default:
			key = plan.JoinKey{Left: term, Right: always}
		}
		left.operands, right.operands = append(left.operands, key.Left), append(right.operands, key.Right)
	}
	// Execution hashes a lone equality itself.
	return residual, keys > 0 && (len(terms) > 1 || join.On != nil)
}

// A markBranch is one reading of a side.
type markBranch struct {
	branch
	operands []expr.Expr
}

func (s *markSide) read() markBranch {
	b := markBranch{branch: s.readSide(s.sharedSide)}
	for _, operand := range s.operands {
		b.operands = append(b.operands, b.columns.apply(operand))
	}
	return b
}

// patterns returns the distinct rows of whether each operand is NULL.
func (s *markSide) patterns() *plan.GroupBy {
	rows := s.read()
	distinct := &plan.GroupBy{Input: rows.node}
	for _, operand := range rows.operands {
		distinct.Keys = append(distinct.Keys, plan.Output{Column: s.namer.NewColumn("null", column.Boolean), Expr: s.call("isnull", operand)})
	}
	return distinct
}

// blanked pairs the rows with the other side's patterns; with onlyNulls, just where either has a NULL. For each operand
// it adds three columns: whether it is NULL, whether the pattern hides it, and what is left of it.
func (s *markSide) blanked(other *markSide, onlyNulls bool) (_ branch, added [][3]*expr.Column) {
	rows, patterns := s.read(), other.patterns()
	m := project(nil, rows.node.Columns())
	var nulls []expr.Expr
	for i, operand := range rows.operands {
		own, hidden := s.call("isnull", operand), patterns.Keys[i].Column
		rest := &expr.Case{Parts: []expr.Expr{hidden, literal(column.NullOf(operand.Type())), operand}}
		var columns [3]*expr.Column
		for k, e := range [...]expr.Expr{own, hidden, rest} {
			columns[k] = s.namer.NewColumn([...]string{"null", "hidden", "rest"}[k], e.Type())
			m.Outputs = append(m.Outputs, plan.Output{Column: columns[k], Expr: e})
		}
		nulls, added = append(nulls, own, hidden), append(added, columns)
	}
	pairs := &plan.Join{Left: rows.node, Right: patterns}
	if onlyNulls {
		pairs.On = anyOf(nulls)
	}
	m.Input = pairs
	return branch{m, rows.columns}, added
}

// partialMatches returns the left rows for which, on account of a NULL, a right row may be equal.
func (o *optimizer) partialMatches(left, right *markSide, on, residual expr.Expr) branch {
	if residual != nil {
		on = allOf(on, o.call("is distinct from", residual, literal(column.NewBool(false))))
	}
	// A residual can be NULL where no operand is, so with one the rows without NULLs count too.
	rows, ours := left.blanked(right, residual == nil)
	others, theirs := right.blanked(left, residual == nil)
	var conditions []expr.Expr
	for i, our := range ours {
		conditions = append(conditions, o.sameValues(our[:], []*expr.Column{theirs[i][1], theirs[i][0], theirs[i][2]})...)
	}
	conditions = append(conditions, rows.columns.apply(others.columns.apply(on)))
	return branch{&plan.Join{Kind: plan.Semi, Left: rows.node, Right: others.node, On: allOf(conditions...)}, rows.columns}
}
