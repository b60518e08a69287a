package bind

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// operator binds an operator, mostly as a call of the function that has its symbol. Two rows, as in (a, b) = (c, d), go
// to compareRows. NOT IN and NOT BETWEEN become NOT over the plain form.
func (b *binder) operator(e ast.Expr, en *env) expr.Expr {
	switch e := e.(type) {
	case *ast.Unary:
		return b.unary(e, en)
	case *ast.Binary:
		if left, right := rowOf(e.Left), rowOf(e.Right); left != nil && right != nil {
			return b.compareRows(e, e.Op, b.exprs(left, en), b.exprs(right, en))
		}
		if e.Op == ast.Within {
			left := b.expr(e.Left, en)
			return b.call(e, "@>", b.expr(e.Right, en), left)
		}
		return b.call(e, functionOf(e.Op), b.expr(e.Left, en), b.expr(e.Right, en))
	case *ast.Logic:
		return connect(e.Op == ast.Or, mapped(e.Args, func(arg ast.Expr) expr.Expr { return b.condition(arg, en) }))
	case *ast.Between:
		plain := *e
		plain.Not = false
		return b.negatable(&plain, e.Not, b.between(e, en), en)
	case *ast.In:
		plain := *e
		plain.Not = false
		return b.negatable(&plain, e.Not, b.in(e, en), en)
	case *ast.InList:
		return b.notIf(e, e.Not, b.inList(e, b.expr(e.X, en), b.expr(e.List, en), e.Any, en))
	case *ast.Like:
		return b.notIf(e, e.Not, b.like(e, en))
	case *ast.Quantified:
		return b.quantified(e, en)
	case *ast.Subscript:
		return b.subscript(e, en)
	case *ast.Slice:
		return b.slice(e, en)
	case *ast.Field:
		return b.field(e, b.expr(e.X, en), e.Name)
	}
	panic(ast.Errorf(e.Position(), "an expression of type %T is not supported", e))
}

func (b *binder) between(e *ast.Between, en *env) expr.Expr {
	x, low, high := b.expr(e.X, en), b.expr(e.Low, en), b.expr(e.High, en)
	if plan.VolatileExpr(x) || b.isCollated(low) || b.isCollated(high) { // one collation holds for all three
		return b.call(e, "between", x, low, high)
	}
	return expr.And(b.call(e, ">=", x, low), b.call(e, "<=", b.again(e.X, x, en), high))
}

// functionOf returns an operator's name in the registry.
func functionOf(op ast.BinaryOp) string {
	switch op {
	case ast.Ne:
		return "<>"
	case ast.Power:
		return string(ast.PowerStars)
	case ast.StartsWith:
		return "starts_with"
	case ast.Distinct:
		return "is distinct from"
	case ast.NotDistinct:
		return "is not distinct from"
	default:
		return string(op)
	}
}

func connect(or bool, terms []expr.Expr) expr.Expr {
	switch len(terms) {
	case 0:
		return boolean(!or)
	case 1:
		return terms[0]
	}
	return &expr.Logic{Or: or, Terms: terms}
}

func (b *binder) notIf(at ast.Node, not bool, e expr.Expr) expr.Expr {
	if not {
		return b.call(at, "not", e)
	}
	return e
}

// negatable is notIf for a test whose plain form may be a grouping key.
func (b *binder) negatable(plain ast.Expr, not bool, e expr.Expr, en *env) expr.Expr {
	if not {
		return b.call(plain, "not", en.tagIfKey(plain, e))
	}
	return e
}

var unaryFunctions = [...]string{
	ast.Negate: "-", ast.Plus: "+", ast.BitNot: "~", ast.IsNull: "isnull", ast.IsNotNull: "isnotnull",
}

func (b *binder) unary(e *ast.Unary, en *env) expr.Expr {
	switch e.Op {
	case ast.Not:
		return b.call(e, "not", b.condition(e.X, en))
	case ast.IsTrue, ast.IsFalse:
		return b.call(e, functionOf(ast.NotDistinct), b.condition(e.X, en), boolean(e.Op == ast.IsTrue))
	case ast.IsNotTrue, ast.IsNotFalse:
		return b.call(e, functionOf(ast.Distinct), b.condition(e.X, en), boolean(e.Op == ast.IsNotTrue))
	default:
		x := b.expr(e.X, en)
		if _, literal := x.(*expr.Literal); e.Op == ast.Plus && x.Type().IsNumeric() && !literal {
			return x
		}
		return b.call(e, unaryFunctions[e.Op], x)
	}
}

func (b *binder) like(e *ast.Like, en *env) expr.Expr {
	args := []expr.Expr{b.expr(e.X, en), b.expr(e.Pattern, en)}
	if e.Escape != nil {
		args = append(args, b.expr(e.Escape, en))
	}
	if e.IgnoreCase {
		return b.call(e, "~~*", args...)
	}
	return b.call(e, "~~", args...)
}

