package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// maxGroupingSets is a CUBE of twelve keys. Each set is a grouping of its own.
const maxGroupingSets = 1 << 12

const maxGroupingArguments = 63

// groupingSets binds the keys of GROUP BY and returns the sets of them that it groups by.
func (b *binder) groupingSets(g *ast.GroupBy, sel *selection) [][]int {
	sets := [][]int{nil}
	for _, element := range g.Items {
		sets = product(g, sets, b.setsOf(g, element, sel))
	}
	return sets
}

// product joins each set of a with each of b. It may reuse a's memory.
func product(at ast.Node, a, b [][]int) (sets [][]int) {
	limitSets(at, len(a)*len(b))
	for _, left := range a {
		if len(b) > 1 {
			left = slices.Clip(left)
		}
		for _, right := range b {
			sets = append(sets, append(left, right...))
		}
	}
	return sets
}

func limitSets(at ast.Node, n int) {
	if n > maxGroupingSets {
		failAs(sqlstate.StatementTooComplex, at, "GROUP BY has more than %d grouping sets", maxGroupingSets)
	}
}

func (b *binder) setsOf(at ast.Node, g ast.Grouping, sel *selection) (sets [][]int) {
	if g.Kind == ast.GroupExprs {
		return [][]int{mapped(g.Exprs, func(e ast.Expr) int { return b.groupKey(e, sel) })}
	}
	if g.Kind != ast.GroupingSets {
		sets = [][]int{nil}
	}
	for _, item := range g.Items {
		switch inner := b.setsOf(at, item, sel); g.Kind {
		case ast.Rollup:
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], inner[0]))
		case ast.Cube:
			sets = product(at, sets, [][]int{inner[0], nil})
		default:
			sets = append(sets, inner...)
		}
		limitSets(at, len(sets))
	}
	return sets
}

// A groupingCall is GROUPING(args): a bit for each argument, set where the row's grouping set leaves it out.
// With no arguments it takes all the keys.
type groupingCall struct {
	pos    ast.Pos
	column *expr.Column
	args   []expr.Expr
}

func (b *binder) groupingCall(e *ast.Call, en *env) expr.Expr {
	if !en.clause.aggregates || en.sel.syntax.GroupBy == nil {
		failAs(sqlstate.GroupingError, e, "GROUPING can only be used on the result of a GROUP BY")
	}
	wantArguments(e, 0, maxGroupingArguments)
	call := groupingCall{pos: e.Pos, column: b.namer.NewColumn("grouping", column.BigInt)}
	en.in(clause{name: "GROUPING", keys: true}, func() { call.args = b.exprs(e.Args, en) })
	en.sel.aggregateUses++
	en.sel.groupingCalls = append(en.sel.groupingCalls, call)
	return call.column
}

func (c groupingCall) valueFor(sel *selection, grouped []expr.Expr) expr.Expr {
	var bits int64
	if c.args == nil && len(sel.keys.exprs) > maxGroupingArguments {
		failAs(sqlstate.GroupingError, c.pos, "GROUPING has bits for only %d keys", maxGroupingArguments)
	} else if c.args == nil {
		c.args = sel.keys.exprs
	}
	for _, arg := range c.args {
		key := sel.keys.find(arg)
		if key < 0 {
			key = sel.keyValues.find(untagged(arg))
		}
		if key < 0 {
			failAs(sqlstate.GroupingError, c.pos, "each argument of GROUPING must be in GROUP BY")
		}
		bits <<= 1
		if grouped[key] == nil {
			bits |= 1
		}
	}
	return bigint(bits)
}

// reduceEachSet computes the keys and arguments of a GroupBy once, and reduces them by each grouping set.
func (b *binder) reduceEachSet(sel *selection, all *plan.GroupBy) plan.Node {
	shared, positions := &plan.Map{Input: all.Input}, map[expr.Expr]int{}
	for _, place := range all.Exprs() {
		if _, seen := positions[*place]; !seen {
			positions[*place] = len(shared.Outputs)
			shared.Outputs = append(shared.Outputs, b.output("", *place))
		}
	}
	label, union := &plan.Label{Name: "grouping sets", GroupingSets: true}, &plan.Union{Out: all.Columns()}
	for _, call := range sel.groupingCalls {
		union.Out = append(union.Out, call.column)
	}
	if sel.sets == nil {
		sel.sets = [][]int{sequence(len(all.Keys))}
	}
	for _, set := range sel.sets {
		input := b.reference(label, shared.Columns())
		read := func(e expr.Expr) expr.Expr {
			if _, literal := e.(*expr.Literal); literal || e == nil {
				return e
			}
			return input.Out[positions[e]]
		}
		reduce, values := b.reduceSet(all, set, read)
		reduce.Input = input
		for _, call := range sel.groupingCalls {
			values = append(values, call.valueFor(sel, values))
		}
		for i, key := range all.Keys {
			if values[i] == nil {
				values[i] = null(key.Column.Of)
			}
		}
		part := mapTo(reduce, values, b.copyColumns(union.Out))
		if len(reduce.Columns()) == 0 {
			part.Input = oneRow()
		}
		union.Parts = append(union.Parts, part)
	}
	return &plan.With{Label: label, Shared: shared, Input: union}
}

// reduceSet copies a GroupBy with only some of its keys. values has what stands for each column of the original, and is
// nil for a key that is left out.
func (b *binder) reduceSet(all *plan.GroupBy, set []int, read func(expr.Expr) expr.Expr) (reduce *plan.GroupBy, values []expr.Expr) {
	reduce, values = new(plan.GroupBy), make([]expr.Expr, len(all.Keys))
	for _, i := range set {
		if values[i] == nil {
			key := b.output(all.Keys[i].Column.Name, read(all.Keys[i].Expr))
			reduce.Keys, values[i] = append(reduce.Keys, key), key.Column
		}
	}
	for _, a := range all.Aggregates {
		a.Column = b.namer.NewColumn(a.Column.Name, a.Column.Of)
		a.Args, a.Filter = mapped(a.Args, read), read(a.Filter)
		a.OrderBy = mapped(a.OrderBy, func(key plan.SortKey) plan.SortKey {
			key.Expr = read(key.Expr)
			return key
		})
		reduce.Aggregates, values = append(reduce.Aggregates, a), append(values, a.Column)
	}
	return reduce, values
}
