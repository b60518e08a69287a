package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// An asofKey is one comparison of an ASOF join, turned so that the left side comes first.
type asofKey struct {
	op          function.Op
	left, right expr.Expr
}

// asofJoin pairs each left row with the nearest right row. It sorts the rows of both sides together,
// and a window hands each right row on to the left rows that follow it. It gives joined a new node,
// and its entries, of which the first leftWidth are the left side's, new values.
func (b *binder) asofJoin(j *ast.Join, join *plan.Join, joined *scope, leftWidth int) {
	keys := asofKeys(j, join)
	isLeft := len(keys)
	var lefts, rights, known []expr.Expr
	for _, key := range keys {
		lefts, rights = append(lefts, key.left), append(rights, key.right)
		if key.op != function.OpNotDistinct {
			known = append(known, b.call(j, "isnotnull", key.right))
		}
	}
	lefts, rights = append(lefts, boolean(true)), append(rights, boolean(false))
	// Each value of a right row is wrapped, so that the window hands on its NULLs too. A last one marks a match.
	for i, e := range append(slices.Clip(joined.entries), entry{value: boolean(true)}) {
		if i < leftWidth {
			lefts, rights = append(lefts, e.value), append(rights, null(e.value.Type()))
		} else {
			wrapped := b.row(j, []expr.Expr{e.value})
			lefts, rights = append(lefts, null(wrapped.Type())), append(rights, wrapped)
		}
	}
	both := b.newColumns(len(lefts), func(i int) (string, column.Type) { return "asof", lefts[i].Type() })
	op := keys[isLeft-1].op
	w := &plan.Window{
		Input: &plan.Union{Out: both, Parts: []plan.Node{
			mapTo(join.Left, lefts, b.copyColumns(both)), mapTo(filtered(join.Right, expr.And(known...)), rights, b.copyColumns(both)),
		}},
		Partition: expr.Columns(both[:isLeft-1]),
		Order: []plan.SortKey{
			{Expr: both[isLeft-1], Descending: op == function.OpLess || op == function.OpLessOrEqual, NullsFirst: true},
			{Expr: both[isLeft], Descending: op == function.OpLess || op == function.OpGreater},
		},
	}
	values := expr.Columns(both[isLeft+1:])
	for i := leftWidth; i < len(values); i++ {
		call := plan.WindowCall{Kind: plan.LastValue, IgnoreNulls: true, End: plan.FrameBound{Kind: plan.RowsPreceding, Expr: bigint(0)}}
		call.Args, call.Column = []expr.Expr{values[i]}, b.namer.NewColumn("nearest", values[i].Type())
		w.Calls, values[i] = append(w.Calls, call), b.field(j, call.Column, "v1")
	}
	keep := expr.Expr(both[isLeft])
	if join.Kind == plan.Inner {
		keep = expr.And(keep, values[len(values)-1])
	}
	result := &plan.Map{Input: filtered(w, keep)}
	for i := range joined.entries {
		output := b.output(joined.entries[i].name, values[i])
		result.Outputs, joined.entries[i].value = append(result.Outputs, output), output.Column
	}
	joined.node = result
}

// asofKeys returns the equalities of a join's condition, and then its one inequality.
func asofKeys(j *ast.Join, join *plan.Join) []asofKey {
	reads := func(side plan.Node, e expr.Expr) (found bool) {
		columns := side.Columns()
		expr.EachColumn(e, func(c *expr.Column) { found = found || slices.Contains(columns, c) })
		return found
	}
	var equal, unequal []asofKey
	for _, term := range expr.Conjuncts(join.On) {
		var key asofKey
		if call, ok := term.(*expr.Call); ok && len(call.Args) == 2 && !expr.Contains(term, isSubquery) {
			if key = (asofKey{call.Func.Op, call.Args[0], call.Args[1]}); reads(join.Right, key.left) {
				key = asofKey{key.op.Mirror(), key.right, key.left}
			}
		}
		switch {
		case key.left == nil || reads(join.Right, key.left) || reads(join.Left, key.right):
			fail(j, "each term of an ASOF join's condition must compare its left side with its right")
		case key.op == function.OpEqual || key.op == function.OpNotDistinct:
			equal = append(equal, key)
		case key.op.IsComparison() && key.op != function.OpNotEqual:
			unequal = append(unequal, key)
		default:
			fail(j, "an ASOF join compares only by =, IS NOT DISTINCT FROM, <, <=, > and >=")
		}
	}
	if len(unequal) != 1 {
		fail(j, "an ASOF join needs exactly one of <, <=, > and >= in its condition")
	}
	return append(equal, unequal...)
}

func isSubquery(e expr.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}
