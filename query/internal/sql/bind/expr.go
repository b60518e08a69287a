package bind

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func (b *binder) expr(e ast.Expr, en *env) expr.Expr {
	if e == nil {
		panic(ast.Errorf(0, "an expression is missing"))
	}
	b.enter(e)
	bound := b.operand(e, en)
	b.leave()
	return en.tagIfKey(e, bound)
}

func (b *binder) exprs(list []ast.Expr, en *env) []expr.Expr {
	return mapped(list, func(e ast.Expr) expr.Expr { return b.expr(e, en) })
}

func (b *binder) condition(e ast.Expr, en *env) expr.Expr {
	return cast(e, b.expr(e, en), column.Boolean)
}

// operand binds one expression by its kind, and leaves operators to operator. Callers use expr, which also bounds the
// depth.
func (b *binder) operand(e ast.Expr, en *env) expr.Expr {
	switch e := e.(type) {
	case *ast.ColumnRef:
		return b.columnRef(e, en)
	case *ast.Literal:
		literal := adaptable(literalValue(e))
		literal.Postgres = e.Postgres
		return literal
	case *ast.Constant:
		return given(e.Value)
	case *ast.Param:
		return b.param(e)
	case *ast.Call:
		return b.functionCall(e, en)
	case *ast.Cast:
		return b.explicitCast(e, en)
	case *ast.Case:
		return b.caseExpr(e, en)
	case *ast.Interval:
		return b.interval(e, en)
	case *ast.Subquery:
		return b.scalarSubquery(e, en)
	case *ast.Exists:
		return &plan.Subquery{Kind: plan.Exists, Plan: b.subquery(e, e.Query, en).node}
	case *ast.Repeated:
		return b.repeated(e, en)
	case *ast.Columns:
		if b.currentColumn == nil {
			fail(e, "COLUMNS can only be used in a select list, WHERE, ORDER BY or UNPIVOT")
		}
		return b.expr(b.currentColumn, en)
	case *ast.Argument:
		return b.argument(e, en)
	case *ast.Positional:
		return b.positional(e, en)
	case *ast.Unpacked:
		fail(e, "*COLUMNS can only be an argument of a function, or an item of IN")
	case *ast.Lambda:
		fail(e, "a lambda can only be the second argument of list_transform, list_filter or list_reduce")
	case *ast.Star:
		fail(e, "* can only stand alone in a select list")
	case *ast.Default:
		fail(e, "DEFAULT can only stand for a whole value in INSERT or UPDATE")
	}
	return b.operator(e, en)
}

// again binds an operand for one more use. first is what it gave the first time.
func (b *binder) again(e ast.Expr, first expr.Expr, en *env) (bound expr.Expr) {
	if !isSubquery(first) && len(first.Children()) == 0 && !expr.Volatile(first) {
		return first
	}
	if plan.VolatileExpr(first) {
		fail(e, "this value changes each time it is computed, and is needed here more than once; compute it in a subquery")
	}
	b.rebind(func() { bound = b.expr(e, en) })
	return bound
}

// uses returns a function that binds an operand for each of its uses.
func (b *binder) uses(e ast.Expr, en *env) func() expr.Expr {
	var first expr.Expr
	return func() expr.Expr {
		if first != nil {
			return b.again(e, first, en)
		}
		first = b.expr(e, en)
		return first
	}
}

func (b *binder) call(at ast.Node, name string, args ...expr.Expr) expr.Expr {
	args = b.collatedArguments(at, name, placed(at, args, useIn(name), b.Settings.Zone))
	e, err := expr.NewCall(name, b.Settings, args...)
	if err != nil {
		if evaluated := b.evaluateConstants(args); evaluated != nil {
			e, err = expr.NewCall(name, b.Settings, evaluated...)
		}
	}
	check(at, err)
	b.noteCall(e)
	if call, ok := e.(*expr.Call); ok {
		b.castTextLiterals(at, args, call.Args)
	}
	return e
}

// castTextLiterals reads the string literals among operands as the types that they were cast to, so that a malformed one is
// reported at its place and not when the query runs.
func (b *binder) castTextLiterals(at ast.Node, operands, cast []expr.Expr) {
	for i, operand := range operands {
		if literal, ok := operand.(*expr.Literal); ok && literal.Untyped && literal.Type().Kind == column.KindVarchar {
			var err error
			cast[i], err = b.castLiteral(literal, cast[i])
			check(at, err)
		}
	}
}

