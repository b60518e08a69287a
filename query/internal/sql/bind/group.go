package bind

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// grouping is the keys and aggregates of a selection.
type grouping struct {
	keys       exprList
	keyColumns []*expr.Column // once the GroupBy is built
	keyValues  exprList       // likewise: the keys without their tags
	sets       [][]int        // positions in keys
	tags       *keyTags
	// keyUnnests has the calls of UNNEST that the keys read, which run before the grouping.
	keyUnnests []*plan.Unnest
	// groupingCalls has the calls of GROUPING.
	groupingCalls []groupingCall

	aggregates []plan.Aggregate
	byArgument map[uint64][]int // positions in aggregates, by the hash of their arguments
}

// aggregateCall binds an aggregate, and returns the column that will hold its result. By SQL's rule it may belong to an
// enclosing query; which one shows in the counts of uses that binding its arguments raises.
func (b *binder) aggregateCall(e *ast.Call, name string, en *env) expr.Expr {
	var usesBefore []int
	for level := en; level != nil; level = level.outer {
		usesBefore = append(usesBefore, level.uses)
	}
	var a plan.Aggregate
	inner := clause{name: "the argument of an aggregate", noSubqueries: en.clause.noSubqueries}
	en.in(inner, func() { a = b.aggregate(e, name, en) })

	// The aggregate belongs to the innermost query whose columns it reads.
	owner := en
	for level, i := en, 0; level != nil; level, i = level.outer, i+1 {
		if level.uses != usesBefore[i] && level.from != nil {
			owner = level
			break
		}
	}
	if !owner.clause.aggregates {
		failAs(sqlstate.GroupingError, e, "an aggregate cannot be used in %s", owner.clause.name)
	}
	owner.sel.aggregateUses++
	return b.addVolatileOnce(owner.sel, e, &plan.GroupBy{Aggregates: []plan.Aggregate{a}}, func() *expr.Column {
		return b.addAggregate(&owner.sel.grouping, a)
	})
}

// aggregate binds a call of an aggregate, but for its column.
func (b *binder) aggregate(e *ast.Call, name string, en *env) plan.Aggregate {
	name, args := b.collatedAggregate(e, name, b.orderedQuantile(e, name, b.exprs(e.Args, en)))
	f, err := b.resolveAggregate(e, name, args)
	if err != nil {
		if evaluated := b.evaluateConstants(args); evaluated != nil {
			args = evaluated
			f, err = b.resolveAggregate(e, name, args)
		}
	}
	check(e, err)
	if e.Distinct && len(args) == 0 {
		fail(e, "DISTINCT needs an expression")
	}
	a := plan.Aggregate{Func: f, Distinct: e.Distinct && !f.IgnoresRepeats}
	for i, t := range f.Params {
		a.Args = append(a.Args, cast(e, args[i], t))
	}
	if order := b.sortKeys(e.OrderBy, en); f.Ordered {
		a.OrderBy = order
	}
	for i, key := range a.OrderBy {
		if a.Distinct && !followsFrom(key.Expr, a.Args) {
			fail(e.OrderBy[i].Expr, "with DISTINCT, ORDER BY must follow from the aggregate's arguments: equal values may differ in this key")
		}
	}
	if e.Filter != nil {
		a.Filter = b.condition(e.Filter, en)
	}
	// An overload may hold a constant argument itself, and not list it in Params. Such calls would look equal, so each
	// gets a column of its own.
	if len(args) > len(f.Params) {
		a.Column = b.namer.NewColumn(name, f.Result)
	}
	return a
}

// followsFrom reports whether e reads columns only through some arguments, or through what they are casts of.
func followsFrom(e expr.Expr, args []expr.Expr) bool {
	for _, arg := range args {
		for !expr.Equal(arg, e) {
			cast, ok := arg.(*expr.Call)
			if !ok || cast.Func.Op != function.OpCast {
				break
			}
			arg = cast.Args[0]
		}
		if expr.Equal(arg, e) {
			return true
		}
	}
	_, isColumn := e.(*expr.Column)
	return !isColumn && !slices.ContainsFunc(e.Children(), func(part expr.Expr) bool { return !followsFrom(part, args) })
}

