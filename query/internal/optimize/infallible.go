package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// lenient returns e in a form that is NULL where e would fail and the same elsewhere, or nil if
// there is none.
func lenient(e expr.Expr) expr.Expr {
	if !fallibleOrVolatile(e) {
		return e
	}
	call, isCall := e.(*expr.Call)
	in, isIn := e.(*expr.In)
	if isCall && (call.Func.SeesNulls || call.Func.Volatile) || isIn && slices.ContainsFunc(in.Args[1:], fallibleOrVolatile) || !isCall && !isIn {
		return nil
	}
	args := slices.Clone(e.Children())
	for i := range args {
		if args[i] = lenient(args[i]); args[i] == nil {
			return nil
		}
	}
	if isCall && call.Func.Fallible {
		return &expr.Call{Func: call.Func.Lenient(), Args: args}
	}
	return e.WithChildren(args)
}

// prefilter returns a condition that cannot fail, and passes at least the rows on which the given
// one is true or fails; or nil.
func (o *optimizer) prefilter(condition expr.Expr) expr.Expr {
	if a, b, ok := equality(condition); ok && fallibleOrVolatile(condition) && !isConstant(a) && !isConstant(b) {
		return nil // a join can hash the condition itself, but not a prefilter
	}
	safe := lenient(condition)
	if safe == nil || safe == condition {
		return safe
	}
	return o.call("is distinct from", safe, literal(column.NewBool(false)))
}

// lenientKey returns a key that cannot fail, if one side is a single step of arithmetic: a result
// that its type cannot hold equals nothing on the other side.
func lenientKey(key plan.JoinKey) (_ plan.JoinKey, ok bool) {
	fallible, other := &key.Left, key.Right
	if fallibleOrVolatile(other) {
		fallible, other = &key.Right, key.Left
	}
	call, ok := (*fallible).(*expr.Call)
	if !ok || key.NullsEqual || fallibleOrVolatile(other) || call.Func.SeesNulls || call.Func.Op == function.OpCast ||
		slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return fallibleOrVolatile(arg) || arg.Type().Class() >= column.ClassBytes }) {
		return key, false
	}
	*fallible = lenient(call)
	return key, true
}
