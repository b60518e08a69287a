package ast

import "github.com/cairn/cairn/column"

// Expr is an expression. The position of an operator's node is that of the operator.
//
// Syntax that only spells a function call is a Call: EXTRACT, SUBSTRING, TRIM, POSITION, AT TIME ZONE, (a, b) as row,
// [a, b] as list_value and {'a': b} as struct_pack.
type Expr interface {
	Node
	expr()
}

// ColumnRef is a name, perhaps after others: c, t.c, or t.c.field.
type ColumnRef struct {
	Pos
	Qualifier []string
	Name      string
}

// Star is * or t.* in a select list.
type Star struct {
	Pos
	Table   string
	Exclude []*ColumnRef
	Replace []SelectItem
	Rename  []Rename
	// Assign has no SQL form. Each item replaces the column of its name or, if there is none, follows the others.
	Assign []SelectItem
}

// Columns is COLUMNS(Star) or COLUMNS(Names), where Names is a regular expression, a list or a Lambda that tests a name.
// A Star with a pattern, as in * LIKE 'a%', has both.
type Columns struct {
	Pos
	Star  *Star
	Names Expr
}

// Repeated is an expression X that holds Columns, and so stands for one expression per column.
type Repeated struct {
	Pos
	X       Expr
	Columns *Columns
	// Current is what Columns stands for in one of those. The binder sets it in its own copies.
	Current Expr
}

// Unpacked is *COLUMNS(...) or UNPACK(X) in a list of arguments, where it stands for one argument per column.
type Unpacked struct {
	Pos
	X *Repeated
}

// Positional is #N, the N-th column of FROM.
type Positional struct {
	Pos
	N int
}

// Rename gives one column of a Star another name.
type Rename struct {
	From *ColumnRef
	To   string
}

// LiteralKind says how to read the text of a Literal.
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	True
	False
	Integer // digits
	Decimal // digits and a point
	Float   // with an exponent
	String
)

// Literal is a constant in SQL text. Text is a number with its sign and no separators, or a string without its quotes.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
	// Postgres marks P'...', a string that spells a bytea or an array as PostgreSQL does, if it is read as one.
	Postgres bool
}

// AnyNumeric names the type that NUMERIC with no digits is in PostgreSQL's dialect.
const AnyNumeric = "ANY_NUMERIC"

// Constant is a value that a program gave. It adapts to the other operand's type just as a literal of its kind does.
type Constant struct {
	Pos
	Value column.Value
}

// Param is a placeholder for a value given with the statement. Index counts from 0. Every use of a name has the same
// Index, in order of first use.
type Param struct {
	Pos
	Index int
	Name  string // empty for ? and $1
}

// Default is the word DEFAULT in place of a value to insert or assign.
type Default struct{ Pos }

// UnaryOp is an operator with one operand.
type UnaryOp uint8

// The unary operators.
const (
	Negate UnaryOp = iota
	Plus
	BitNot
	Not
	IsNull
	IsNotNull
	IsTrue
	IsNotTrue
	IsFalse
	IsNotFalse
)

// Unary applies an operator to one operand.
type Unary struct {
	Pos
	Op UnaryOp
	X  Expr
}

// BinaryOp is an operator with two operands, spelled as in DuckDB's default column names.
type BinaryOp string

// The binary operators.
const (
	Add         BinaryOp = "+"
	Subtract    BinaryOp = "-"
	Multiply    BinaryOp = "*"
	Divide      BinaryOp = "/"
	IntDivide   BinaryOp = "//"
	Modulo      BinaryOp = "%"
	Power       BinaryOp = "^"
	PowerStars  BinaryOp = "**"
	Concat      BinaryOp = "||"
	BitAnd      BinaryOp = "&"
	BitOr       BinaryOp = "|"
	ShiftLeft   BinaryOp = "<<"
	ShiftRight  BinaryOp = ">>"
	JSONGet     BinaryOp = "->"
	JSONText    BinaryOp = "->>"
	StartsWith  BinaryOp = "^@"
	Glob        BinaryOp = "~~~"
	Overlaps    BinaryOp = "&&"
	Includes    BinaryOp = "@>"
	Within      BinaryOp = "<@"
	Eq          BinaryOp = "="
	Ne          BinaryOp = "!="
	Lt          BinaryOp = "<"
	Le          BinaryOp = "<="
	Gt          BinaryOp = ">"
	Ge          BinaryOp = ">="
	Distinct    BinaryOp = "IS DISTINCT FROM"
	NotDistinct BinaryOp = "IS NOT DISTINCT FROM"
)

