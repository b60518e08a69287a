package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// lowerSubqueries joins the subqueries of a node's expressions to its input.
func (o *optimizer) lowerSubqueries(node plan.Node) plan.Node {
	if !anyExpr(node, containsSubquery) {
		return node
	}
	if place := unsupportedPlace(node); place != "" {
		o.fail(sqlstate.FeatureNotSupported.Errorf("a subquery in %s is not supported", place))
		return node
	}
	input := node.Inputs()[0]
	rows := o.newOuterRows(*input)
	if f, ok := node.(*plan.Filter); ok {
		rows.filter(f.Predicate)
		return rows.node
	}
	for _, e := range node.Exprs() {
		*e = rows.withoutSubqueries(*e)
	}
	*input = rows.node
	return node
}

func unsupportedPlace(node plan.Node) string {
	switch n := node.(type) {
	case *plan.Subset:
		return "LIMIT, OFFSET or a sample's size"
	case *plan.Insert:
		if anyExpr(&plan.Insert{OnConflict: n.OnConflict}, containsSubquery) {
			return "ON CONFLICT"
		}
	}
	return ""
}

// lowerJoinSubqueries is lowerSubqueries for the condition of a join.
func (o *optimizer) lowerJoinSubqueries(join *plan.Join) plan.Node {
	condition := join.On
	if join.Kind == plan.Inner || onlyFilters(join) {
		join.On = nil
		return o.lowerSubqueries(filter(o.lowerJoin(join), condition))
	}
	leftColumns, rightColumns := outputsOf(join.Left), outputsOf(join.Right)
	readsBoth := func(e expr.Expr) bool {
		_, is := e.(*plan.Subquery)
		return is && leftColumns.readDeeplyBy(e) && rightColumns.readDeeplyBy(e)
	}
	if join.Kind == plan.Full && expr.Contains(condition, readsBoth) {
		return o.fullJoinByNumber(join)
	}
	left, right := o.newOuterRows(join.Left), o.newOuterRows(join.Right)
	join.On = expr.Rewrite(condition, func(e expr.Expr) expr.Expr {
		s, ok := e.(*plan.Subquery)
		switch {
		case !ok:
			return e
		case !rightColumns.readDeeplyBy(s):
			e = left.value(s)
			leftColumns = outputsOf(left.node)
			return e
		}
		// If it reads the left side too, the join becomes a lateral one. The other terms then go first, so that
		// the subquery is not computed for every pair of rows.
		if leftColumns.readDeeplyBy(s) {
			right.node = filter(right.node, slices.DeleteFunc(expr.Conjuncts(condition), func(term expr.Expr) bool {
				return containsSubquery(term) || fallibleOrVolatile(term)
			})...)
		}
		e = right.value(s)
		rightColumns = outputsOf(right.node)
		return e
	})
	join.Left, join.Right = left.node, right.node
	return o.decorrelate(join, nil)
}

// fullJoinByNumber lowers a full join whose condition would make it lateral, which only a left join can be. That pairs each
// left row with the numbers of its matches, and a full join on the numbers then fetches those and adds the other right rows.
func (o *optimizer) fullJoinByNumber(join *plan.Join) plan.Node {
	left, right := distinctColumns(join.Left), distinctColumns(join.Right)
	numbered, number := o.numberRows(join.Right, nil, nil)
	side := sharedSide{&plan.Label{Name: "right"}, append(slices.Clip(right), number)}
	rightRows := func() plan.Node {
		rows := o.reference(side.label, side.columns)
		rows.Out = slices.Clone(side.columns)
		return rows
	}
	pairs := o.lowerJoinSubqueries(&plan.Join{Kind: plan.Left, Left: join.Left, Right: rightRows(), On: join.On})
	// The copy frees the right side's columns for the second join to define.
	matches := &plan.Map{Input: plan.Clone(project(pairs, append(slices.Clip(left), number)), o.namer)}
	matched := o.namer.NewColumn("match", number.Of)
	for i, c := range append(left, matched) {
		matches.Outputs = append(matches.Outputs, plan.Output{Column: c, Expr: matches.Input.Columns()[i]})
	}
	all := &plan.Join{Kind: plan.Full, Left: matches, Right: rightRows(), On: o.call("=", matched, number)}
	return o.shareSide(side, numbered, project(all, slices.Concat(left, right)))
}

