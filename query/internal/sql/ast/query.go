package ast

import "github.com/cairn/cairn/column"

// Query is anything that yields rows, with the clauses that apply to it as a whole.
type Query struct {
	Pos
	With    *With
	Body    Body
	OrderBy []OrderItem
	Limit   *Limit
	Lock    *Lock
}

// Body is the part of a Query that makes its rows. A *Query is one too, when it stood in parentheses.
type Body interface {
	Node
	body()
}

// With is a WITH clause.
type With struct {
	Pos
	Recursive bool
	CTEs      []*CTE
}

// CTE is one named query of a WITH clause.
type CTE struct {
	Name    Ident
	Columns []Ident
	// Key has the columns of USING KEY.
	Key   []Ident
	Query *Query
}

// Direction is the direction of an OrderItem.
type Direction uint8

// The directions.
const (
	DefaultDirection Direction = iota
	Ascending
	Descending
)

// NullOrder is where an OrderItem puts NULLs.
type NullOrder uint8

// The places for NULLs.
const (
	DefaultNulls NullOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one sort key. ORDER BY ALL is one item whose Expr is a *Star.
type OrderItem struct {
	Expr      Expr
	Direction Direction
	Nulls     NullOrder
}

// Limit keeps Count rows after skipping Offset. Either may be nil.
type Limit struct {
	Pos
	Count, Offset Expr
	// Percent makes Count a percentage of the rows.
	Percent bool
	// Tail has no SQL form. It keeps the last Count rows instead of the first, and takes no Offset.
	Tail bool
}

// Sample keeps a random subset of rows.
type Sample struct {
	Pos
	Size    Expr // a number of rows, or a percentage; nil keeps all
	Percent bool
	Method  Ident
	Seed    Expr // nil for other rows on every run
	// Shuffle has no SQL form. It puts the rows that are kept in random order.
	Shuffle bool
}

// Select is SELECT ... FROM .... Without a select list it has one Star.
type Select struct {
	Pos
	Distinct   bool
	DistinctOn []Expr
	Items      []SelectItem
	From       []TableRef
	Sample     *Sample // USING SAMPLE, which applies before Where
	Where      Expr
	GroupBy    *GroupBy
	Having     Expr
	Windows    []NamedWindow
	Qualify    Expr
	// KeepOrder has no SQL form. It keeps window functions from changing the order of sorted rows.
	KeepOrder bool
}

// SelectItem is an expression and its alias, if it has one.
type SelectItem struct {
	Expr  Expr
	Alias string
}

// NamedWindow is one definition of a WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// GroupBy is a GROUP BY clause.
type GroupBy struct {
	Pos
	All   bool
	Items []Grouping
}

// GroupingKind is the form of a Grouping.
type GroupingKind uint8

// The kinds of grouping element.
const (
	GroupExprs GroupingKind = iota
	Rollup
	Cube
	GroupingSets
)

// Grouping is one element of GROUP BY: Exprs, which may be none, or else ROLLUP, CUBE or GROUPING SETS of Items.
type Grouping struct {
	Kind  GroupingKind
	Exprs []Expr
	Items []Grouping
}

// SetOpKind is a set operator.
type SetOpKind string

// The set operators.
const (
	Union     SetOpKind = "UNION"
	Intersect SetOpKind = "INTERSECT"
	Except    SetOpKind = "EXCEPT"
)

// SetOp applies one operator to two or more operands, from left to right.
type SetOp struct {
	Pos
	Op          SetOpKind
	All, ByName bool
	Operands    []Body
}

// Values is a list of literal rows.
type Values struct {
	Pos
	Rows [][]Expr
}

// Describe is DESCRIBE: a row for each column of Table.
type Describe struct {
	Pos
	Table TableRef
	// Show says that it was written as SHOW, which also takes the name of a setting.
	Show bool
}

// ShowCreate is SHOW CREATE [Kind] Name. Kind is empty if it is left out.
type ShowCreate struct {
	Pos
	Kind ObjectKind
	Name ObjectName
}

// Summarize is SUMMARIZE: a row of statistics for each column of Table.
type Summarize struct {
	Pos
	Table TableRef
}

// ShowTables is SHOW TABLES [FROM Schema].
type ShowTables struct {
	Pos
	Schema Ident
}

// Pivot makes a column for each aggregate of Using and each combination of the values of On.
type Pivot struct {
	Pos
	Table   TableRef
	On      []PivotKey
	Using   []SelectItem // count(*) if empty
	GroupBy []Expr       // if empty, the columns that On and Using do not mention
}

// PivotKey is an expression whose values become columns. Values lists them, or Query gives them, or neither.
type PivotKey struct {
	Expr   Expr
	Values []SelectItem
	Query  *Query
}

// Unpivot turns each row into one for each group of On: the columns that On does not read, the group's name, its values.
type Unpivot struct {
	Pos
	Table        TableRef
	On           []UnpivotGroup
	Name         string   // "name" if empty
	Values       []string // "value" if empty
	IncludeNulls bool
}

// UnpivotGroup has an expression for each of Unpivot.Values. Without an Alias it is named after the columns.
type UnpivotGroup struct {
	Exprs []Expr
	Alias string
}

// TableRef is an item of a FROM clause.
type TableRef interface {
	Node
	tableRef()
}

// Alias renames a table and, from the first on, its columns. The zero Alias renames nothing.
type Alias struct {
	Name    string
	Columns []Ident
}

// Table is a table, view or CTE by name.
type Table struct {
	ObjectName
	Alias Alias
}

// File is a path or glob in quotes.
type File struct {
	Pos
	Path  string
	Alias Alias
}

// Source is rows that a program gave.
type Source struct {
	Pos
	Source column.Source
	Alias  Alias
}

// TableFunc is a call of a table function.
type TableFunc struct {
	Pos
	Schema     string // empty unless written
	Name       string
	Args       []Expr
	Named      []Option
	Ordinality bool // WITH ORDINALITY
	Alias      Alias
}

// Derived is a query in FROM. It may refer to the items on its left whether or not it says LATERAL.
type Derived struct {
	Pos
	Query *Query
	Alias Alias
	// OneColumn marks the query of ARRAY(...), which may have no more.
	OneColumn bool
}

// Sampled is a table with TABLESAMPLE.
type Sampled struct {
	Pos
	Table  TableRef
	Sample *Sample
}

// JoinKind says which rows a Join keeps.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
	CrossJoin
	PositionalJoin
)

