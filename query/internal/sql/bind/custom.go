package bind

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A Custom is a function that a user has added. One of its fields is set.
type Custom struct {
	Scalar    *function.Scalar
	Aggregate *aggregate.Func
}

// IsBuiltIn reports whether a lower-case name is that of a function of any kind that every database has.
func IsBuiltIn(name string) bool {
	_, isWindow := windowFunctions[name]
	return isWindow || aggregate.Exists(name) || function.Exists(name) || slices.Contains(specialForms, name) || builtInMacros()[name] != nil
}

// custom returns the user's function that a call means, if there is one. It shadows a built-in one.
func (b *binder) custom(e *ast.Call) Custom {
	if e.BuiltIn || len(b.Custom) == 0 {
		return Custom{}
	}
	custom := b.Custom[fold(e.Name)]
	if custom != (Custom{}) {
		b.met.unsteady = "the function " + e.Name + ", which is written in Go"
	}
	return custom
}

func (b *binder) isAggregate(e *ast.Call, name string) bool {
	if custom := b.custom(e); custom != (Custom{}) {
		return custom.Aggregate != nil
	}
	return aggregate.Exists(name)
}

// aggregates reports whether a call is of an aggregate, or of a built-in macro that holds one.
func (b *binder) aggregates(e *ast.Call) bool {
	name := fold(e.Name)
	return b.isAggregate(e, name) || b.builtInMacro(e) != nil && IsAggregate(name)
}

func (b *binder) resolveAggregate(e *ast.Call, name string, args []expr.Expr) (*aggregate.Func, error) {
	if f := b.custom(e).Aggregate; f != nil {
		return f, function.Accepts(name, f.Params, mapped(args, expr.ArgOf))
	}
	return aggregate.Resolve(name, mapped(args, expr.ArgOf))
}

func customCall(at ast.Node, f *function.Scalar, args []expr.Expr) expr.Expr {
	check(at, function.Accepts(f.Name, f.Params, mapped(args, expr.ArgOf)))
	for i, t := range f.Params {
		args[i] = cast(at, args[i], t)
	}
	return &expr.Call{Func: f, Args: args}
}