// readDeeplyBy is readBy that looks into the plans of subqueries.
func (s columnSet) readDeeplyBy(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) (found bool) {
		switch e := e.(type) {
		case *expr.Column:
			return s.has(e)
		case *plan.Subquery:
			plan.Walk(e.Plan, func(n plan.Node) { found = found || anyExpr(n, s.readDeeplyBy) })
		}
		return found
	})
}

// outerRows are the rows of an enclosing query, to which its subqueries are joined one by one.
type outerRows struct {
	*optimizer
	node plan.Node
	// sorted rows take only Single and Mark joins, which always stream their left side.
	sorted bool
}

func (o *optimizer) newOuterRows(node plan.Node) *outerRows {
	return &outerRows{optimizer: o, node: node, sorted: plan.Sorted(node)}
}

// filter keeps the rows that pass a condition. Its plain terms go first, so that a subquery is
// computed for as few rows as possible.
func (r *outerRows) filter(condition expr.Expr) {
	if !r.options.Minimal {
		condition = r.simplify(condition)
	}
	var plain, rest []expr.Expr
	for _, term := range expr.Conjuncts(condition) {
		if containsSubquery(term) || len(rest) > 0 && fallibleOrVolatile(term) {
			rest = append(rest, term)
		} else {
			plain = append(plain, term)
		}
	}
	r.node = filter(r.node, plain...)
	for _, term := range rest {
		if !r.filterByJoin(term) {
			term = r.withoutSubqueries(term)
			r.node = filter(r.node, term)
		}
	}
}

// filterByJoin applies [NOT] EXISTS or [NOT] IN as a semi or anti join, and reports whether it could.
func (r *outerRows) filterByJoin(term expr.Expr) bool {
	kind := plan.Semi
	if op, args := operation(term); op == function.OpNot {
		kind, term = plan.Anti, args[0]
	}
	s, ok := term.(*plan.Subquery)
	if !ok || s.Kind == plan.Scalar || r.sorted || r.options.Minimal || s.Test != nil && containsSubquery(s.Test) {
		return false
	}
	join := r.matching(s)
	if kind == plan.Anti && join.Test != nil {
		r.node = filter(r.mark(join), r.call("not", join.Mark))
		return true
	}
	join.Kind, join.On, join.Test = kind, allOf(join.On, join.Test), nil
	r.node = r.decorrelate(join, nil)
	return true
}

func (r *outerRows) withoutSubqueries(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if s, ok := e.(*plan.Subquery); ok {
			return r.value(s)
		}
		return e
	})
}

// value joins a subquery to the rows, and returns what stands for it there.
func (r *outerRows) value(s *plan.Subquery) expr.Expr {
	if s.Kind == plan.Scalar {
		return r.scalar(s.Plan)
	}
	join := r.matching(s)
	r.node = r.mark(join)
	return join.Mark
}

func (r *outerRows) mark(join *plan.Join) plan.Node {
	join.Kind, join.Mark = plan.Mark, r.namer.NewColumn("mark", column.Boolean)
	return r.decorrelate(join, nil)
}

// matching returns a join, of no kind yet, of the rows with those of an EXISTS or ANY subquery.
// It has a Test only if that may be NULL.
func (r *outerRows) matching(s *plan.Subquery) *plan.Join {
	right, test := s.Plan, r.computeVolatileOperands(s.Test, outputsOf(s.Plan))
	if !plan.Volatile(right) { // else it matters whether the parts that would be stripped are correlated
		right, test = stripForExistence(right, test)
	}
	join := &plan.Join{Left: r.node, Right: r.lower(right), Test: test}
	if test == nil && len(correlation(join)) == 0 {
		join.Right = &plan.Subset{Input: join.Right, Count: bigInt(1)}
	}
	if terms := expr.Conjuncts(test); len(terms) > 1 && expr.Fallible(test) && len(correlation(join)) == 0 {
		r.computeKeys(join, terms)
	}
	if test != nil && r.neverNull(join.Test, join.Left, join.Right) {
		join.On, join.Test = join.Test, nil
	}
	return join
}

