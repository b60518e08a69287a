package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file has the functions on lists and structs that need more of the binder than overload resolution.

// listAggregate binds list_aggregate(list, 'name', ...). A few aggregates have kernels for lists; any other, the user's
// too, runs with a group for each row.
func (b *binder) listAggregate(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 2, len(e.Args))
	args := b.exprs(e.Args, en)
	if evaluated := b.evaluateConstants(args[1:]); evaluated != nil {
		args = append(args[:1], evaluated...)
	}
	if call, err := expr.NewCall("list_aggregate", b.Settings, args...); err == nil {
		return call
	}
	list := args[0].Type()
	named, isConstant := args[1].(*expr.Literal)
	switch {
	case list.Kind == column.KindNull:
		return args[0]
	case list.Kind != column.KindList:
		fail(e.Args[0], "%s takes a list, and not %s", e.Name, list)
	case !isConstant || named.Type().Kind != column.KindVarchar || named.Value.IsNull():
		fail(e.Args[1], "the name of the aggregate must be constant text")
	}
	name := fold(named.Value.Text())
	elements := append([]expr.Expr{b.namer.NewColumn("", list.Element())}, args[2:]...)
	f, err := b.resolveAggregate(&ast.Call{Name: name, BuiltIn: e.BuiltIn}, name, elements)
	check(e, err)
	call := &expr.Call{Func: aggregate.OverElements(f)}
	for i, t := range call.Func.Params {
		call.Args = append(call.Args, cast(e, args[i], t))
	}
	return call
}

// fieldsOf binds a struct, and returns the name and value of each field, which is NULL if the struct is.
func (b *binder) fieldsOf(e *ast.Call, arg ast.Expr, en *env) (t column.Type, pairs []expr.Expr) {
	use := b.uses(arg, en)
	record := use()
	if t = record.Type(); t.Kind != column.KindStruct {
		fail(arg, "%s takes a STRUCT, and not %s", e.Name, t)
	}
	for i, field := range t.Children() {
		if i > 0 {
			record = use()
		}
		pairs = append(pairs, adaptable(text(field.Name)), b.field(e, record, field.Name))
	}
	return t, pairs
}

// structInsert packs the fields of a struct with some more.
func (b *binder) structInsert(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 1, len(e.Args))
	_, pairs := b.fieldsOf(e, e.Args[0], en)
	return b.structPack(e, pairs, e.Args[1:], en)
}

// structUpdate is structInsert, but a field replaces the one of its name.
func (b *binder) structUpdate(e *ast.Call, en *env) expr.Expr {
	if wantArguments(e, 1, 1); e.Named == nil {
		fail(e, "struct_update needs a field, as in struct_update(s, name := value)")
	}
	t, pairs := b.fieldsOf(e, e.Args[0], en)
	for i, arg := range e.Named {
		if slices.ContainsFunc(e.Named[:i], func(earlier ast.Option) bool { return sameName(earlier.Name.Name, arg.Name.Name) }) {
			fail(arg.Name, "the field %s is given twice", arg.Name.Name)
		}
		pair := []expr.Expr{adaptable(text(arg.Name.Name)), b.expr(arg.Value, en)}
		if at := t.Children().Index(arg.Name.Name); at >= 0 {
			copy(pairs[2*at:], pair)
		} else {
			pairs = append(pairs, pair...)
		}
	}
	return b.call(e, "struct_pack", pairs...)
}

// castToType binds cast_to_type(x, y), which is CAST(x AS the type of y).
func (b *binder) castToType(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 2, 2)
	to := b.expr(e.Args[1], en).Type()
	if to.Kind == column.KindNull {
		fail(e.Args[1], "cast_to_type needs a value that has a type")
	}
	return b.explicitCast(&ast.Cast{Pos: e.Pos, X: e.Args[0], To: to}, en)
}

// replaceType binds replace_type(x, y, z), which casts each part of x that has the type of y to that of z.
func (b *binder) replaceType(e *ast.Call, en *env) expr.Expr {
	wantArguments(e, 3, 3)
	args := b.exprs(e.Args, en)
	from, to := args[1].Type(), args[2].Type()
	if from.IsNested() || to.Kind == column.KindNull {
		fail(e, "replace_type replaces a type that is not nested, by one that is not that of NULL")
	}
	return cast(e, args[0], args[0].Type().WithLeaves(func(leaf column.Type) column.Type {
		if leaf.Equal(from) {
			return to
		}
		return leaf
	}))
}