// castLiteral computes a literal's cast that constant folding left alone, because it fails or depends on the time zone.
func (b *binder) castLiteral(literal *expr.Literal, cast expr.Expr) (expr.Expr, error) {
	if _, done := cast.(*expr.Literal); done || b.trying {
		return cast, nil
	}
	if call, ok := cast.(*expr.Call); ok && literal.Postgres {
		literal, _ = call.Args[0].(*expr.Literal) // in Cairn's spelling
	}
	v, err := function.CastValue(literal.Value, cast.Type(), &function.Env{Settings: b.Settings})
	return &expr.Literal{Value: v}, err
}

// evaluateConstants replaces the arguments that read no column, such as parameters, by their values. It is the second
// try for a function that needs a constant argument. It returns nil if that changes nothing.
func (b *binder) evaluateConstants(args []expr.Expr) (evaluated []expr.Expr) {
	for i, arg := range args {
		if _, done := arg.(*expr.Literal); done || !isConstant(arg) || expr.Volatile(arg) {
			continue
		}
		v, err := b.evaluate(arg)
		if err != nil {
			continue
		}
		if evaluated == nil {
			evaluated = slices.Clone(args)
		}
		_, isParam := arg.(*expr.Param)
		evaluated[i] = &expr.Literal{Value: v, Untyped: isParam && adaptable(v).Untyped}
	}
	return evaluated
}

func isConstant(e expr.Expr) bool {
	return !expr.Contains(e, func(e expr.Expr) bool {
		switch e.(type) {
		case *expr.Column, *plan.Subquery:
			return true
		}
		return false
	})
}

// evaluate computes an expression that isConstant.
func (b *binder) evaluate(e expr.Expr) (column.Value, error) {
	b.noteFolded(e)
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, nil
	}
	missing := false
	expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		switch e := e.(type) {
		case *expr.Param:
			b.SingleUse, missing = true, missing || e.Index >= len(b.Values)
		case *expr.Call:
			b.SingleUse = b.SingleUse || e.Func.ReadsEnv || e.Func.Volatile
		}
		return e
	})
	if missing {
		return column.Value{}, errNoValue
	}
	now := b.Now
	if now.IsZero() {
		now = time.Now()
	}
	return expr.Constant(e, &expr.Env{Env: function.Env{Settings: b.Settings, Now: now, Results: b.Results, Context: b.ctx, Sequences: b.Catalog}, Params: b.Values})
}

var errNoValue = errors.New("the value of this parameter is needed to plan the statement")

// standalone binds an expression that may read no column.
func (b *binder) standalone(e ast.Expr, place string) expr.Expr {
	return b.expr(e, &env{clause: clause{name: place, noSubqueries: true}})
}

// constant binds and computes an expression that may read no column.
func (b *binder) constant(e ast.Expr, place string) column.Value {
	v, err := b.evaluate(b.standalone(e, place))
	check(e, err)
	return v
}

// valueAs computes an expression that isConstant, in some type.
func (b *binder) valueAs(at ast.Node, e expr.Expr, t column.Type) column.Value {
	v, err := b.evaluate(cast(at, e, t))
	check(at, err)
	return v
}

func cast(at ast.Node, e expr.Expr, to column.Type) expr.Expr {
	e, err := expr.NewCast(e, to, false)
	check(at, err)
	return e
}

func unify(at ast.Node, exprs ...expr.Expr) []expr.Expr {
	unified, err := expr.Unify(placed(at, exprs, convert.Alternative, nil))
	check(at, err)
	return unified
}

func (b *binder) explicitCast(e *ast.Cast, en *env) expr.Expr {
	to := e.To
	if e.Type != nil {
		if bound := b.postgresCast(e, en); bound != nil {
			return bound
		}
		to = b.typeOf(e.Type)
	}
	x := b.placedInCast(e, b.expr(castOperand(e.X), en), to)
	bound, err := expr.NewCast(x, to, e.Try)
	// A literal date or time is checked here. Other casts may stand where no row reaches them.
	if literal, ok := x.(*expr.Literal); ok && err == nil && !e.Try && to.IsTemporal() {
		bound, err = b.castLiteral(literal, bound)
	}
	check(e, err)
	// A constant that had the type already must stop adapting too.
	switch bound := bound.(type) {
	case *expr.Literal:
		return &expr.Literal{Value: bound.Value}
	case *expr.Param:
		return &expr.Param{Index: bound.Index, Of: bound.Of, Place: bound.Place}
	}
	return bound
}

