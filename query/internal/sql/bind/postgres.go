package bind

import (
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file has what PostgreSQL's dialect needs of the binder. The parser translates the rest.

// publicSchema is that dialect's name for main.
const publicSchema = "public"

// shownSchema returns the name by which the connection knows a schema.
func (b *binder) shownSchema(name string) string {
	if b.Settings.Postgres && name == catalog.MainSchema {
		return publicSchema
	}
	return name
}

// anyNumeric is the column of a NUMERIC with no digits named. It holds every float64, and refuses a number that it would round.
var anyNumeric = column.Type{Kind: column.KindDouble, ScaleOrigin: column.ScaleUnnamed}

func isAnyNumeric(t column.Type) bool {
	return t.Kind == anyNumeric.Kind && t.ScaleOrigin == anyNumeric.ScaleOrigin
}

// postgresTypes has the types of PostgreSQL's catalog, which its clients cast to, and anyNumeric.
var postgresTypes = map[string]column.Type{
	"oid": column.BigInt, "name": column.Varchar, "int2vector": postgres.Int2Vector, fold(ast.AnyNumeric): anyNumeric,
}

// postgresCast binds the casts that do more than name a type, and returns nil for any other.
func (b *binder) postgresCast(e *ast.Cast, en *env) expr.Expr {
	switch name := fold(e.Type.Name); name {
	case "regclass", "regtype", "regnamespace", "regproc":
		if b.Settings.Postgres {
			return b.objectCast(e, name, en)
		}
	case fold(ast.AnyNumeric):
		return b.numericCast(e, en)
	}
	return nil
}

// objectCast turns a name into an object's number, and a number into its name. In PostgreSQL the result is both.
func (b *binder) objectCast(e *ast.Cast, kind string, en *env) expr.Expr {
	var x expr.Expr
	b.rebind(func() { x = b.expr(e.X, en) })
	lookUp := func(function string) expr.Expr {
		return b.expr(&ast.Call{Pos: e.Pos, Name: function, Args: []ast.Expr{e.X}, BuiltIn: true}, en)
	}
	switch literal, isLiteral := x.(*expr.Literal); {
	case x.Type().IsInteger():
		return lookUp("pg_" + kind + "_name")
	case isLiteral && strings.Trim(literal.Value.String(), "0123456789") == "":
		return cast(e, x, column.BigInt)
	}
	return lookUp("pg_" + kind + "_oid")
}

// numericCast keeps every digit of an exact number.
func (b *binder) numericCast(e *ast.Cast, en *env) expr.Expr {
	x := b.expr(e.X, en)
	if literal, ok := x.(*expr.Literal); ok && x.Type().Kind == column.KindVarchar && !literal.Value.IsNull() {
		if v, ok := exactValue(&ast.Literal{Kind: ast.Decimal, Text: literal.Value.Text()}); ok {
			return &expr.Literal{Value: v}
		}
	}
	to := anyNumeric
	switch from := x.Type(); {
	case from.Kind == column.KindDecimal:
		to = from
	case from.IsInteger():
		digits, _ := from.Digits()
		to = column.Decimal(min(digits, column.MaxPrecision), 0)
	}
	bound, err := expr.NewCast(x, to, e.Try)
	check(e, err)
	return bound
}

// advisoryLocks has PostgreSQL's functions on locks that mean only what their users agree.
var advisoryLocks = map[string]AdvisoryRequest{
	"pg_advisory_lock": {Wait: true}, "pg_try_advisory_lock": {},
	"pg_advisory_xact_lock": {Wait: true, ForTransaction: true}, "pg_try_advisory_xact_lock": {ForTransaction: true},
	"pg_advisory_unlock": {Release: true}, "pg_advisory_unlock_all": {Release: true, All: true},
}

// An AdvisoryRequest takes or releases an advisory lock.
type AdvisoryRequest struct {
	// Key is one number, or two. They never name the same lock.
	Key                  [2]int64
	Pair                 bool
	Wait, ForTransaction bool
	Release, All         bool
}

func (b *binder) advisoryCall(e *ast.Call, name string, en *env) expr.Expr {
	request := advisoryLocks[name]
	if request.All {
		wantArguments(e, 0, 0)
	} else {
		wantArguments(e, 1, 2)
	}
	if b.keptBy != nil {
		failAs(sqlstate.InvalidTableDefinition, e, "a table's definition cannot use %s", name)
	}
	params, serve := []column.Type{column.BigInt, column.BigInt}[:len(e.Args)], b.session().AdvisoryLocks()
	request.Pair = len(params) == 2
	f := function.Custom(name, params, column.Boolean, false, func(out *column.Vector, args []*column.Vector, row int) error {
		request := request
		for i, arg := range args {
			request.Key[i] = arg.Int(row)
		}
		done, err := serve(b.ctx, request)
		out.SetValue(row, column.NewBool(done))
		return err
	})
	f.Volatile = true
	return customCall(e, f, b.exprs(e.Args, en))
}

// postgresNames has Cairn's names for functions that take any number of arguments, and so cannot be macros.
var postgresNames = map[string]string{
	"json_build_object": "json_object", "jsonb_build_object": "json_object", "json_build_array": "json_array", "jsonb_build_array": "json_array",
}

// scalarInFrom binds FROM f(x) as FROM (SELECT f(x)), which PostgreSQL allows of any function.
func (b *binder) scalarInFrom(f *ast.TableFunc, name string, outer *env) relation {
	item := ast.SelectItem{Expr: &ast.Call{Pos: f.Pos, Name: name, Args: f.Args, Named: f.Named}, Alias: name}
	return b.withOrdinality(f, renamed(b.body(&ast.Select{Pos: f.Pos, Items: []ast.SelectItem{item}}, outer), name, nil))
}

// postgresCall binds the functions that PostgreSQL's clients expect, and returns nil for any other.
func (b *binder) postgresCall(e *ast.Call, name string, en *env) expr.Expr {
	if _, ok := advisoryLocks[name]; ok {
		return b.advisoryCall(e, name, en)
	}
	if own, ok := postgresNames[name]; ok {
		call := *e
		call.Name = own
		return b.functionCall(&call, en)
	}
	if overloads := system().scalarMacros[name]; overloads != nil {
		return b.scalarMacroCall(e, overloads, en)
	}
	return nil
}
