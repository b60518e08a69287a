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
	return isWindow || aggregate.Exists(name) || function.Exists(name) || slices.Contains(specialForms, name)
}

func (b *binder) isAggregate(name string) bool {
	return aggregate.Exists(name) || b.Custom[name].Aggregate != nil
}

func (b *binder) resolveAggregate(name string, args []expr.Expr) (*aggregate.Func, error) {
	if f := b.Custom[name].Aggregate; f != nil {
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
