package plan

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// JoinKind says what a join makes of the pairs of rows that match.
type JoinKind uint8

const (
	// Inner gives the pairs. With no condition it is a cross join.
	Inner JoinKind = iota
	// Left, Right and Full add the rows of that side that have no match, padded with NULLs.
	Left
	Right
	Full
	// Semi and Anti give the left rows that have a match, or have none.
	Semi
	Anti
	// RightSemi and RightAnti do that for the right rows.
	RightSemi
	RightAnti
	// Single is Left, but fails if a left row has several matches.
	Single
	// Mark gives each left row once, with the BOOLEAN column Mark.
	Mark
)

// DropsUnmatchedLeft reports whether left rows without a match make no difference to the result.
func (k JoinKind) DropsUnmatchedLeft() bool {
	return k == Inner || k == Semi || k == Right || k == RightSemi || k == RightAnti
}

// Join matches the pairs of rows for which all Keys are equal and On is true. With keys it is an
// equi join, and without a theta join. Execution builds a table of Right and streams Left past it.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	On          expr.Expr // may be absent

	// Mark is the three-valued OR of Test over a left row's matches: false if there is none.
	// An absent Test is true, as for EXISTS. For IN it is `left = right`.
	Mark *expr.Column
	Test expr.Expr
}

// A JoinKey is an expression over each side, both of one type.
type JoinKey struct {
	Left, Right expr.Expr
	// NullsEqual makes NULL match NULL.
	NullsEqual bool
}

func (n *Join) Columns() []*expr.Column {
	switch n.Kind {
	case Semi, Anti:
		return n.Left.Columns()
	case RightSemi, RightAnti:
		return n.Right.Columns()
	case Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	}
	return slices.Concat(n.Left.Columns(), n.Right.Columns())
}
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }
func (n *Join) Exprs() []*expr.Expr {
	var s slots
	for i := range n.Keys {
		s = s.add(&n.Keys[i].Left, &n.Keys[i].Right)
	}
	return s.add(&n.On, &n.Test)
}

// SubqueryKind says what a subquery's rows are turned into.
type SubqueryKind uint8

const (
	// Scalar is the one column of the only row; NULL if there is none, an error if there are several.
	Scalar SubqueryKind = iota
	// Exists is whether there is a row.
	Exists
	// Any is the three-valued OR of Test over the rows. ALL is the NOT of Any with the opposite test.
	Any
)

// A Subquery is an expression over a plan that may read the columns of enclosing queries.
// The optimizer turns each into a join, so execution never meets one.
type Subquery struct {
	Kind SubqueryKind
	Plan Node
	// Test reads both the enclosing query's columns and Plan's.
	Test expr.Expr
}

func (e *Subquery) Type() column.Type {
	if e.Kind == Scalar {
		return e.Plan.Columns()[0].Of
	}
	return column.Boolean
}

func (e *Subquery) Children() []expr.Expr {
	if e.Test == nil {
		return nil
	}
	return []expr.Expr{e.Test}
}

func (e *Subquery) WithChildren(children []expr.Expr) expr.Expr {
	return &Subquery{Kind: e.Kind, Plan: e.Plan, Test: children[0]}
}