func (b *binder) caseExpr(e *ast.Case, en *env) expr.Expr {
	if len(e.Whens) == 0 {
		fail(e, "CASE needs a WHEN")
	}
	operand := b.uses(e.Operand, en)
	var conditions, results []expr.Expr
	for _, w := range e.Whens {
		if e.Operand == nil {
			conditions = append(conditions, b.condition(w.If, en))
		} else {
			test := b.call(w.If, "=", operand(), b.expr(w.If, en))
			conditions = append(conditions, en.tagIfKey(&ast.Binary{Op: ast.Eq, Left: e.Operand, Right: w.If}, test))
		}
		results = append(results, b.expr(w.Then, en))
	}
	if e.Else != nil {
		return choose(e, conditions, append(results, b.expr(e.Else, en)))
	}
	return choose(e, conditions, append(results, adaptable(column.Value{})))
}

// choose builds a CASE. The last of the results is for ELSE.
func choose(at ast.Node, conditions, results []expr.Expr) expr.Expr {
	results = unify(at, results...)
	parts := make([]expr.Expr, 0, len(conditions)+len(results))
	for i, condition := range conditions {
		parts = append(parts, condition, results[i])
	}
	return &expr.Case{Parts: append(parts, results[len(conditions)])}
}

func (b *binder) interval(e *ast.Interval, en *env) expr.Expr {
	count := b.expr(e.Count, en)
	if literal, ok := e.Count.(*ast.Literal); ok {
		if n, err := strconv.ParseInt(literal.Text, 10, 64); err == nil {
			count = bigint(n)
		}
	}
	to := column.Integer
	switch e.Unit {
	case "seconds", "milliseconds":
		to = column.Double
	case "hours", "minutes", "microseconds":
		to = column.BigInt
	}
	if to.IsInteger() && !count.Type().IsInteger() {
		count = b.call(e, "trunc", cast(e, count, column.Double))
	}
	return b.call(e, "to_"+e.Unit, cast(e, count, to))
}

func (b *binder) field(at ast.Node, x expr.Expr, name string) expr.Expr {
	switch t := x.Type(); t.Kind {
	case column.KindJSON:
		return b.call(at, "->", x, adaptable(text(name)))
	case column.KindMap:
		return b.call(at, "map_extract_value", x, adaptable(text(name)))
	case column.KindStruct:
		if t.Children().Index(name) < 0 {
			failAs(sqlstate.UndefinedColumn, at, "this STRUCT has no field %q%s", name, suggest(name, namesOf(t.Children())))
		}
		if packed, ok := x.(*expr.Call); ok && packed.Func.Name == "struct_pack" {
			if value := packed.Args[2*t.Children().Index(name)+1]; !expr.ArgOf(value).Untyped {
				return value
			}
		}
	default:
		failAs(sqlstate.DatatypeMismatch, at, "a value of type %s has no field %q", t, name)
	}
	return b.call(at, "struct_extract", x, adaptable(text(name)))
}

func (b *binder) subscript(e *ast.Subscript, en *env) expr.Expr {
	x, index := b.expr(e.X, en), b.expr(e.Index, en)
	switch x.Type().Kind {
	case column.KindJSON:
		return b.call(e, "->", x, index)
	case column.KindMap:
		return b.call(e, "map_extract_value", x, index)
	case column.KindStruct:
		return b.call(e, "struct_extract", x, index)
	default:
		return b.call(e, "list_extract", x, index)
	}
}

func (b *binder) slice(e *ast.Slice, en *env) expr.Expr {
	args := []expr.Expr{b.expr(e.X, en), bigint(1), bigint(-1)}
	if e.Step != nil {
		// Going backwards, the bounds that are left out change places.
		step := b.uses(e.Step, en)
		for i, end := range []int64{-1, 1} {
			if []ast.Expr{e.From, e.To}[i] == nil {
				args[i+1] = expr.Fold(choose(e, []expr.Expr{b.call(e, "<", step(), bigint(0))}, []expr.Expr{bigint(end), bigint(-end)}))
			}
		}
		args = append(args, step())
	}
	for i, bound := range []ast.Expr{e.From, e.To} {
		if bound != nil {
			args[i+1] = b.expr(bound, en)
		}
	}
	return b.call(e, "list_slice", args...)
}
