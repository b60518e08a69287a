package query

import (
	"errors"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A JoinCondition says which rows of two frames match. It is the result of On, Using or Natural,
// or an Expr over the columns of both. A join takes several, which must all hold,
// but Natural stands alone. With no condition it pairs the primary keys of two tables.
type JoinCondition interface {
	addTo(join *ast.Join, t *buildState)
}

type (
	columnPairs []ast.JoinPair
	natural     struct{}
)

// On matches rows whose left column equals their right column. Each name is looked up on its own
// side. Two columns of the same name become one.
func On(left, right string) JoinCondition {
	return columnPairs{{Left: columnRef(left), Right: columnRef(right)}}
}

// Using is On for columns that have the same name on both sides.
func Using(name string, more ...string) JoinCondition {
	var pairs columnPairs
	for _, name := range append([]string{name}, more...) {
		pairs = append(pairs, ast.JoinPair{Left: Name(name).node, Right: Name(name).node})
	}
	return pairs
}

// Natural is Using for all the names that the two sides share.
func Natural() JoinCondition { return natural{} }

func (p columnPairs) addTo(join *ast.Join, _ *buildState) { join.Pairs = append(join.Pairs, p...) }
func (natural) addTo(join *ast.Join, _ *buildState)       { join.Natural = true }
func (e Expr) addTo(join *ast.Join, t *buildState)        { join.On = connect(ast.And, join.On, e.within(t)) }

// Join gives each pair of rows that match.
func (f Frame) Join(right Frame, on ...JoinCondition) Frame { return f.join(ast.InnerJoin, right, on) }

// LeftJoin is Join, and also gives the rows of f that have no match, padded with NULLs.
func (f Frame) LeftJoin(right Frame, on ...JoinCondition) Frame {
	return f.join(ast.LeftJoin, right, on)
}

// RightJoin is Join, and also gives the rows of right that have no match, padded with NULLs.
func (f Frame) RightJoin(right Frame, on ...JoinCondition) Frame {
	return f.join(ast.RightJoin, right, on)
}

// FullJoin is Join, and also gives the rows of both sides that have no match, padded with NULLs.
func (f Frame) FullJoin(right Frame, on ...JoinCondition) Frame {
	return f.join(ast.FullJoin, right, on)
}

// SemiJoin keeps the rows of f that have a match.
func (f Frame) SemiJoin(right Frame, on ...JoinCondition) Frame {
	return f.join(ast.SemiJoin, right, on)
}

// AntiJoin keeps the rows of f that have no match.
func (f Frame) AntiJoin(right Frame, on ...JoinCondition) Frame {
	return f.join(ast.AntiJoin, right, on)
}

// AsOfJoin pairs each row of f with the nearest row of right that matches. The conditions have one
// inequality; if they are all pairs of columns, the last stands for left >= right.
func (f Frame) AsOfJoin(right Frame, on JoinCondition, more ...JoinCondition) Frame {
	return f.joinAs(&ast.Join{Kind: ast.InnerJoin, AsOf: true}, right, append([]JoinCondition{on}, more...))
}

// AsOfLeftJoin is AsOfJoin, and also gives the rows of f that have no match, padded with NULLs.
func (f Frame) AsOfLeftJoin(right Frame, on JoinCondition, more ...JoinCondition) Frame {
	return f.joinAs(&ast.Join{Kind: ast.LeftJoin, AsOf: true}, right, append([]JoinCondition{on}, more...))
}

// CrossJoin gives every pair of rows.
func (f Frame) CrossJoin(right Frame) Frame { return f.join(ast.CrossJoin, right, nil) }

func (f Frame) join(kind ast.JoinKind, right Frame, conditions []JoinCondition) Frame {
	return f.joinAs(&ast.Join{Kind: kind, OnKeys: len(conditions) == 0 && kind != ast.CrossJoin}, right, conditions)
}

func (f Frame) joinAs(join *ast.Join, right Frame, conditions []JoinCondition) Frame {
	var t buildState
	join.Left, join.Right = f.joinSide(&t), right.joinSide(&t)
	for _, condition := range conditions {
		if condition == nil {
			condition = Expr{}
		}
		condition.addTo(join, &t)
	}
	if join.Natural && (join.Pairs != nil || join.On != nil) {
		t.fail(errors.New("a Natural join takes no other condition"))
	}
	if join.Kind == ast.SemiJoin || join.Kind == ast.AntiJoin {
		return reading(join, f.name, t)
	}
	return reading(join, "", t)
}

var oneRow = &ast.Derived{Query: &ast.Query{Body: &ast.Select{
	Items: []ast.SelectItem{{Expr: &ast.Literal{Kind: ast.True}}},
}}}

func (f Frame) joinSide(t *buildState) ast.TableRef {
	s, ok := f.unchanged()
	if !ok || !f.unordered() || s.Where != nil && f.name != "" {
		f = f.nest()
		s, _ = f.unchanged()
	}
	t.include(f.buildState)
	if s.Where == nil {
		return s.From[0]
	}
	// A semi join filters without hiding the names of joined tables, as nesting would.
	return &ast.Join{Kind: ast.SemiJoin, Left: s.From[0], Right: oneRow, On: s.Where}
}
