package bind

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A selection is a SELECT being bound.
//
// Every clause is first bound against the columns of FROM, with each aggregate, window function and UNNEST standing as
// the column that will hold its result. Only then is it known whether the query groups; if so, the clauses that follow
// grouping are rewritten to read the keys.
type selection struct {
	env
	syntax *ast.Select

	items     []item
	itemIndex nameIndex
	// visible is how many items lend their aliases. While an item is bound it is those before it.
	visible int
	// values has the items' expressions, and then others that only ORDER BY and DISTINCT ON need.
	values exprList

	grouping
	windows []*plan.Window
	unnests []*plan.Unnest // by how deeply the calls nest
	// unnestDepth is the nesting of UNNEST calls in the argument being bound.
	unnestDepth int
	// aggregateUses counts the uses of aggregates and of window functions.
	aggregateUses int
	// volatileCalls has the column of each aggregate, window function or UNNEST that reads a volatile value.
	volatileCalls map[callSite]*expr.Column
	// windowSyntax has what each of windows was first written as.
	windowSyntax []ast.Window
}

// An item is a column of a select list.
type item struct {
	pos     ast.Pos
	name    string
	table   string // of a column that is not written with its table
	aliased bool
	source  ast.Expr // nil for a column of a *, which has its value from the start
	value   expr.Expr
	// aggregated is set if the item holds an aggregate or a window function.
	aggregated bool
	tag        string // set by keepApart
}

var (
	inSelect  = clause{name: "SELECT", aggregates: true, windows: true, unnest: true}
	inWhere   = clause{name: "WHERE"}
	inHaving  = clause{name: "HAVING", aggregates: true, aliasFirst: true}
	inQualify = clause{name: "QUALIFY", aggregates: true, windows: true}
	inOrderBy = clause{name: "ORDER BY", aggregates: true, windows: true}
)

// selectFrom binds a SELECT whose FROM clause has been bound.
func (b *binder) selectFrom(s *ast.Select, from *scope, orderBy []ast.OrderItem, outer *env) relation {
	sel := &selection{env: env{outer: outer, from: from}, syntax: s}
	sel.sel = sel
	b.selectList(sel)
	where := b.optionalCondition(s.Where, &sel.env, inWhere)
	b.groupBy(sel)
	having := b.optionalCondition(s.Having, &sel.env, inHaving)
	qualify := b.optionalCondition(s.Qualify, &sel.env, inQualify)
	if qualify != nil && sel.windows == nil {
		fail(s.Qualify, "QUALIFY needs a window function, in it or in the select list")
	}
	order := b.orderBy(orderBy, sel)
	distinctOn := mapped(s.DistinctOn, func(e ast.Expr) int { return b.selected(e, sel, "DISTINCT ON") })

	node := filtered(b.sampled(from.node, s.Sample), where)
	grouped := sel.sets != nil || sel.keys.exprs != nil || sel.aggregates != nil || sel.groupingCalls != nil || having != nil
	if grouped {
		node = b.group(sel, node)
	}
	reduced := node
	node = filtered(node, having)
	if s.KeepOrder && sel.windows != nil && plan.Sorted(node) {
		var position *expr.Column
		node, position = b.numbered(node, "position")
		order = append(order, orderKey{value: sel.values.add(position)})
	}
	for _, w := range sel.windows {
		w.Input, node = node, w
	}
	node = filtered(node, qualify)
	for _, u := range sel.unnests {
		u.Input, node = node, u
	}
	projection := b.project(sel, node)
	r := relation{names: mapped(sel.items, func(it item) string { return it.name }), items: sel.items}
	if grouped {
		sel.readKeys(projection, reduced)
	} else if sel.unnests == nil {
		r.key = sel.keyPositions()
	}
	r.node, r.columns = b.finish(sel, projection, distinctOn, order)
	return r
}

