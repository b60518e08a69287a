package query

import (
	"slices"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Union gives the distinct rows of both frames, whose columns match by position.
func (f Frame) Union(other Frame) Frame { return f.combine(ast.SetOp{Op: ast.Union}, other) }

// UnionAll gives the rows of f, then those of other. Their columns match by position.
func (f Frame) UnionAll(other Frame) Frame {
	return f.combine(ast.SetOp{Op: ast.Union, All: true}, other)
}

// UnionByName is Union with columns matched by name. One that a side lacks is NULL in its rows.
func (f Frame) UnionByName(other Frame) Frame {
	return f.combine(ast.SetOp{Op: ast.Union, ByName: true}, other)
}

// UnionAllByName is UnionAll with columns matched as by UnionByName.
func (f Frame) UnionAllByName(other Frame) Frame {
	return f.combine(ast.SetOp{Op: ast.Union, All: true, ByName: true}, other)
}

// Intersect gives the distinct rows that both frames have.
func (f Frame) Intersect(other Frame) Frame { return f.combine(ast.SetOp{Op: ast.Intersect}, other) }

// IntersectAll gives each row as often as the frame that has it less often.
func (f Frame) IntersectAll(other Frame) Frame {
	return f.combine(ast.SetOp{Op: ast.Intersect, All: true}, other)
}

// Except gives the distinct rows of f that other lacks.
func (f Frame) Except(other Frame) Frame { return f.combine(ast.SetOp{Op: ast.Except}, other) }

// ExceptAll removes from f one equal row for each row of other.
func (f Frame) ExceptAll(other Frame) Frame {
	return f.combine(ast.SetOp{Op: ast.Except, All: true}, other)
}

func (f Frame) combine(op ast.SetOp, other Frame) Frame {
	var result Frame
	before, ok := f.query.Body.(*ast.SetOp)
	if ok && f.unordered() && f.query.With == nil && before.Op == op.Op && before.All == op.All && before.ByName == op.ByName {
		// A chain of one operator stays flat, so a loop can unite any number of frames.
		result.buildState, op.Operands = f.buildState, slices.Clip(before.Operands)
	} else {
		op.Operands = []ast.Body{f.within(&result.buildState)}
	}
	op.Operands = append(op.Operands, other.within(&result.buildState))
	result.query.Body = &op
	return result
}
