package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

func literal(v column.Value) expr.Expr { return &expr.Literal{Value: v} }
func bigInt(n int64) expr.Expr         { return literal(column.NewInt(column.BigInt, n)) }

// call applies an operator whose meaning no setting changes.
func (o *optimizer) call(name string, args ...expr.Expr) expr.Expr {
	e, err := expr.NewCall(name, function.Settings{}, args...)
	if err != nil {
		o.fail(err)
		return literal(column.NullOf(column.Boolean))
	}
	return e
}

func (o *optimizer) cast(e expr.Expr, to column.Type) expr.Expr {
	cast, err := expr.NewCast(e, to, false)
	if err != nil {
		o.fail(err)
		return e
	}
	return cast
}

// sameValues returns the conditions that pair two lists of columns, with NULL equal to NULL.
func (o *optimizer) sameValues(left, right []*expr.Column) []expr.Expr {
	conditions := make([]expr.Expr, len(left))
	for i := range left {
		conditions[i] = o.call("is not distinct from", left[i], right[i])
	}
	return conditions
}

// operation returns the operation that e calls, if any, and its arguments.
func operation(e expr.Expr) (function.Op, []expr.Expr) {
	if call, ok := e.(*expr.Call); ok {
		return call.Func.Op, call.Args
	}
	return function.OpOther, nil
}

// equality returns the two sides of a comparison that a hash table can decide.
func equality(e expr.Expr) (left, right expr.Expr, ok bool) {
	if op, args := operation(e); op == function.OpEqual || op == function.OpNotDistinct {
		return args[0], args[1], true
	}
	return nil, nil, false
}

// equalColumns returns the columns of a = b.
func equalColumns(e expr.Expr) (a, b *expr.Column, ok bool) {
	if op, args := operation(e); op == function.OpEqual {
		a, _ = args[0].(*expr.Column)
		b, _ = args[1].(*expr.Column)
	}
	return a, b, a != nil && b != nil
}

// allOf returns the AND of some conditions, of which any may be absent.
func allOf(conditions ...expr.Expr) expr.Expr {
	var terms []expr.Expr
	for _, condition := range conditions {
		terms = append(terms, expr.Conjuncts(condition)...)
	}
	return expr.And(terms...)
}

func anyOf(terms []expr.Expr) expr.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return &expr.Logic{Or: true, Terms: terms}
}

// disjuncts returns the terms of an OR, or nil.
func disjuncts(e expr.Expr) []expr.Expr {
	if logic, ok := e.(*expr.Logic); ok && logic.Or {
		return logic.Terms
	}
	return nil
}

func isTrue(e expr.Expr) bool {
	l, ok := e.(*expr.Literal)
	return ok && l.Value.Bool()
}

// neverTrue reports whether a condition is the constant false or NULL.
func neverTrue(e expr.Expr) bool {
	l, ok := e.(*expr.Literal)
	return ok && !l.Value.Bool()
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

func isConstant(e expr.Expr) bool { return !expr.Contains(e, isColumn) && !expr.Volatile(e) }

func containsSubquery(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		_, ok := e.(*plan.Subquery)
		return ok
	})
}

// fallibleOrVolatile reports whether it matters which rows e sees, so that rules are not free to move it.
func fallibleOrVolatile(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		return ok && (call.Func.Fallible || call.Func.Volatile)
	})
}

func size(e expr.Expr) int {
	n := 1
	for _, child := range e.Children() {
		n += size(child)
	}
	return n
}

// An exprSet holds expressions that differ in structure. The zero value is empty.
type exprSet struct {
	few  []expr.Expr
	many map[uint64][]expr.Expr
}

// fewExprs is how many expressions are cheaper to compare than to hash.
const fewExprs = 8

func (s *exprSet) has(e expr.Expr) bool {
	same := func(other expr.Expr) bool { return expr.Equal(e, other) }
	return slices.ContainsFunc(s.few, same) || s.many != nil && slices.ContainsFunc(s.many[expr.Hash(e)], same)
}

// add reports whether e is new.
func (s *exprSet) add(e expr.Expr) bool {
	switch {
	case s.has(e):
		return false
	case len(s.few) < fewExprs:
		s.few = append(s.few, e)
	default:
		if s.many == nil {
			s.many = map[uint64][]expr.Expr{}
		}
		hash := expr.Hash(e)
		s.many[hash] = append(s.many[hash], e)
	}
	return true
}

func exprSetOf(exprs []expr.Expr) *exprSet {
	s := new(exprSet)
	for _, e := range exprs {
		s.add(e)
	}
	return s
}

// withoutRepeats drops, in place, the terms that an earlier one makes needless.
func withoutRepeats(terms []expr.Expr) []expr.Expr {
	if len(terms) < 2 {
		return terms
	}
	var seen exprSet
	return slices.DeleteFunc(terms, func(e expr.Expr) bool { return !expr.Volatile(e) && !seen.add(e) })
}
