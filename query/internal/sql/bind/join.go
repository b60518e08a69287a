package bind

import (
	"slices"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

var joinKinds = [...]plan.JoinKind{
	ast.InnerJoin: plan.Inner, ast.CrossJoin: plan.Inner, ast.LeftJoin: plan.Left, ast.RightJoin: plan.Right,
	ast.FullJoin: plan.Full, ast.SemiJoin: plan.Semi, ast.AntiJoin: plan.Anti,
}

// A joinPair is two values that a join equates.
type joinPair struct {
	at          ast.Node
	left, right expr.Expr
	// merged marks two columns that become one. They are at these positions in their scopes.
	merged          bool
	leftAt, rightAt int
}

// join joins a bound left side with the right side of j.
func (b *binder) join(left *scope, j *ast.Join, outer *env) *scope {
	lateral := &env{outer: outer, from: left, clause: clause{name: "FROM"}}
	right := b.tableRef(j.Right, lateral)
	if lateral.uses > 0 && (j.Kind == ast.RightJoin || j.Kind == ast.FullJoin) {
		fail(j.Right, "the right side of a RIGHT or FULL join cannot use the columns of its left side")
	}
	if lateral.uses > 0 && (j.AsOf || j.Kind == ast.PositionalJoin) {
		unsupported(j, "an ASOF or POSITIONAL join whose right side uses the columns of its left")
	}
	if j.Kind == ast.PositionalJoin {
		return &scope{node: b.positionalJoin(j, left.node, right.node), entries: append(left.entries, right.entries...)}
	}
	node := &plan.Join{Kind: joinKinds[j.Kind], Left: left.node, Right: right.node}
	pairs := b.joinPairs(j, left, right, outer)
	// The left scope is spent, so a long chain of joins can grow one list.
	joined := &scope{node: node, entries: append(left.entries, right.entries...)}
	terms := mapped(pairs, func(p joinPair) expr.Expr { return b.call(p.at, "=", p.left, p.right) })
	if last := len(pairs) - 1; j.AsOf && j.On == nil && last >= 0 {
		terms[last] = b.call(pairs[last].at, ">=", pairs[last].left, pairs[last].right)
	}
	if j.On != nil {
		terms = append(terms, b.condition(j.On, &env{outer: outer, from: joined, clause: clause{name: "a join's condition"}}))
	}
	node.On = expr.And(terms...)

	if j.AsOf {
		b.asofJoin(j, node, joined, len(left.entries))
		if j.Kind == ast.SemiJoin || j.Kind == ast.AntiJoin {
			return &scope{node: joined.node, entries: joined.entries[:len(left.entries)]}
		}
		for i, p := range pairs {
			if p.merged {
				pairs[i].left, pairs[i].right = joined.entries[p.leftAt].value, joined.entries[len(left.entries)+p.rightAt].value
			}
		}
		merge(joined, j.Kind, pairs, len(left.entries))
		return joined
	}
	if j.Kind == ast.SemiJoin || j.Kind == ast.AntiJoin {
		left.node = node
		return left
	}
	_, isFunction := j.Right.(*ast.TableFunc)
	if u, ok := right.node.(*plan.Unnest); ok && isFunction && node.Kind == plan.Inner {
		u.Input = left.node // in place of one empty row, which needs no join at all
		joined.node = filtered(u, node.On)
	}
	if pairs != nil {
		merge(joined, j.Kind, pairs, len(left.entries))
	}
	if j.OnKeys && (j.Kind == ast.InnerJoin || j.Kind == ast.LeftJoin) {
		joined.key = left.key
	}
	return joined
}

// positionalJoin pairs the rows of two sides in their order, and pads the shorter with NULLs.
func (b *binder) positionalJoin(at ast.Node, left, right plan.Node) plan.Node {
	lefts, leftNumber := b.numbered(left, "position")
	rights, rightNumber := b.numbered(right, "position")
	paired := &plan.Join{Kind: plan.Full, Left: lefts, Right: rights, On: b.call(at, "=", leftNumber, rightNumber)}
	return &plan.Sort{Input: paired, Keys: []plan.SortKey{{Expr: coalesce(at, leftNumber, rightNumber)}}}
}

func (b *binder) joinPairs(j *ast.Join, left, right *scope, outer *env) []joinPair {
	switch {
	case j.Natural:
		return usingPairs(sharedNames(j, left, right), left, right)
	case j.OnKeys:
		if left.key == nil || right.key == nil || len(left.key) != len(right.key) {
			fail(j, "a join that names no columns needs a primary key of the same length on each side")
		}
		pairs := make([]joinPair, len(left.key))
		for i := range pairs {
			pairs[i] = pairOf(j, left, right, left.key[i], right.key[i])
		}
		return pairs
	case j.Pairs != nil:
		side := func(s *scope) *env { return &env{outer: outer, from: s, clause: clause{name: "a join's condition"}} }
		return mapped(j.Pairs, func(p ast.JoinPair) joinPair {
			return pairOf(j, left, right, b.expr(p.Left, side(left)), b.expr(p.Right, side(right)))
		})
	}
	return usingPairs(j.Using, left, right)
}

func sharedNames(j *ast.Join, left, right *scope) (names []ast.Ident) {
	for _, e := range left.entries {
		if !e.hidden && right.find(j, "", e.name) >= 0 {
			names = append(names, ast.Ident{Pos: j.Pos, Name: e.name})
		}
	}
	if names == nil {
		fail(j, "the two sides of this NATURAL join have no column name in common")
	}
	return names
}

func usingPairs(names []ast.Ident, left, right *scope) []joinPair {
	return mapped(names, func(id ast.Ident) joinPair {
		find := func(s *scope, side string) int {
			i := s.find(id, "", id.Name)
			if i < 0 {
				failAs(sqlstate.UndefinedColumn, id, "the %s side of the join has no column %q%s", side, id.Name, suggest(id.Name, s.names()))
			}
			return i
		}
		l, r := find(left, "left"), find(right, "right")
		return joinPair{at: id, left: left.entries[l].value, right: right.entries[r].value, merged: true, leftAt: l, rightAt: r}
	})
}

// pairOf pairs two values, and merges them if they are columns of one name.
func pairOf(at ast.Node, left, right *scope, l, r expr.Expr) joinPair {
	position := func(s *scope, value expr.Expr) int {
		return slices.IndexFunc(s.entries, func(e entry) bool { return e.value == value && !e.hidden })
	}
	p := joinPair{at: at, left: l, right: r, leftAt: position(left, l), rightAt: position(right, r)}
	p.merged = p.leftAt >= 0 && p.rightAt >= 0 && sameName(left.entries[p.leftAt].name, right.entries[p.rightAt].name)
	return p
}

// merge leaves one visible column for each merged pair, where the left one was.
func merge(joined *scope, kind ast.JoinKind, pairs []joinPair, leftWidth int) {
	replacements := map[int]expr.Expr{}
	for _, p := range pairs {
		if !p.merged {
			continue
		}
		joined.entries[leftWidth+p.rightAt].hidden = true
		switch kind {
		case ast.RightJoin:
			replacements[p.leftAt] = p.right
		case ast.FullJoin:
			replacements[p.leftAt] = coalesce(p.at, p.left, p.right)
		default:
		}
	}
	if len(replacements) == 0 {
		return
	}
	entries := make([]entry, 0, len(joined.entries)+len(replacements))
	for i, e := range joined.entries {
		if value := replacements[i]; value != nil {
			entries, e.hidden = append(entries, entry{name: e.name, value: value}), true
		}
		entries = append(entries, e)
	}
	*joined = scope{node: joined.node, entries: entries}
}
