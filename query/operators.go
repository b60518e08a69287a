package query

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Add is e + other.
func (e Expr) Add(other any) Expr { return e.binary(ast.Add, other) }

// Sub is e - other.
func (e Expr) Sub(other any) Expr { return e.binary(ast.Subtract, other) }

// Mul is e * other.
func (e Expr) Mul(other any) Expr { return e.binary(ast.Multiply, other) }

// Div is e / other, a DOUBLE for integers.
func (e Expr) Div(other any) Expr { return e.binary(ast.Divide, other) }

// IntDiv is e // other, which drops the remainder of integers.
func (e Expr) IntDiv(other any) Expr { return e.binary(ast.IntDivide, other) }

// Mod is e % other.
func (e Expr) Mod(other any) Expr { return e.binary(ast.Modulo, other) }

// Concat is e || other.
func (e Expr) Concat(other any) Expr { return e.binary(ast.Concat, other) }

// Eq is e = other.
func (e Expr) Eq(other any) Expr { return e.binary(ast.Eq, other) }

// Ne is e <> other.
func (e Expr) Ne(other any) Expr { return e.binary(ast.Ne, other) }

// Lt is e < other.
func (e Expr) Lt(other any) Expr { return e.binary(ast.Lt, other) }

// Le is e <= other.
func (e Expr) Le(other any) Expr { return e.binary(ast.Le, other) }

// Gt is e > other.
func (e Expr) Gt(other any) Expr { return e.binary(ast.Gt, other) }

// Ge is e >= other.
func (e Expr) Ge(other any) Expr { return e.binary(ast.Ge, other) }

// DistinctFrom is Ne, with NULL as a value like any other.
func (e Expr) DistinctFrom(other any) Expr { return e.binary(ast.Distinct, other) }

// NotDistinctFrom is Eq, with NULL as a value like any other.
func (e Expr) NotDistinctFrom(other any) Expr { return e.binary(ast.NotDistinct, other) }

// Neg is -e.
func (e Expr) Neg() Expr { return e.unary(ast.Negate) }

// Not is NOT e.
func (e Expr) Not() Expr { return e.unary(ast.Not) }

// IsNull is whether e is NULL.
func (e Expr) IsNull() Expr { return e.unary(ast.IsNull) }

// IsNotNull is whether e is not NULL.
func (e Expr) IsNotNull() Expr { return e.unary(ast.IsNotNull) }

// A Quantifier is the right side of a comparison with each value of a frame of one column.
type Quantifier struct {
	rows Frame
	all  bool
}

// Any makes a comparison hold if it does for some value of the frame: Col("a").Gt(Any(values)).
func Any(values Frame) Quantifier { return Quantifier{rows: values} }

// Every makes a comparison hold if it does for all values of the frame, as SQL's ALL does.
func Every(values Frame) Quantifier { return Quantifier{rows: values, all: true} }

func (e Expr) binary(op ast.BinaryOp, other any) (result Expr) {
	left := result.operand(e)
	if each, ok := other.(Quantifier); ok {
		result.node = &ast.Quantified{X: left, Op: op, All: each.all, Query: each.rows.within(&result.buildState)}
	} else {
		result.node = &ast.Binary{Op: op, Left: left, Right: result.operand(other)}
	}
	return result
}

func (e Expr) unary(op ast.UnaryOp) (result Expr) {
	result.node = &ast.Unary{Op: op, X: result.operand(e)}
	return result
}

// And is e AND other.
func (e Expr) And(other Expr) Expr { return e.logic(ast.And, other) }

// Or is e OR other.
func (e Expr) Or(other Expr) Expr { return e.logic(ast.Or, other) }

func (e Expr) logic(op ast.LogicOp, other Expr) (result Expr) {
	if chain, ok := e.node.(*ast.Logic); ok && chain.Op == op {
		e.depth-- // the chain grows longer, not deeper
	}
	result.node = connect(op, result.operand(e), result.operand(other))
	return result
}

// Between is whether e lies from low to high, both included.
func (e Expr) Between(low, high any) (result Expr) {
	result.node = &ast.Between{X: result.operand(e), Low: result.operand(low), High: result.operand(high)}
	return result
}

// In is whether e equals one of the values. A lone Frame stands for all its values, and a lone
// slice for its elements. Like its negation, it is NULL if none is equal but one is NULL.
func (e Expr) In(values ...any) (result Expr) {
	if len(values) == 1 {
		if rows, ok := values[0].(Frame); ok {
			return e.Eq(Any(rows))
		}
	}
	x, list := result.operand(e), result.operands(values)
	result.node = &ast.In{X: x, List: list}
	if len(list) == 0 {
		result.node = &ast.Literal{Kind: ast.False}
	} else if c, ok := list[0].(*ast.Constant); ok && len(list) == 1 && c.Value.Type.Kind == column.KindList {
		result.node = &ast.InList{X: x, List: c, Any: true}
	}
	return result
}

// NotIn is the negation of In.
func (e Expr) NotIn(values ...any) Expr { return e.In(values...).Not() }

// Like is whether text matches a pattern, in which % is any text and _ any character.
func (e Expr) Like(pattern any) Expr { return e.like(pattern, false) }

// ILike is Like in any letter case.
func (e Expr) ILike(pattern any) Expr { return e.like(pattern, true) }

func (e Expr) like(pattern any, ignoreCase bool) (result Expr) {
	result.node = &ast.Like{X: result.operand(e), Pattern: result.operand(pattern), IgnoreCase: ignoreCase}
	return result
}

// Cast converts to a type. A value that cannot be converted is an error.
func (e Expr) Cast(to column.Type) Expr { return e.cast(to, false) }

// TryCast converts to a type. A value that cannot be converted becomes NULL.
func (e Expr) TryCast(to column.Type) Expr { return e.cast(to, true) }

func (e Expr) cast(to column.Type, try bool) (result Expr) {
	result.node = &ast.Cast{X: result.operand(e), To: to, Try: try}
	return result
}

// Field is a field of a struct.
func (e Expr) Field(name string) (result Expr) {
	result.node = &ast.Field{X: result.operand(e), Name: name}
	return result
}

// At is the element of a list, counting from 1, or the value of a map's key.
func (e Expr) At(index any) (result Expr) {
	result.node = &ast.Subscript{X: result.operand(e), Index: result.operand(index)}
	return result
}

// When is value in the rows where condition is true, and else NULL, unless When or Otherwise follow.
func When(condition Expr, value any) Expr { return Expr{node: &ast.Case{}}.When(condition, value) }

// When adds a branch, for rows that no earlier one has taken.
func (e Expr) When(condition Expr, value any) Expr {
	branches := e.openCase()
	branches.Whens = append(slices.Clip(branches.Whens), ast.When{If: e.operand(condition), Then: e.operand(value)})
	return e
}

// Otherwise gives the value of the rows that no When has taken.
func (e Expr) Otherwise(value any) Expr {
	branches := e.openCase()
	branches.Else = e.operand(value)
	return e
}

func (e *Expr) openCase() *ast.Case {
	var branches ast.Case
	if before, ok := e.node.(*ast.Case); ok && before.Else == nil {
		branches = *before
	} else {
		e.fail(errors.New("the methods When and Otherwise must directly follow a When"))
	}
	e.node = &branches
	return &branches
}