// Join joins two tables. Unless it is a CrossJoin or a PositionalJoin it has one of On, Using, Natural, Pairs and OnKeys, or both Pairs and On.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right TableRef
	On          Expr
	Using       []Ident
	Natural     bool
	// AsOf keeps only the nearest match by the one inequality of On, or by the last column of Using or Pairs.
	AsOf bool
	// Pairs has no SQL form. It equates expressions that are each resolved against one side alone. Where both are
	// columns of one name, they are merged as by Using.
	Pairs []JoinPair
	// OnKeys has no SQL form. It pairs the columns of the two sides' primary keys.
	OnKeys bool
}

// JoinPair is one equality of Join.Pairs.
type JoinPair struct{ Left, Right Expr }

func (*Query) body()      {}
func (*Select) body()     {}
func (*SetOp) body()      {}
func (*Values) body()     {}
func (*Describe) body()   {}
func (*Summarize) body()  {}
func (*ShowTables) body() {}
func (*ShowCreate) body() {}
func (*Pivot) body()      {}
func (*Unpivot) body()    {}

func (*Table) tableRef()     {}
func (*File) tableRef()      {}
func (*Source) tableRef()    {}
func (*TableFunc) tableRef() {}
func (*Derived) tableRef()   {}
func (*Sampled) tableRef()   {}
func (*Join) tableRef()      {}
