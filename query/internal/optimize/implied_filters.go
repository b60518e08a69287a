package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxImplied bounds the transitive predicates that one join key gets.
const maxImplied = 8

// addImplied gives each side of a join the filters that follow from the join's condition: transitive predicates, and
// the part of an OR that reads one side.
func (p *joinPush) addImplied(join *plan.Join) {
	give := func(term expr.Expr) {
		if p.rightColumns.readBy(term) {
			p.right = append(p.right, term)
		} else if filtersLeft(join.Kind) {
			p.left = append(p.left, term)
		}
	}
	var keys []*expr.Column
	for _, term := range p.on {
		if a, b, ok := equalColumns(term); ok {
			keys = append(keys, a, b)
		}
		for _, side := range []reach{inside, outside} {
			if implied := p.onOneSide(term, side); implied != nil {
				give(implied)
			}
		}
	}
	if len(keys) > 0 {
		known := slices.Concat(p.on, p.left, p.right)
		acrossKeys(keys, appendKnown(appendKnown(known, join.Left), join.Right), give)
	}
}

// onOneSide returns what a condition over both sides asks of one of them, or nil:
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) asks a.x = 1 OR a.x = 3.
func (p *joinPush) onOneSide(condition expr.Expr, side reach) expr.Expr {
	logic, ok := condition.(*expr.Logic)
	if !ok {
		if p.rightColumns.reach(condition) == side {
			return p.prefilter(condition)
		}
		return nil
	}
	var parts []expr.Expr
	for _, term := range logic.Terms {
		if part := p.onOneSide(term, side); part != nil {
			parts = append(parts, part)
		} else if logic.Or {
			return nil
		}
	}
	if logic.Or {
		return factor(parts)
	}
	return expr.And(parts...)
}

// appendKnown appends terms that hold for every row of a node.
func appendKnown(known []expr.Expr, node plan.Node) []expr.Expr {
	switch n := node.(type) {
	case *plan.Filter:
		return appendKnown(append(known, expr.Conjuncts(n.Predicate)...), n.Input)
	case *plan.Join:
		if n.Kind == plan.Inner {
			known = appendKnown(append(known, expr.Conjuncts(n.On)...), n.Right)
		}
		if n.Kind != plan.Full {
			known = appendKnown(known, n.Left)
		}
	}
	return known
}

// acrossKeys gives, for each key, the known restrictions of the columns that equal it:
// from a = b AND a < 5 follows b < 5.
func acrossKeys(keys []*expr.Column, known []expr.Expr, give func(expr.Expr)) {
	if !slices.ContainsFunc(known, func(term expr.Expr) bool { return restricted(term) != nil }) {
		return
	}
	equal := equivalence{}
	for _, term := range known {
		if a, b, ok := equalColumns(term); ok {
			equal.join(a.ID, b.ID)
		}
	}
	restrictions := map[expr.ColumnID][]expr.Expr{}
	for _, term := range known {
		if c := restricted(term); c != nil {
			class := equal.find(c.ID)
			restrictions[class] = append(restrictions[class], term)
		}
	}
	for _, key := range keys {
		given := 0
		for _, term := range restrictions[equal.find(key.ID)] {
			if given == maxImplied {
				break
			}
			if c := restricted(term); c.ID != key.ID {
				give(substitution{c.ID: key}.apply(term))
				given++
			}
		}
	}
}

// restricted returns the column that a term compares with constants, or nil. Such a term cannot
// tell apart values that are equal, as other functions can tell 0.0 from -0.0.
func restricted(term expr.Expr) *expr.Column {
	if c, _ := membership(term); c != nil {
		return c
	}
	if op, args := operation(term); function.OpNotEqual <= op && op <= function.OpGreaterOrEqual && !fallibleOrVolatile(term) {
		for i, arg := range args {
			if c, ok := arg.(*expr.Column); ok && isConstant(args[1-i]) {
				return c
			}
		}
	}
	return nil
}

// An equivalence is a union-find forest of columns.
type equivalence map[expr.ColumnID]expr.ColumnID

func (e equivalence) find(id expr.ColumnID) expr.ColumnID {
	parent, ok := e[id]
	if !ok {
		return id
	}
	e[id] = e.find(parent)
	return e[id]
}

func (e equivalence) join(a, b expr.ColumnID) {
	if a, b = e.find(a), e.find(b); a != b {
		e[b] = a
	}
}