// addAggregate returns the column of a, or of an equal aggregate that is already there.
func (b *binder) addAggregate(g *grouping, a plan.Aggregate) *expr.Column {
	if a.Column == nil {
		var hash uint64
		for _, arg := range append(slices.Clip(a.Args), a.Filter) {
			if arg != nil {
				hash = hash*31 + expr.Hash(arg)
			}
		}
		for _, i := range g.byArgument[hash] {
			if sameAggregate(&g.aggregates[i], &a) {
				return g.aggregates[i].Column
			}
		}
		if g.byArgument == nil {
			g.byArgument = map[uint64][]int{}
		}
		g.byArgument[hash] = append(g.byArgument[hash], len(g.aggregates))
		a.Column = b.namer.NewColumn(a.Func.Name, a.Func.Result)
	}
	g.aggregates = append(g.aggregates, a)
	return a.Column
}

func sameAggregate(a, b *plan.Aggregate) bool {
	return a.Func.Name == b.Func.Name && a.Func.Result.Equal(b.Func.Result) && a.Distinct == b.Distinct &&
		slices.EqualFunc(a.Args, b.Args, sameValue) && sameValue(a.Filter, b.Filter) && sameOrder(a.OrderBy, b.OrderBy)
}

// sameValue reports whether one of two expressions, which may be nil, can stand for the other.
func sameValue(a, b expr.Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	return expr.Equal(a, b) && !expr.Volatile(a)
}

func sameOrder(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b plan.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && sameValue(a.Expr, b.Expr)
	})
}

func (b *binder) groupBy(sel *selection) {
	g := sel.syntax.GroupBy
	switch {
	case g == nil:
	case g.All:
		for i, it := range sel.items {
			if !it.aggregated && !isConstant(it.value) {
				sel.addKey(i)
			}
		}
	default:
		sel.clause = clause{name: "GROUP BY", keys: true, unnest: true}
		sel.sets = b.groupingSets(g, sel)
	}
	if sel.takeKeyUnnests(); sel.keyUnnests != nil && g.All {
		fail(g, "GROUP BY ALL cannot tell whether to group by the result of UNNEST; name the keys")
	}
}

// takeKeyUnnests moves the calls of UNNEST that the keys need from sel.unnests to sel.keyUnnests.
func (sel *selection) takeKeyUnnests() {
	if sel.unnests == nil {
		return
	}
	needed := map[*expr.Column]bool{}
	need := func(e expr.Expr) { expr.EachColumn(e, func(c *expr.Column) { needed[c] = true }) }
	for _, key := range sel.keys.exprs {
		need(key)
	}
	for _, u := range slices.Backward(sel.unnests) {
		early := new(plan.Unnest)
		u.Lists = slices.DeleteFunc(u.Lists, func(list plan.Output) bool {
			if needed[list.Column] {
				need(list.Expr)
				early.Lists = append(early.Lists, list)
			}
			return needed[list.Column]
		})
		if u.Index != nil && (early.Lists != nil || needed[u.Index]) {
			unsupported(sel.syntax.GroupBy, "grouping by generate_subscripts, or by an UNNEST beside it,")
		}
		if early.Lists != nil {
			sel.keyUnnests = slices.Insert(sel.keyUnnests, 0, early)
		}
	}
	sel.unnests = slices.DeleteFunc(sel.unnests, func(u *plan.Unnest) bool { return len(u.Lists) == 0 })
}

// keyItem returns the item that an expression of GROUP BY names by its position or alias, or -1.
func (sel *selection) keyItem(e ast.Expr) int {
	if ref, ok := e.(*ast.ColumnRef); ok && len(ref.Qualifier) == 0 {
		columns := 0
		sel.from.each("", ref.Name, func(int) { columns++ })
		if columns != 1 {
			return sel.alias(ref.Name)
		}
	}
	return sel.ordinal(e, "GROUP BY")
}

// groupKey binds one expression of GROUP BY and returns its position among the keys.
func (b *binder) groupKey(e ast.Expr, sel *selection) int {
	i := sel.keyItem(e)
	if i < 0 {
		key := sel.keys.add(b.expr(e, &sel.env))
		if value := sel.keys.exprs[key]; isConstant(value) {
			for i, it := range sel.items {
				if expr.Equal(it.value, value) && ast.Shape(it.source) == ast.Shape(e) {
					sel.values.exprs[i] = value
				}
			}
		}
		return key
	}
	if sel.items[i].aggregated {
		failAs(sqlstate.GroupingError, e, "%q holds an aggregate or a window function, so it cannot be grouped by", sel.items[i].name)
	}
	return sel.addKey(i)
}

