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

// An asofCondition is the condition of an ASOF join, taken apart.
type asofCondition struct {
	// keys has the equalities, and then the one inequality.
	keys []asofKey
	// eligible has the terms that read only the right side, and so choose among its rows. residual has the other terms,
	// which the nearest row must pass.
	eligible, residual []expr.Expr
}

// asofJoin pairs each left row with the nearest right row. It gives joined a new node, and its entries, of which the
// first leftWidth are the left side's, new values.
func (b *binder) asofJoin(j *ast.Join, join *plan.Join, joined *scope, leftWidth int) {
	c := asofConditionOf(j, join)
	values := mapped(joined.entries, func(e entry) expr.Expr { return e.value })
	if c.residual == nil && (join.Kind == plan.Inner || join.Kind == plan.Left) {
		joined.node, values = b.nearest(j, join, c, values, leftWidth)
	} else {
		joined.node, values = b.joinNearest(j, join, c, values)
	}
	for i := range joined.entries {
		joined.entries[i].value = values[i]
	}
}

// joinNearest is nearest for any kind of join. It numbers the right rows, finds the number of each left row's nearest,
// and leaves the rest to an ordinary join on that number.
func (b *binder) joinNearest(j *ast.Join, join *plan.Join, c asofCondition, values []expr.Expr) (plan.Node, []expr.Expr) {
	rows, number := b.numbered(join.Right, "position")
	label, rightColumns, leftColumns := &plan.Label{Name: "asof"}, rows.Columns(), join.Left.Columns()
	searched, fetched := b.reference(label, rightColumns), b.reference(label, rightColumns)

	inSearched := replacer(rightColumns, expr.Columns(searched.Out))
	search := asofCondition{eligible: mapped(c.eligible, inSearched), keys: mapped(c.keys, func(key asofKey) asofKey {
		return asofKey{key.op, key.left, inSearched(key.right)}
	})}
	left, found := b.nearest(j, &plan.Join{Kind: plan.Left, Left: join.Left, Right: searched}, search,
		append(expr.Columns(leftColumns), inSearched(number)), len(leftColumns))

	inResult := replacer(slices.Concat(leftColumns, rightColumns), slices.Concat(found[:len(leftColumns)], expr.Columns(fetched.Out)))
	terms := append(mapped(c.residual, inResult), b.call(j, "=", found[len(leftColumns)], inResult(number)))
	result := &plan.Join{Kind: join.Kind, Left: left, Right: fetched, On: expr.And(terms...)}
	return &plan.With{Label: label, Shared: rows, Input: result}, mapped(values, inResult)
}

// replacer returns a function that puts values in the place of some columns.
func replacer(columns []*expr.Column, values []expr.Expr) func(expr.Expr) expr.Expr {
	return func(e expr.Expr) expr.Expr {
		return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
			if c, ok := e.(*expr.Column); ok {
				if i := slices.Index(columns, c); i >= 0 {
					return values[i]
				}
			}
			return e
		})
	}
}

// nearest returns the rows of an inner or left ASOF join, with a column for each of some values, of which the first
// leftWidth read the left side. It sorts the rows of both sides together, and a window hands each right row on to the
// left rows that follow it.
func (b *binder) nearest(j *ast.Join, join *plan.Join, c asofCondition, wanted []expr.Expr, leftWidth int) (plan.Node, []expr.Expr) {
	keys, known := c.keys, c.eligible
	isLeft := len(keys)
	var lefts, rights []expr.Expr
	for _, key := range keys {
		lefts, rights = append(lefts, key.left), append(rights, key.right)
		if key.op != function.OpNotDistinct {
			known = append(known, b.call(j, "isnotnull", key.right))
		}
	}
	lefts, rights = append(lefts, boolean(true)), append(rights, boolean(false))
	// Each value of a right row is wrapped, so that the window hands on its NULLs too. A last one marks a match.
	for i, e := range append(slices.Clip(wanted), boolean(true)) {
		if i < leftWidth {
			lefts, rights = append(lefts, e), append(rights, null(e.Type()))
		} else {
			wrapped := b.row(j, []expr.Expr{e})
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
		NeedsPart: [2]bool{true, join.Kind == plan.Inner},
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
	for i, e := range wanted {
		result.Outputs = append(result.Outputs, b.output(expr.String(e), values[i]))
	}
	return result, expr.Columns(result.Columns())
}

func asofConditionOf(j *ast.Join, join *plan.Join) (c asofCondition) {
	reads := func(side plan.Node, e expr.Expr) (found bool) {
		columns := side.Columns()
		expr.EachColumn(e, func(c *expr.Column) { found = found || slices.Contains(columns, c) })
		return found
	}
	var unequal []asofKey
	for _, term := range expr.Conjuncts(join.On) {
		var key asofKey
		if call, ok := term.(*expr.Call); ok && len(call.Args) == 2 {
			if key = (asofKey{call.Func.Op, call.Args[0], call.Args[1]}); reads(join.Right, key.left) {
				key = asofKey{key.op.Mirror(), key.right, key.left}
			}
		}
		switch {
		case expr.Contains(term, isSubquery):
			unsupported(j, "a subquery in the condition of an ASOF join")
		case !reads(join.Left, term):
			c.eligible = append(c.eligible, term)
		case key.left == nil || key.op == function.OpOther || reads(join.Right, key.left) || reads(join.Left, key.right) || !reads(join.Right, term):
			c.residual = append(c.residual, term)
		case key.op == function.OpEqual || key.op == function.OpNotDistinct:
			c.keys = append(c.keys, key)
		case key.op.IsComparison() && key.op != function.OpNotEqual:
			unequal = append(unequal, key)
		default:
			fail(j, "an ASOF join compares only by =, IS NOT DISTINCT FROM, <, <=, > and >=")
		}
	}
	if len(unequal) != 1 {
		fail(j, "an ASOF join needs exactly one of <, <=, > and >= in its condition")
	}
	c.keys = append(c.keys, unequal...)
	return c
}

func isSubquery(e expr.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}
