package expr

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/query/internal/function"
)

// ArgOf describes e to overload resolution.
func ArgOf(e Expr) function.Arg {
	switch e := e.(type) {
	case *Literal:
		return function.Arg{Type: e.Value.Type, Constant: &e.Value, Untyped: e.Untyped}
	case *Param:
		return function.Arg{Type: e.Of, Untyped: e.Untyped}
	}
	return function.Arg{Type: e.Type()}
}

func argsOf(exprs []Expr) []function.Arg {
	args := make([]function.Arg, len(exprs))
	for i, e := range exprs {
		args[i] = ArgOf(e)
	}
	return args
}

// NewCall resolves a function or operator, and casts the arguments to its parameters.
// A call of literals that Fold would evaluate becomes a literal.
func NewCall(name string, settings function.Settings, args ...Expr) (Expr, error) {
	f, err := function.Resolve(name, argsOf(args), settings)
	if err != nil {
		return nil, err
	}
	call := &Call{Func: f, Args: make([]Expr, len(args))}
	for i, arg := range args {
		if call.Args[i], err = NewCast(arg, f.Params[i], false); err != nil {
			return nil, err
		}
	}
	return foldCall(call, nil), nil
}

// NewCast returns e as a value of another type, or e itself if it has the type.
func NewCast(e Expr, to column.Type, try bool) (Expr, error) {
	if e.Type().Equal(to) {
		return e, nil
	}
	if literal, ok := e.(*Literal); ok && e.Type().IsNumeric() && to.IsNumeric() { // a long list has very many
		if v, err := function.CastValue(literal.Value, to, nil); err == nil {
			return &Literal{Value: v}, nil
		}
	}
	if literal, ok := e.(*Literal); ok && literal.Postgres {
		text, err := postgres.Respell(literal.Value.Text(), to)
		if err != nil && try {
			return &Literal{Value: column.NullOf(to)}, nil
		} else if err != nil {
			return nil, err
		}
		e = &Literal{Value: column.NewText(column.Varchar, text)}
	}
	if param, ok := e.(*Param); ok && param.Untyped && param.Of.Kind == column.KindVarchar && to.Kind == column.KindList && !try {
		return &Param{Index: param.Index, Of: to}, nil // its spelling depends on the dialect
	}
	f, err := function.Cast(e.Type(), to, try)
	if err != nil {
		return nil, err
	}
	return foldCall(&Call{Func: f, Args: []Expr{e}}, nil), nil
}

// Unify casts expressions to their common type.
func Unify(exprs []Expr) ([]Expr, error) {
	t, err := function.CommonType(argsOf(exprs))
	if err != nil {
		return nil, err
	}
	unified := slices.Clone(exprs)
	for i, e := range exprs {
		if unified[i], err = NewCast(e, t, false); err != nil {
			return nil, err
		}
	}
	return unified, nil
}