// computeKeys makes columns of the two sides of each term of a join's test that can fail. Else only the first term
// could be a key.
func (o *optimizer) computeKeys(join *plan.Join, terms []expr.Expr) {
	right := outputsOf(join.Right)
	for i, term := range terms {
		if key, ok := asKey(term, right); ok && expr.Fallible(term) {
			terms[i] = term.WithChildren([]expr.Expr{o.addColumn(&join.Left, key.Left), o.addColumn(&join.Right, key.Right)})
		}
	}
	join.Test = expr.And(terms...)
}

// stripForExistence removes from the top of an EXISTS or ANY subquery what has no bearing on whether some row passes
// the test: sorts, projections, DISTINCT and a positive LIMIT. It returns the test in terms of what is left.
func stripForExistence(node plan.Node, test expr.Expr) (plan.Node, expr.Expr) {
	unfold := func(outputs []plan.Output) bool {
		unfolded := definitions(outputs).apply(test)
		if test != nil && (containsSubquery(unfolded) || size(unfolded) > size(test)+maxGrowth) {
			return false
		}
		test = unfolded
		return true
	}
	for {
		var needless bool
		switch n := node.(type) {
		case *plan.Sort:
			needless = true
		case *plan.Map:
			needless = unfold(n.Outputs)
		case *plan.GroupBy:
			needless = len(n.Keys) > 0 && (test == nil || len(n.Aggregates) == 0) && unfold(n.Keys)
		case *plan.Subset:
			count, ok := n.Count.(*expr.Literal)
			needless = test == nil && n.Kind == plan.Head && n.Offset == nil && ok && count.Value.Int() > 0
		}
		if !needless {
			return node, test
		}
		node = *node.Inputs()[0]
	}
}

// scalar joins a scalar subquery to the rows, and returns its value. In general that takes a single join, which fails
// on a second row. An aggregate without keys has exactly one row, so it takes a cross product or, if correlated, a left
// join; both can be reordered. A subquery without FROM becomes a plain expression.
func (r *outerRows) scalar(right plan.Node) expr.Expr {
	result := right.Columns()[0]
	join := &plan.Join{Kind: plan.Single, Left: r.node, Right: r.lower(right)}
	core, value, ok := onlyRow(join.Right, result)
	if !ok || r.options.Minimal || hasVolatile(join.Right) {
		r.node = r.decorrelate(join, nil)
		return result
	}
	total, ok := core.(*plan.GroupBy)
	if !ok {
		return value
	}
	join.Right = total
	correlated := len(correlation(join)) > 0
	if correlated {
		// Rows for which there is nothing to aggregate will find no group.
		value = emptyResults(total).apply(value)
	}
	switch {
	case r.sorted:
	case correlated:
		join.Kind = plan.Left
	default:
		join.Kind = plan.Inner
	}
	r.node = r.decorrelate(join, total)
	return value
}

// onlyRow finds beneath Maps and Filters a core that has exactly one row: an aggregate without
// keys, or the empty row. It returns the value in terms of that, NULL where a filter fails.
func onlyRow(node plan.Node, value expr.Expr) (core plan.Node, _ expr.Expr, ok bool) {
	for {
		switch n := node.(type) {
		case *plan.Map:
			unfolded := definitions(n.Outputs).apply(value)
			if size(unfolded) > size(value)+maxGrowth {
				return nil, nil, false
			}
			node, value = n.Input, unfolded
		case *plan.Filter:
			node, value = n.Input, &expr.Case{Parts: []expr.Expr{n.Predicate, value, literal(column.NullOf(value.Type()))}}
		case *plan.GroupBy:
			return n, value, len(n.Keys) == 0
		default:
			return n, value, isEmptyRow(n)
		}
	}
}

// emptyResults replaces each aggregate by one that turns the NULL padding of an outer join into
// its result over no rows.
func emptyResults(groupBy *plan.GroupBy) substitution {
	s := substitution{}
	for _, a := range groupBy.Aggregates {
		if !a.Func.Empty.IsNull() {
			s[a.Column.ID] = &expr.Coalesce{Args: []expr.Expr{a.Column, literal(a.Func.Empty)}}
		}
	}
	return s
}
