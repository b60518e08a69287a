package bind

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// specialForms lists what is written like a call, but is in no registry because it does not just map values to a value.
var specialForms = []string{
	"coalesce", "ifnull", "nullif", "if", "grouping", "grouping_id", "unnest", "generate_subscripts", "row", "struct_insert",
	"unlist", "alias", "try", "getvariable", "current_setting", "current_schema", "current_schemas", "current_database", "current_catalog", "current_user",
	"session_user", "current_role", "version",
	"nextval", "currval", "setval", "enum_code", "enum_first", "enum_last", "enum_range",
	"struct_update", "cast_to_type", "replace_type", "json_transform", "from_json", "json_transform_strict", "from_json_strict",
}

// functionCall binds name(...) as a window function, an aggregate or a scalar function, and refuses the clauses that
// its kind does not take. A name that can be either, such as first, is a window function only with OVER.
func (b *binder) functionCall(e *ast.Call, en *env) expr.Expr {
	if args := b.unpack(e.Args, en); !slices.Equal(args, e.Args) {
		unpacked := *e
		unpacked.Args, e = args, &unpacked
	}
	e, schema := b.withoutSchema(e, en)
	if def := b.storedMacro(e, schema); def != nil {
		return b.storedMacroCall(e, def, en)
	}
	if m := b.builtInMacro(e); m != nil {
		return b.macroCall(e, m, en)
	}
	name := fold(e.Name)
	if e.WithinGroup {
		e, name = withinGroup(e, name)
	}
	if e.Named != nil && name != "struct_pack" && name != "struct_insert" && name != "struct_update" && name != "unnest" {
		unsupported(e.Named[0].Name, "a named argument of "+name)
	}
	_, isWindow := windowFunctions[name]
	isAggregate := b.isAggregate(e, name)
	switch {
	case !IsBuiltIn(name) && b.Custom[name] == Custom{}:
		if bound := b.postgresCall(e, name, en); bound != nil {
			return bound
		}
		known := append(b.functionNames(), b.definitionNames(catalog.ObjectMacro)...)
		failAs(sqlstate.UndefinedFunction, e, "%w %s%s", errNoFunction, e.Name, suggest(name, known))
	case e.Star && name != "count":
		fail(e, "%s does not take *", name)
	case e.Over != nil && (isAggregate || isWindow):
		return b.windowCall(e, name, en)
	case isWindow && !isAggregate:
		failAs(sqlstate.WrongObjectType, e, "the window function %s needs OVER", name)
	case e.IgnoreNulls:
		fail(e, "IGNORE NULLS is only for window functions")
	case isAggregate:
		return b.aggregateCall(e, name, en)
	case e.Over != nil || e.Distinct || e.Filter != nil || e.OrderBy != nil:
		failAs(sqlstate.WrongObjectType, e, "%s is not an aggregate, so it takes no OVER, DISTINCT, FILTER or ORDER BY", name)
	}
	return b.scalarCall(e, name, en)
}

var (
	errNoFunction      = errors.New("there is no function")
	errNoTableFunction = errors.New("there is no table function")
)

// functionNames lists the functions of every kind that are built in or registered.
func (b *binder) functionNames() []string {
	return slices.Concat(aggregate.Names(), function.Names(), specialForms, slices.Sorted(maps.Keys(windowFunctions)),
		slices.Sorted(maps.Keys(builtInMacros())), slices.Sorted(maps.Keys(b.Custom)))
}

// withoutSchema tells schema.f(x) from value.f(x), which the parser has taken it for. A column wins over a schema.
func (b *binder) withoutSchema(e *ast.Call, en *env) (_ *ast.Call, schema string) {
	if !e.Dotted {
		return e, ""
	}
	ref, ok := e.Args[0].(*ast.ColumnRef)
	if !ok || en.offers(ref) {
		return e, ""
	}
	plain := *e
	plain.Args, plain.Dotted = e.Args[1:], false
	switch path := fold(strings.Join(append(slices.Clip(ref.Qualifier), ref.Name), ".")); {
	case path == "pg_catalog", path == "information_schema", path == "system", path == "system.main":
		plain.BuiltIn = true
		return &plain, ""
	case path == catalog.MainSchema:
		return &plain, path
	case ref.Qualifier == nil && (path == tempSchema || b.hasSchema(path)):
		b.definition(catalog.ObjectMacro, ast.ObjectName{Pos: ref.Pos, Schema: ref.Name, Name: e.Name})
		return &plain, path
	}
	return e, ""
}