func (b *binder) optionalCondition(e ast.Expr, en *env, c clause) expr.Expr {
	if e == nil {
		return nil
	}
	en.clause = c
	return b.condition(e, en)
}

func filtered(node plan.Node, predicate expr.Expr) plan.Node {
	if predicate == nil {
		return node
	}
	return &plan.Filter{Input: node, Predicate: predicate}
}

func (b *binder) selectList(sel *selection) {
	sel.clause = inSelect
	sel.items = b.expandItems(sel.syntax.Items, &sel.env)
	if len(sel.items) == 0 {
		fail(sel.syntax, "the select list has no columns")
	}
	sel.tags = newKeyTags(sel)
	sel.values.exprs = make([]expr.Expr, 0, len(sel.items))
	for i := 0; i < len(sel.items); i++ {
		if fields := b.structItems(&sel.items[i], &sel.env); fields != nil {
			if sel.tags != nil && len(sel.tags.items) > 0 {
				unsupported(fields[0].pos, "UNNEST of a STRUCT beside grouping sets that name the select list")
			}
			sel.items, sel.itemIndex = slices.Replace(sel.items, i, i+1, fields...), nameIndex{}
		}
		it, before := &sel.items[i], sel.aggregateUses
		b.bindItem(it, &sel.env)
		sel.tags.tagItem(i, it)
		it.aggregated = sel.aggregateUses > before
		sel.values.exprs, sel.visible = append(sel.values.exprs, it.value), i+1
	}
}

// eachItem visits the visible items that have a name.
func (sel *selection) eachItem(name string, visit func(i int)) {
	sel.itemIndex.each(name, len(sel.items), func(i int) string { return sel.items[i].name }, func(i int) {
		if i < sel.visible {
			visit(i)
		}
	})
}

// onlyItem returns the item that has a name, or -1 if none or several have.
func (sel *selection) onlyItem(name string) int {
	found, count := -1, 0
	sel.eachItem(name, func(i int) { found, count = i, count+1 })
	if count != 1 {
		return -1
	}
	return found
}

// alias returns the last item that has name as its alias, or -1. sel may be nil.
func (sel *selection) alias(name string) int {
	found := -1
	if sel != nil {
		sel.eachItem(name, func(i int) {
			if sel.items[i].aliased {
				found = i
			}
		})
	}
	return found
}

func (b *binder) expandAlias(ref *ast.ColumnRef, i int, level *env) (e expr.Expr) {
	sel := level.sel
	it := &sel.items[i]
	level.uses++
	if it.source == nil {
		return it.value
	}
	if sel.keyUnnests != nil && level.clause.aggregates && slices.Contains(sel.keys.exprs, it.value) {
		return it.value // it will read the key
	}
	if plan.VolatileExpr(it.value) {
		if level.clause.aggregates && slices.Contains(sel.keys.exprs, it.value) {
			return it.value // it will read the key
		}
		fail(ref, "the alias %q changes each time it is computed; to use it again, compute it in a subquery", it.name)
	}
	// The item's own names mean what they meant in the select list.
	c, visible, parameters := level.clause, sel.visible, level.parameters
	c.aliasFirst, sel.visible, level.parameters = false, i, nil
	level.in(c, func() { b.rebind(func() { e = b.expr(it.source, level) }) })
	sel.visible, level.parameters = visible, parameters
	if it.tag != "" && (c.keys || c.aggregates) {
		return &expr.Tagged{X: e, Tag: it.tag}
	}
	return e
}

// ordinal returns the item that a number in ORDER BY or GROUP BY stands for, or -1 if e is no number.
func (sel *selection) ordinal(e ast.Expr, place string) int {
	literal, ok := e.(*ast.Literal)
	if !ok || literal.Kind != ast.Integer {
		return -1
	}
	n, err := strconv.Atoi(literal.Text)
	if err != nil || n < 1 || n > len(sel.items) {
		failAs(sqlstate.InvalidColumnReference, e, "%s %s is out of range: the columns are numbered from 1 to %d", place, literal.Text, len(sel.items))
	}
	return n - 1
}

