package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A parameter is a name that a lambda gives, and the clause in which it holds.
type parameter struct {
	*expr.Column
	clause string
}

// parameter returns what a name means as the parameter of a lambda at some level, or nil. en is where it is used.
func (b *binder) parameter(ref *ast.ColumnRef, level, en *env) expr.Expr {
	if len(level.parameters) == 0 {
		return nil
	}
	path := append(slices.Clip(ref.Qualifier), ref.Name)
	for _, p := range slices.Backward(level.parameters) {
		if !sameName(p.Name, path[0]) || len(path) > 1 && !hasFields(p.Of) {
			continue
		}
		if level != en || en.clause.name != p.clause {
			fail(ref, "the parameter %q of a lambda cannot be used in an aggregate, a window function or a subquery", p.Name)
		}
		var e expr.Expr = p.Column
		for _, name := range path[1:] {
			e = b.field(ref, e, name)
		}
		return e
	}
	return nil
}

// lambdaBody binds a lambda whose parameters have some types, and then comes the position, which it need not name.
func (b *binder) lambdaBody(l *ast.Lambda, en *env, types ...column.Type) (params []*expr.Column, body expr.Expr) {
	if n := len(l.Params); n != len(types) && n != len(types)+1 {
		fail(l, "this lambda has %s, but needs %d or %d", counted(n, "parameter"), len(types), len(types)+1)
	}
	outer, inside := en.parameters, en.clause
	for i, t := range append(types, column.BigInt) {
		params = append(params, b.namer.NewColumn("", t))
		if i < len(l.Params) {
			params[i].Name = l.Params[i]
			en.parameters = append(slices.Clip(en.parameters), parameter{params[i], inside.name})
		}
	}
	inside.unnest = false
	en.in(inside, func() { body = b.expr(l.Body, en) })
	en.parameters = outer
	if expr.Contains(body, isSubquery) {
		unsupported(l, "a subquery in a lambda")
	}
	return params, body
}

// lambdaCall binds list_transform, list_filter or list_reduce. The list is bound first, since its elements give the
// lambda's parameters their types.
func (b *binder) lambdaCall(e *ast.Call, name string, use ast.LambdaUse, en *env) expr.Expr {
	if use == ast.Reducing {
		wantArguments(e, 2, 3)
	} else {
		wantArguments(e, 2, 2)
	}
	l, ok := e.Args[1].(*ast.Lambda)
	if !ok {
		fail(e.Args[1], "%s takes a lambda here, such as lambda x: x + 1", e.Name)
	}
	list := b.expr(e.Args[0], en)
	if list.Type().Kind == column.KindNull {
		return list
	}
	if list.Type().Kind != column.KindList {
		failAs(sqlstate.DatatypeMismatch, e.Args[0], "%s takes a list, and not %s", e.Name, list.Type())
	}
	if use == ast.Reducing {
		return b.reduction(e, name, list, l, en)
	}
	params, body := b.lambdaBody(l, en, list.Type().Element())
	if use == ast.Filtering {
		body = cast(l, body, column.Boolean)
	}
	call, err := expr.NewLambdaCall(name, b.Settings, list, nil, params, body)
	check(e, err)
	return call
}

// reduction gives the result so far the type that the start and the lambda's result have in common.
func (b *binder) reduction(e *ast.Call, name string, list expr.Expr, l *ast.Lambda, en *env) expr.Expr {
	var seed expr.Expr
	element := list.Type().Element()
	soFar := element
	if len(e.Args) > 2 {
		if seed = b.expr(e.Args[2], en); seed.Type().Kind != column.KindNull {
			soFar = seed.Type()
		}
	}
	params, body := b.lambdaBody(l, en, soFar, element)
	if common := unify(l, params[0], body)[0].Type(); !common.Equal(soFar) {
		soFar = common
		if seed == nil {
			element, list = common, cast(e, list, column.List(common))
		}
		b.rebind(func() { params, body = b.lambdaBody(l, en, soFar, element) })
	}
	if seed != nil {
		seed = cast(e.Args[2], seed, soFar)
	}
	call, err := expr.NewLambdaCall(name, b.Settings, list, seed, params, cast(l, body, soFar))
	check(e, err)
	return call
}