// Binary applies an operator to two operands.
type Binary struct {
	Pos
	Op          BinaryOp
	Left, Right Expr
}

// LogicOp is AND or OR.
type LogicOp string

// The connectives.
const (
	And LogicOp = "AND"
	Or  LogicOp = "OR"
)

// Logic is a whole chain of ANDs or of ORs, so that a long one is not a deep tree.
type Logic struct {
	Pos
	Op   LogicOp
	Args []Expr
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	X, Low, High Expr
	Not          bool
}

// In is X [NOT] IN (List).
type In struct {
	Pos
	X    Expr
	List []Expr
	Not  bool
}

// InList is X [NOT] IN List, where List is one expression of a list type.
type InList struct {
	Pos
	X, List Expr
	Not     bool
	// Any marks X = ANY(List), for which a NULL in the list makes a miss NULL instead of false.
	Any bool
}

// Like is X [NOT] LIKE or ILIKE Pattern [ESCAPE Escape].
type Like struct {
	Pos
	X, Pattern, Escape Expr
	IgnoreCase, Not    bool
}

// Case is CASE [Operand] WHEN ... [ELSE Else] END.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a Case.
type When struct{ If, Then Expr }

// Cast is CAST, TRY_CAST, X::Type, or a typed literal such as DATE '2026-01-01'.
type Cast struct {
	Pos
	X    Expr
	Type *TypeName
	To   column.Type // the target, if Type is nil
	Try  bool
}

// Interval is INTERVAL Count Unit. Unit is plural and in lower case. INTERVAL '5 minutes' is a Cast.
type Interval struct {
	Pos
	Count Expr
	Unit  string
}

// Call calls a scalar, aggregate or window function.
type Call struct {
	Pos
	Name        string
	Args        []Expr
	Named       []Option // name := value
	Star        bool     // count(*)
	Distinct    bool
	OrderBy     []OrderItem
	WithinGroup bool // OrderBy was written as WITHIN GROUP (ORDER BY ...)
	IgnoreNulls bool
	Filter      Expr
	Over        *Window
	// Dotted says that the first argument is a name that stood before a dot, and so may be that of a schema.
	Dotted bool
	// BuiltIn has no SQL form. It marks a call that no function or macro of the user's may shadow.
	BuiltIn bool
}

// Subscript is X[Index].
type Subscript struct {
	Pos
	X, Index Expr
}

// Slice is X[From:To:Step]. Any of the three may be nil.
type Slice struct {
	Pos
	X, From, To, Step Expr
}

// Field is X.Name where X is not itself a name.
type Field struct {
	Pos
	X    Expr
	Name string
}

// Subquery is a query used as one value.
type Subquery struct {
	Pos
	Query *Query
}

// Exists is EXISTS (Query).
type Exists struct {
	Pos
	Query *Query
}

// Quantified is X Op ANY (Query) or X Op ALL (Query). IN is = ANY, and NOT IN is its negation.
type Quantified struct {
	Pos
	X     Expr
	Op    BinaryOp
	All   bool
	Query *Query
}

// Window is what follows OVER, or a definition in a WINDOW clause.
type Window struct {
	Pos
	Base        Ident // the named window that this one extends
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// FrameUnit is what the offsets of a Frame count.
type FrameUnit string

// The units of a frame.
const (
	Rows   FrameUnit = "ROWS"
	Range  FrameUnit = "RANGE"
	Groups FrameUnit = "GROUPS"
)

// Frame is the rows of a partition that a window function sees.
type Frame struct {
	Pos
	Unit       FrameUnit
	Start, End Bound
	Exclude    string // "CURRENT ROW", "GROUP", "TIES" or empty
}

// BoundKind is the form of a Bound. The kinds are in the order of the rows that they name.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a Frame. Only Preceding and Following have an Offset.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

func (*ColumnRef) expr()  {}
func (*Star) expr()       {}
func (*Columns) expr()    {}
func (*Repeated) expr()   {}
func (*Unpacked) expr()   {}
func (*Positional) expr() {}
func (*Literal) expr()    {}
func (*Constant) expr()   {}
func (*Param) expr()      {}
func (*Default) expr()    {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Logic) expr()      {}
func (*Between) expr()    {}
func (*In) expr()         {}
func (*InList) expr()     {}
func (*Like) expr()       {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Interval) expr()   {}
func (*Call) expr()       {}
func (*Subscript) expr()  {}
func (*Slice) expr()      {}
func (*Field) expr()      {}
func (*Subquery) expr()   {}
func (*Exists) expr()     {}
func (*Quantified) expr() {}