// scalarCall binds the specialForms itself, since they evaluate their arguments conditionally, name fields or change
// the rows. Any other name is a function with a lambda, a user's function, or one of the registry.
func (b *binder) scalarCall(e *ast.Call, name string, en *env) expr.Expr {
	if f := b.custom(e).Scalar; f != nil {
		return customCall(e, f, b.exprs(e.Args, en))
	}
	switch name {
	case "coalesce":
		wantArguments(e, 1, len(e.Args))
		return coalesce(e, b.exprs(e.Args, en)...)
	case "ifnull":
		wantArguments(e, 2, 2)
		return coalesce(e, b.exprs(e.Args, en)...)
	case "nullif":
		wantArguments(e, 2, 2)
		x := b.uses(e.Args[0], en)
		equal := b.call(e, "=", x(), b.expr(e.Args[1], en))
		return choose(e, []expr.Expr{equal}, []expr.Expr{adaptable(column.Value{}), x()})
	case "if":
		wantArguments(e, 3, 3)
		return choose(e, []expr.Expr{b.condition(e.Args[0], en)}, b.exprs(e.Args[1:], en))
	case "grouping", "grouping_id":
		return b.groupingCall(e, en)
	case "unnest", "generate_subscripts":
		return b.unnestCall(e, name, en)
	case "unlist":
		return b.unnestCall(e, "unnest", en)
	case "alias":
		return b.aliasCall(e, en)
	case "try":
		return b.try(e, en)
	case "getvariable", "current_setting":
		return b.sessionCall(e, name, en)
	case "nextval", "currval", "setval":
		return b.sequenceCall(e, name, en)
	case "current_schemas":
		wantArguments(e, 1, 1)
		return b.currentSchemas(b.valueAs(e, b.standalone(e.Args[0], name), column.Boolean).Bool())
	case "enum_code", "enum_first", "enum_last", "enum_range":
		return b.enumCall(e, name, en)
	case "row":
		return b.row(e, b.exprs(e.Args, en))
	case "struct_pack":
		return b.structPack(e, nil, e.Args, en)
	case "struct_insert":
		return b.structInsert(e, en)
	case "struct_update":
		return b.structUpdate(e, en)
	case "list_aggregate", "list_aggr", "array_aggregate", "array_aggr", "aggregate":
		return b.listAggregate(e, en)
	case "replace_type":
		return b.replaceType(e, en)
	case "cast_to_type":
		return b.castToType(e, en)
	case "json_transform", "from_json", "json_transform_strict", "from_json_strict":
		return b.jsonTransform(e, strings.HasSuffix(name, "_strict"), en)
	}
	if fact := b.fact(name); fact != nil {
		wantArguments(e, 0, 0)
		return fact
	}
	if use := ast.LambdaUseOf(name); use != ast.NoLambda {
		return b.lambdaCall(e, name, use, en)
	}
	return b.call(e, name, b.exprs(e.Args, en)...)
}

// aliasCall binds alias(x), the name that the call has in the select list, or else the one that x would have.
func (b *binder) aliasCall(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 1, 1)
	b.expr(e.Args[0], en)
	name := ast.DefaultName(e.Args[0])
	if en.sel != nil {
		if i := slices.IndexFunc(en.sel.items, func(it item) bool { return it.source == e && it.aliased }); i >= 0 {
			name = en.sel.items[i].name
		}
	}
	return &expr.Literal{Value: text(name)}
}

func wantArguments(e *ast.Call, least, most int) {
	switch n := len(e.Args); {
	case n != least && least == most:
		failAs(sqlstate.UndefinedFunction, e, "%s has %s, but takes %d", e.Name, counted(n, "argument"), least)
	case n < least:
		failAs(sqlstate.UndefinedFunction, e, "%s has %s, but takes at least %d", e.Name, counted(n, "argument"), least)
	case n > most:
		failAs(sqlstate.UndefinedFunction, e, "%s has %s, but takes at most %d", e.Name, counted(n, "argument"), most)
	}
}

func coalesce(at ast.Node, args ...expr.Expr) expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return &expr.Coalesce{Args: unify(at, args...)}
}

// structPack adds to some names and values the columns, which give their names, and the call's named arguments.
func (b *binder) structPack(e *ast.Call, args []expr.Expr, columns []ast.Expr, en *env) expr.Expr {
	for _, arg := range columns {
		ref, ok := arg.(*ast.ColumnRef)
		if !ok {
			fail(arg, "this field needs a name, as in struct_pack(name := value)")
		}
		args = append(args, adaptable(text(ref.Name)), b.expr(arg, en))
	}
	for _, arg := range e.Named {
		args = append(args, adaptable(text(arg.Name.Name)), b.expr(arg.Value, en))
	}
	return b.call(e, "struct_pack", args...)
}
