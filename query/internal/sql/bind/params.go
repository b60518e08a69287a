package bind

import (
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file infers the types of Go values, which are parameters and the constants of frames, from where they are used.

func (b *binder) param(e *ast.Param) expr.Expr {
	if e.Index >= len(b.Params) {
		failAs(sqlstate.UndefinedParameter, e, "parameter %s has no value", ast.Format(e))
	}
	return &expr.Param{Index: e.Index, Of: b.Params[e.Index], Untyped: !b.Params[e.Index].IsInteger()}
}

func given(v column.Value) *expr.Literal { return &expr.Literal{Value: v, Untyped: true} }

// isGiven reports whether e is a Go value, a parameter or a Frame's constant, whose type has not yet been adapted to
// where it is used. A constant string or integer adapts as a literal does instead.
func isGiven(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Param:
		return e.Untyped
	case *expr.Literal:
		return e.Untyped && !adapts(e.Type()) && !e.Type().IsInteger()
	}
	return false
}

// inPlace converts a Go value to the type that its place asks for, and reports whether any conversion applies.
func inPlace(at ast.Node, e expr.Expr, place convert.Place, zone *time.Location) (expr.Expr, bool) {
	t, adapts := place.TypeFor(e.Type())
	if !adapts {
		return e, false
	}
	if param, ok := e.(*expr.Param); ok {
		return &expr.Param{Index: param.Index, Of: t, Place: &place}, true
	}
	v, err := convert.Rule{Zone: zone, FromGo: true}.ValueIn(place, e.(*expr.Literal).Value)
	check(at, err)
	return &expr.Literal{Value: v}, true
}

// placed adapts the Go values among some operands to the types of the other operands.
func placed(at ast.Node, operands []expr.Expr, use convert.Use, zone *time.Location) []expr.Expr {
	if !slices.ContainsFunc(operands, isGiven) {
		return operands
	}
	var types []column.Type
	for _, e := range operands {
		if !expr.ArgOf(e).Untyped && !slices.ContainsFunc(types, e.Type().Equal) {
			types = append(types, e.Type())
		}
	}
	operands, sorts := slices.Clone(operands), false
	for i, e := range operands {
		// A nested constant may have text that needs the time zone, which alternatives are unified without.
		if _, constant := e.(*expr.Literal); !isGiven(e) || constant && e.Type().IsNested() && use == convert.Alternative {
			continue
		}
		for _, t := range types {
			if t.Kind == column.KindList && !e.Type().IsNested() && use == convert.Argument {
				t = t.Element() // as in list_contains
			}
			place, done := convert.Place{Use: use, Type: t}, false
			if operands[i], done = inPlace(at, e, place, zone); done || t.Equal(e.Type()) {
				sorts = sorts || place.IgnoresKeyOrder()
				break
			}
		}
	}
	if sorts {
		return mapped(operands, func(e expr.Expr) expr.Expr {
			return &expr.Call{Func: function.SortKeys(e.Type()), Args: []expr.Expr{e}}
		})
	}
	return operands
}

// useIn says how the arguments of a function meet.
func useIn(function string) convert.Use {
	switch function {
	case "=", "<>", "<", "<=", ">", ">=", "between", "is distinct from", "is not distinct from":
		return convert.Comparand
	}
	return convert.Argument
}

// placedInCast converts a Go value that is the operand of a CAST: bytes are read as text, and a time.Time by its own
// clock. The cast itself then follows SQL's rules.
func (b *binder) placedInCast(e *ast.Cast, x expr.Expr, to column.Type) expr.Expr {
	place := convert.Place{Use: convert.Alternative, Type: to}
	switch from := x.Type(); {
	case !isGiven(x), from.Kind == column.KindVarchar, from.IsNested() && e.Try:
		return x
	case from.Kind == column.KindBlob && to.Kind != column.KindBlob && to.Kind != column.KindUUID:
		place.Type = column.Varchar
	case to.Kind == column.KindTime:
		place.Use = convert.Comparand
	}
	x, _ = inPlace(e, x, place, b.Settings.Zone)
	return x
}

// stored returns a parameter as a value of a column, or of a part of one. It returns other expressions as they are.
func stored(e expr.Expr, name string, t column.Type) expr.Expr {
	if param, ok := e.(*expr.Param); ok && param.Place == nil && (param.Untyped || param.Of.IsInteger()) {
		return &expr.Param{Index: param.Index, Of: t, Place: &convert.Place{Use: convert.Stored, Type: t}, Column: name}
	}
	return e
}

// storedParts binds a value for a column, giving the parameters in a list or struct literal the types of their parts.
func (b *binder) storedParts(e ast.Expr, name string, t column.Type, en *env) expr.Expr {
	call, ok := e.(*ast.Call)
	switch {
	case !ok || len(b.Params) == 0:
	case t.Kind == column.KindList && sameName(call.Name, "list_value") && call.Named == nil:
		return b.call(e, "list_value", mapped(call.Args, func(arg ast.Expr) expr.Expr { return b.storedParts(arg, name, t.Element(), en) })...)
	case t.Kind == column.KindStruct && sameName(call.Name, "struct_pack") && call.Args == nil:
		var args []expr.Expr
		for _, arg := range call.Named {
			args = append(args, adaptable(text(arg.Name.Name)))
			if i := t.Children().Index(arg.Name.Name); i >= 0 {
				args = append(args, b.storedParts(arg.Value, name, t.Children()[i].Type, en))
			} else {
				args = append(args, b.expr(arg.Value, en))
			}
		}
		return b.call(e, "struct_pack", args...)
	}
	return stored(b.expr(e, en), name, t)
}

// selected returns the parameter that a column of a query merely selects, or else the column.
func selected(r relation, c *expr.Column) expr.Expr {
	if m, ok := r.node.(*plan.Map); ok {
		for _, output := range m.Outputs {
			if param, ok := output.Expr.(*expr.Param); ok && output.Column == c {
				return param
			}
		}
	}
	return c
}

func (b *binder) noteFolded(e expr.Expr) {
	if b.Folded != nil {
		b.Folded(e)
	}
}