// addKey groups by the value of item i.
func (sel *selection) addKey(i int) int {
	it := &sel.items[i]
	if key := sel.keys.find(it.value); key >= 0 && sel.keys.exprs[key] != it.value && expr.Volatile(it.value) {
		it.keepApart(i) // each call of random() is a key of its own
	}
	key := sel.keys.add(it.value)
	sel.values.exprs[i] = sel.keys.exprs[key] // a constant key is recognised only by its address
	return key
}

// groupsBy reports whether a column of that name is a key.
func (sel *selection) groupsBy(name string) (is bool) {
	sel.from.each("", name, func(i int) { is = is || sel.keys.find(sel.from.entries[i].value) >= 0 })
	return is
}

func (b *binder) group(sel *selection, input plan.Node) plan.Node {
	for _, u := range sel.keyUnnests {
		u.Input, input = input, u
	}
	reduce := &plan.GroupBy{Input: input, Aggregates: sel.aggregates}
	sel.keyValues.exprs = mapped(sel.keys.exprs, untagged)
	for _, key := range sel.keyValues.exprs {
		output := b.output("", key)
		if output.Column.Name == "" {
			output.Column.Name = "key"
		}
		reduce.Keys, sel.keyColumns = append(reduce.Keys, output), append(sel.keyColumns, output.Column)
	}
	if len(sel.sets) > 1 || sel.groupingCalls != nil {
		return b.reduceEachSet(sel, reduce)
	}
	if reduce.Keys == nil && reduce.Aggregates == nil {
		return oneRow()
	}
	return reduce
}

// readKeys makes the nodes from top down to reduced, which were bound against FROM, read the keys instead.
func (sel *selection) readKeys(top, reduced plan.Node) {
	r := keyReader{sel: sel, ungrouped: make(map[*expr.Column]*entry, len(sel.from.entries))}
	for i := range sel.from.entries {
		if c, ok := sel.from.entries[i].value.(*expr.Column); ok && (r.ungrouped[c] == nil || sel.from.entries[i].usedAt != 0) {
			r.ungrouped[c] = &sel.from.entries[i]
		}
	}
	for _, u := range sel.keyUnnests {
		for _, list := range u.Lists {
			r.ungrouped[list.Column] = &entry{name: list.Column.Name}
		}
	}
	for node := top; node != reduced; node = *node.Inputs()[0] {
		r.node(node)
	}
}

type keyReader struct {
	sel       *selection
	ungrouped map[*expr.Column]*entry
}

func (r *keyReader) node(node plan.Node) {
	for _, place := range node.Exprs() {
		var missing *entry
		if *place, missing = r.rewrite(*place); missing != nil {
			failAs(sqlstate.GroupingError, cmp.Or(missing.usedAt, r.sel.syntax.Pos), "column %q must be in GROUP BY or inside an aggregate", missing.name)
		}
	}
}

// rewrite goes from the top down, so that GROUP BY a + b serves a + b although neither a nor b is a key. missing is the
// first column that e reads outside any key.
func (r *keyReader) rewrite(e expr.Expr) (_ expr.Expr, missing *entry) {
	if i := r.sel.keys.find(e); i >= 0 && (r.sel.keys.exprs[i] == e || isTagged(e) || !isConstant(e) || expr.Volatile(e)) {
		return r.sel.keyColumns[i], nil
	}
	switch e := e.(type) {
	case *expr.Column:
		missing = r.ungrouped[e]
	case *plan.Subquery:
		plan.Walk(e.Plan, r.node)
	}
	children := mapped(e.Children(), func(child expr.Expr) expr.Expr {
		child, lacks := r.rewrite(child)
		missing = cmp.Or(missing, lacks)
		return child
	})
	// A key that is written in another way serves where nothing else does.
	if missing != nil && r.sel.tags != nil {
		if i := r.sel.keyValues.find(untagged(e)); i >= 0 {
			return r.sel.keyColumns[i], nil
		}
	}
	if slices.Equal(children, e.Children()) {
		return e, missing
	}
	return e.WithChildren(children), missing
}
