// Package expr has typed scalar expressions: their tree, constant folding (fold.go), the ranges that predicates imply
// for zone maps (domain.go), and vectorised evaluation (compile.go, eval.go).
package expr

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/query/internal/function"
)

// An Expr computes one value per row. Expressions are immutable and may be shared.
type Expr interface {
	Type() column.Type
	// Children returns the operands, which the caller must not change.
	Children() []Expr
	// WithChildren returns a copy with other operands of the same types.
	WithChildren(children []Expr) Expr
}

// ColumnID identifies a column within one statement's plan.
type ColumnID int32

// A Column is the output of a plan node, and also the expression that reads it.
type Column struct {
	ID ColumnID
	// Name only serves plans and messages.
	Name string
	Of   column.Type
}

// A Namer makes the columns of one statement. The zero value is ready.
type Namer struct{ last ColumnID }

// NewColumn returns a column with an unused id.
func (n *Namer) NewColumn(name string, t column.Type) *Column {
	n.last++
	return &Column{ID: n.last, Name: name, Of: t}
}

type (
	// A Literal is a constant. See function.Arg for Untyped.
	Literal struct {
		Value   column.Value
		Untyped bool
		// Postgres marks text that a cast to a BLOB or a list reads in PostgreSQL's spelling.
		Postgres bool
	}

	// A Param is a constant that each execution supplies. Index counts from zero.
	Param struct {
		Index   int
		Of      column.Type
		Untyped bool
		// Place, unless nil, converts the value to Of. Column names the column that stores it, for errors.
		Place  *convert.Place
		Column string
	}

	// A Call applies a function, operator or cast to arguments that have its Params' types.
	Call struct {
		Func *function.Scalar
		Args []Expr
	}

	// Logic is the AND, or the OR, of two or more BOOLEANs. A term can only fail on the rows that
	// the terms before it have left undecided.
	Logic struct {
		Or    bool
		Terms []Expr
	}

	// A Case holds condition, result, condition, result and so on, and last the result for ELSE.
	// The results have one type, and each runs only on the rows that choose it.
	Case struct{ Parts []Expr }

	// Coalesce is the first of its Args, which have one type, that is not NULL.
	Coalesce struct{ Args []Expr }

	// In tests whether Args[0] equals one of the other Args. All have one type.
	In struct{ Args []Expr }

	// Tagged has the value of X, but is Equal only to an expression with the same Tag. Folding removes it.
	Tagged struct {
		X   Expr
		Tag string
	}
)

func (e *Column) Type() column.Type   { return e.Of }
func (e *Literal) Type() column.Type  { return e.Value.Type }
func (e *Param) Type() column.Type    { return e.Of }
func (e *Call) Type() column.Type     { return e.Func.Result }
func (e *Logic) Type() column.Type    { return column.Boolean }
func (e *Case) Type() column.Type     { return e.Parts[1].Type() }
func (e *Coalesce) Type() column.Type { return e.Args[0].Type() }
func (e *In) Type() column.Type       { return column.Boolean }
func (e *Tagged) Type() column.Type   { return e.X.Type() }

func (e *Column) Children() []Expr   { return nil }
func (e *Literal) Children() []Expr  { return nil }
func (e *Param) Children() []Expr    { return nil }
func (e *Call) Children() []Expr     { return e.Args }
func (e *Logic) Children() []Expr    { return e.Terms }
func (e *Case) Children() []Expr     { return e.Parts }
func (e *Coalesce) Children() []Expr { return e.Args }
func (e *In) Children() []Expr       { return e.Args }
func (e *Tagged) Children() []Expr   { return []Expr{e.X} }

func (e *Column) WithChildren([]Expr) Expr     { return e }
func (e *Literal) WithChildren([]Expr) Expr    { return e }
func (e *Param) WithChildren([]Expr) Expr      { return e }
func (e *Call) WithChildren(c []Expr) Expr     { return &Call{Func: e.Func, Args: c} }
func (e *Logic) WithChildren(c []Expr) Expr    { return &Logic{Or: e.Or, Terms: c} }
func (e *Case) WithChildren(c []Expr) Expr     { return &Case{Parts: c} }
func (e *Coalesce) WithChildren(c []Expr) Expr { return &Coalesce{Args: c} }
func (e *In) WithChildren(c []Expr) Expr       { return &In{Args: c} }
func (e *Tagged) WithChildren(c []Expr) Expr   { return &Tagged{X: c[0], Tag: e.Tag} }