// rowOf returns the members of (a, b, ...), or nil for any other expression.
func rowOf(e ast.Expr) []ast.Expr {
	if call, ok := e.(*ast.Call); ok && sameName(call.Name, "row") && call.Named == nil {
		return append([]ast.Expr{}, call.Args...)
	}
	return nil
}

// compareRows compares as STRUCTs do, in which NULLs are equal. Equality is spelled out, so that it can prune and join.
func (b *binder) compareRows(at ast.Node, op ast.BinaryOp, left, right []expr.Expr) expr.Expr {
	if len(left) != len(right) {
		failAs(sqlstate.SyntaxError, at, "a row of %d values cannot be compared with one of %d", len(left), len(right))
	}
	if op == ast.Eq || op == ast.Ne {
		return b.notIf(at, op == ast.Ne, b.pairwise(at, functionOf(ast.NotDistinct), left, right))
	}
	for i := range left {
		pair := unify(at, left[i], right[i])
		left[i], right[i] = pair[0], pair[1]
	}
	return b.call(at, functionOf(op), b.row(at, left), b.row(at, right))
}

func (b *binder) pairwise(at ast.Node, comparison string, left, right []expr.Expr) expr.Expr {
	terms := make([]expr.Expr, len(left))
	for i := range terms {
		terms[i] = b.call(at, comparison, left[i], right[i])
	}
	return connect(false, terms)
}

// row makes a STRUCT whose fields go by position.
func (b *binder) row(at ast.Node, values []expr.Expr) expr.Expr {
	if len(values) == 0 {
		unsupported(at, "a row of no values")
	}
	t := column.Row(mapped(values, expr.Expr.Type)...)
	f, err := function.PackRow(t)
	check(at, err)
	call := &expr.Call{Func: f}
	for i, field := range t.Children() {
		call.Args = append(call.Args, adaptable(text(field.Name)), values[i])
	}
	if isConstant(call) {
		return expr.Fold(call)
	}
	return call
}

func (b *binder) in(e *ast.In, en *env) expr.Expr {
	if len(e.List) == 0 {
		return boolean(false)
	}
	if row := rowOf(e.X); row != nil && !slices.ContainsFunc(e.List, func(item ast.Expr) bool { return rowOf(item) == nil }) {
		if set := b.amongRows(e, en); set != nil {
			return set
		}
		members := mapped(row, func(member ast.Expr) func() expr.Expr { return b.uses(member, en) })
		return connect(true, mapped(e.List, func(item ast.Expr) expr.Expr {
			left := mapped(members, func(use func() expr.Expr) expr.Expr { return use() })
			return b.compareRows(item, ast.Eq, left, b.exprs(rowOf(item), en))
		}))
	}
	x, list := b.expr(e.X, en), b.exprs(b.unpack(e.List, en), en)
	if len(list) == 1 && list[0].Type().Kind == column.KindList && x.Type().Kind != column.KindList {
		return b.inList(e, x, list[0], true, en)
	}
	return b.among(e, x, list)
}

// maxSpelledRows is the longest list of rows that IN spells out as comparisons, which scans can use. At about this
// length they cost as much as a search for the whole row.
const maxSpelledRows = 512

// amongRows searches a long list of rows. It returns nil for a short one, or if some column has no common type.
func (b *binder) amongRows(e *ast.In, en *env) expr.Expr {
	width := len(rowOf(e.X))
	if len(e.List) <= maxSpelledRows || slices.ContainsFunc(e.List, func(item ast.Expr) bool { return len(rowOf(item)) != width }) {
		return nil
	}
	rows := mapped(append([]ast.Expr{e.X}, e.List...), func(row ast.Expr) []expr.Expr { return b.exprs(rowOf(row), en) })
	for c := range width {
		cells, err := expr.Unify(mapped(rows, func(row []expr.Expr) expr.Expr { return row[c] }))
		if err != nil {
			return nil
		}
		for r, cell := range cells {
			rows[r][c] = cell
		}
	}
	return &expr.In{Args: mapped(rows, func(row []expr.Expr) expr.Expr { return b.row(e, row) })}
}

func (b *binder) among(at ast.Node, x expr.Expr, list []expr.Expr) expr.Expr {
	if len(list) == 1 {
		return b.call(at, "=", x, list[0])
	}
	operands := placed(at, append([]expr.Expr{x}, list...), convert.Comparand, b.Settings.Zone)
	args, err := expr.Unify(operands)
	if err != nil && x.Type().Kind == column.KindVarchar {
		// As with =, text is read as the type of what it is compared with.
		list = unify(at, list...)
		args, err = append([]expr.Expr{cast(at, x, list[0].Type())}, list...), nil
	}
	check(at, err)
	b.castTextLiterals(at, operands, args)
	if slices.ContainsFunc(args, b.isCollated) {
		args = b.collationKeys(at, args, false)
	}
	return &expr.In{Args: args}
}

