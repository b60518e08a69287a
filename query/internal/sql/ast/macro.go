package ast

// CreateMacro is CREATE MACRO or CREATE FUNCTION. Text is the SQL of Overloads.
type CreateMacro struct {
	Creation
	Overloads []*Macro
	Text      string
}

// Macro is (Params) AS Expr, or (Params) AS TABLE Query.
type Macro struct {
	Pos
	Params []MacroParam
	Expr   Expr
	Query  *Query
}

// MacroParam is a parameter of a macro. Type and Default may be nil.
type MacroParam struct {
	Name    Ident
	Type    *TypeName
	Default Expr
}

// The kinds of macro. Where a statement names a MacroObject and there is none, it means the table macro of that name.
const (
	MacroObject      ObjectKind = "MACRO"
	TableMacroObject ObjectKind = "MACRO TABLE"
)

// Argument has no SQL form. It is a part of a macro's argument whose names mean what they do where the macro is called.
// Caller counts the calls of macros around that one.
type Argument struct {
	Pos
	X      Expr
	Caller int
}

func (*CreateMacro) statement() {}
func (*Argument) expr()         {}