// selected returns the position in sel.values of a key of ORDER BY or DISTINCT ON, adding it if it is new.
func (b *binder) selected(e ast.Expr, sel *selection, place string) int {
	if position, ok := e.(*ast.Positional); ok {
		e = &ast.Literal{Pos: position.Pos, Kind: ast.Integer, Text: strconv.Itoa(position.N)}
	}
	if i := sel.ordinal(e, place); i >= 0 {
		return i
	}
	if key := b.collatedItem(e, sel, place); key != nil {
		return sel.values.add(key)
	}
	switch e := e.(type) {
	case *ast.ColumnRef:
		if len(e.Qualifier) > 0 {
			break
		}
		if i := sel.alias(e.Name); i >= 0 {
			return i
		}
		// A Frame's order comes before its select list, in which s.a must not hide the column a.
		columns := 0
		if sel.syntax.KeepOrder {
			sel.from.each("", e.Name, func(int) { columns++ })
		}
		if i := sel.onlyItem(e.Name); i >= 0 && columns != 1 {
			return i
		}
	case *ast.Literal:
		if e.Kind != ast.Null && !b.Settings.OrderByConstants {
			fail(e, "%s a constant has no effect; a name takes double quotes", place)
		}
	case *ast.Param:
		fail(e, "%s a parameter has no effect: it is a value, and cannot name a column", place)
	}
	sel.clause = inOrderBy
	sel.clause.name = place
	return sel.values.add(b.expr(e, &sel.env))
}

// An orderKey is a sort key whose expression is still a position in selection.values.
type orderKey struct {
	plan.SortKey
	value int
}

func (b *binder) orderBy(items []ast.OrderItem, sel *selection) (keys []orderKey) {
	for _, o := range items {
		if repeated, ok := o.Expr.(*ast.Repeated); ok {
			for _, each := range b.repeat(repeated, "", &sel.env) {
				keys = append(keys, orderKey{b.sortKey(o, nil), b.selected(each.Expr, sel, "ORDER BY")})
			}
		} else if star, ok := o.Expr.(*ast.Star); !ok {
			keys = append(keys, orderKey{b.sortKey(o, nil), b.selected(o.Expr, sel, "ORDER BY")})
		} else if star.Table != "" || star.Exclude != nil || star.Replace != nil {
			unsupported(star, "this form of * in ORDER BY")
		} else {
			for i := range sel.items {
				keys = append(keys, orderKey{b.sortKey(o, nil), i})
			}
		}
	}
	return keys
}

func (b *binder) descends(o ast.OrderItem) bool {
	return o.Direction == ast.Descending || o.Direction == ast.DefaultDirection && b.Settings.Descending
}

func (b *binder) sortKey(o ast.OrderItem, e expr.Expr) plan.SortKey {
	key := plan.SortKey{Expr: e, Descending: b.descends(o), NullsFirst: o.Nulls == ast.NullsFirst}
	if o.Nulls == ast.DefaultNulls {
		key.NullsFirst = key.Descending && b.Settings.NullsFirstDescending || !key.Descending && b.Settings.NullsFirstAscending
	}
	return key
}

func (b *binder) sortKeys(items []ast.OrderItem, en *env) []plan.SortKey {
	return mapped(items, func(o ast.OrderItem) plan.SortKey { return b.sortKey(o, b.expr(o.Expr, en)) })
}

func (b *binder) project(sel *selection, input plan.Node) *plan.Map {
	values := sel.values.exprs
	return mapTo(input, values, b.newColumns(len(values), func(i int) (string, column.Type) {
		if i < len(sel.items) {
			return sel.items[i].name, collatedType(values[i])
		}
		return "order", collatedType(values[i])
	}))
}