// inList tests x against the elements of a list. With threeValued, a NULL element makes a miss NULL.
func (b *binder) inList(at ast.Node, x, list expr.Expr, threeValued bool, en *env) expr.Expr {
	if list.Type().Kind == column.KindNull && threeValued {
		b.noteFolded(cast(at, list, column.List(x.Type())))
		return boolean(false) // as for a NULL of a list type, which has no elements
	}
	if literal, ok := list.(*expr.Literal); threeValued && list.Type().Kind == column.KindVarchar && (ok && literal.Postgres || b.Settings.Postgres) {
		list = cast(at, list, column.List(x.Type())) // an array in text
	}
	if list.Type().Kind != column.KindList {
		return b.call(at, "contains", list, x)
	}
	// A list that is known becomes literals, which scans can use.
	if isConstant(list) && !expr.Volatile(list) {
		v, err := b.evaluate(list)
		switch items := v.Items(); {
		case err != nil:
		case len(items) == 0 && threeValued:
			return boolean(false)
		case len(items) > 0 && (threeValued || !slices.ContainsFunc(items, column.Value.IsNull)):
			constant := adaptable
			if isGiven(list) {
				constant = given
			}
			return b.among(at, x, mapped(items, func(v column.Value) expr.Expr { return constant(v) }))
		}
	}
	if !threeValued {
		return b.call(at, "list_contains", list, x)
	}
	allowSubquery(at, en)
	if isConstant(list) && expr.Volatile(list) {
		unsupported(at, "ANY over a list that reads no column but changes each time it is computed")
	}
	element := plan.Output{Column: b.namer.NewColumn("element", list.Type().Element()), Expr: list}
	elements := &plan.Unnest{Input: oneRow(), Lists: []plan.Output{element}}
	return &plan.Subquery{Kind: plan.Any, Plan: elements, Test: b.call(at, "=", x, element.Column)}
}

func allowSubquery(at ast.Node, en *env) {
	if en.clause.noSubqueries {
		unsupported(at, "a subquery in "+en.clause.name)
	}
}

func (b *binder) subquery(at ast.Node, q *ast.Query, en *env) relation {
	allowSubquery(at, en)
	return b.query(q, en)
}

func (b *binder) scalarSubquery(e *ast.Subquery, en *env) expr.Expr {
	if en.clause.eager {
		return b.eagerSubquery(e, en)
	}
	r := b.subquery(e, e.Query, en)
	wantOneColumn(e, r)
	if b.Settings.FirstOfSubquery {
		r.node = &plan.Subset{Input: r.node, Count: bigint(1)}
	}
	return &plan.Subquery{Kind: plan.Scalar, Plan: r.node}
}

func wantOneColumn(at ast.Node, r relation) {
	if len(r.columns) != 1 {
		failAs(sqlstate.SyntaxError, at, "this subquery gives %d columns where one value is wanted", len(r.columns))
	}
}

var opposites = map[ast.BinaryOp]ast.BinaryOp{
	ast.Eq: ast.Ne, ast.Ne: ast.Eq, ast.Lt: ast.Ge, ast.Ge: ast.Lt, ast.Gt: ast.Le, ast.Le: ast.Gt,
}

// lexicographic compares a row with some columns as the standard does: the first pair that differs decides, and one with a
// NULL before that makes the result NULL.
func (b *binder) lexicographic(at ast.Node, op ast.BinaryOp, row []ast.Expr, columns []*expr.Column, en *env) expr.Expr {
	first := b.uses(row[0], en)
	if len(row) == 1 {
		return b.call(at, functionOf(op), first(), columns[0])
	}
	rest := b.lexicographic(at, op, row[1:], columns[1:], en)
	if op != ast.Ne {
		rest = expr.And(b.call(at, "=", first(), columns[0]), rest)
	}
	strict := strings.TrimSuffix(functionOf(op), "=")
	return connect(true, []expr.Expr{b.call(at, strict, first(), columns[0]), rest})
}

func (b *binder) quantified(e *ast.Quantified, en *env) expr.Expr {
	r := b.subquery(e, e.Query, en)
	members := rowOf(e.X)
	if members == nil || len(r.columns) == 1 && (len(members) != 1 || r.columns[0].Of.Kind == column.KindStruct) {
		members = []ast.Expr{e.X}
	}
	if len(members) != len(r.columns) {
		failAs(sqlstate.SyntaxError, e, "this subquery gives %s to compare with %d", counted(len(r.columns), "column"), len(members))
	}
	op := e.Op
	if e.All {
		op = opposites[op]
	}
	var test expr.Expr
	if op == ast.Eq {
		test = b.pairwise(e, functionOf(op), b.exprs(members, en), expr.Columns(r.columns))
	} else {
		test = b.lexicographic(e, op, members, r.columns, en)
	}
	return b.notIf(e, e.All, &plan.Subquery{Kind: plan.Any, Plan: r.node, Test: test})
}