func mapTo(input plan.Node, values []expr.Expr, columns []*expr.Column) *plan.Map {
	m := &plan.Map{Input: input, Outputs: make([]plan.Output, len(values))}
	for i, value := range values {
		m.Outputs[i] = plan.Output{Column: columns[i], Expr: value}
	}
	return m
}

// keyPositions returns where the select list has the primary key of FROM, if it has all of it.
func (sel *selection) keyPositions() []int {
	positions := mapped(sel.from.key, func(part expr.Expr) int { return slices.Index(sel.values.exprs[:len(sel.items)], part) })
	if slices.Contains(positions, -1) {
		return nil
	}
	return positions
}

// finish applies DISTINCT and ORDER BY, and drops the values that only they needed.
func (b *binder) finish(sel *selection, projection *plan.Map, distinctOn []int, order []orderKey) (plan.Node, []*expr.Column) {
	node, columns, width := plan.Node(projection), projection.Columns(), len(sel.items)
	sortKeys := func() []plan.SortKey {
		return mapped(order, func(key orderKey) plan.SortKey {
			key.Expr = columns[key.value]
			return key.SortKey
		})
	}
	if sel.syntax.Distinct && distinctOn == nil {
		if len(columns) == width {
			node, columns = b.distinct(node, columns)
		} else {
			distinctOn = sequence(width)
		}
	}
	if distinctOn != nil {
		node = b.firstOfEach(sel.syntax, node, mapped(distinctOn, func(i int) expr.Expr { return columns[i] }), sortKeys())
	}
	if order != nil {
		node = &plan.Sort{Input: node, Keys: sortKeys()}
	}
	if len(columns) > width || distinctOn != nil {
		columns = columns[:width:width]
		node = mapTo(node, expr.Columns(columns), columns)
	}
	return node, columns
}

func (b *binder) distinct(input plan.Node, columns []*expr.Column) (plan.Node, []*expr.Column) {
	keys := b.copyColumns(columns)
	return &plan.GroupBy{Input: input, Keys: mapTo(input, expr.Columns(columns), keys).Outputs}, keys
}

// firstOfEach keeps the first row, in some order, of each partition.
func (b *binder) firstOfEach(at ast.Node, input plan.Node, partition []expr.Expr, order []plan.SortKey) plan.Node {
	w, number := b.numbered(input, "row_number")
	w.Partition, w.Order = partition, order
	return filtered(w, b.call(at, "=", number, bigint(1)))
}

func (b *binder) numbered(input plan.Node, name string) (*plan.Window, *expr.Column) {
	call := plan.WindowCall{Kind: plan.RowNumber}
	call.Column = b.namer.NewColumn(name, column.BigInt)
	return &plan.Window{Input: input, Calls: []plan.WindowCall{call}}, call.Column
}

// An exprList is expressions among which an equal one can be found.
type exprList struct {
	exprs  []expr.Expr
	byHash map[uint64][]int
	hashed int
}

// find returns the position of an expression equal to e, or -1.
func (l *exprList) find(e expr.Expr) int {
	if len(l.exprs) <= 16 {
		return slices.IndexFunc(l.exprs, func(other expr.Expr) bool { return other == e || expr.Equal(other, e) })
	}
	if l.byHash == nil {
		l.byHash = map[uint64][]int{}
	}
	for ; l.hashed < len(l.exprs); l.hashed++ {
		hash := expr.Hash(l.exprs[l.hashed])
		l.byHash[hash] = append(l.byHash[hash], l.hashed)
	}
	for _, i := range l.byHash[expr.Hash(e)] {
		if l.exprs[i] == e || expr.Equal(l.exprs[i], e) {
			return i
		}
	}
	return -1
}

// add returns the position of e, which it appends unless an equal expression is there.
func (l *exprList) add(e expr.Expr) int {
	if i := l.find(e); i >= 0 {
		return i
	}
	l.exprs = append(l.exprs, e)
	return len(l.exprs) - 1
}
