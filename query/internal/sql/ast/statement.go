package ast

// Statement is one SQL statement. A *Query is one.
type Statement interface {
	Node
	statement()
}

// Stored is an expression that outlives its statement, as text in the catalog.
type Stored struct {
	Expr Expr
	Text string
}

// Insert is INSERT INTO. Rows is nil for DEFAULT VALUES.
type Insert struct {
	Pos
	With       *With
	Table      *Table
	Columns    []Ident
	ByName     bool
	Rows       *Query
	OnConflict *OnConflict
	Returning  []SelectItem
}

// ConflictAction is what an Insert does with a row whose key exists.
type ConflictAction uint8

// The actions on a conflict.
const (
	DoNothing ConflictAction = iota // also OR IGNORE
	DoUpdate
	DoReplace // OR REPLACE
)

// OnConflict is an ON CONFLICT clause.
type OnConflict struct {
	Pos
	// Target has columns, or the expressions of an index, and TargetWhere that index's condition.
	Target      []*Stored
	TargetWhere *Stored
	Action      ConflictAction
	Set         []Assignment
	Where       Expr
}

// Assignment is Column = Value.
type Assignment struct {
	Column Ident
	Value  Expr
}

// Update is UPDATE.
type Update struct {
	Pos
	With      *With
	Table     *Table
	Set       []Assignment
	From      []TableRef
	Where     Expr
	Returning []SelectItem
}

// Truncate is TRUNCATE.
type Truncate struct {
	Pos
	Table ObjectName
}

// Delete is DELETE FROM.
type Delete struct {
	Pos
	With      *With
	Table     *Table
	Using     []TableRef
	Where     Expr
	Returning []SelectItem
}

// Creation is what the CREATE statements share.
type Creation struct {
	Pos
	Name                              ObjectName
	OrReplace, IfNotExists, Temporary bool
}

// CreateTable is CREATE TABLE. With As, Columns may rename the query's columns, and have no types.
type CreateTable struct {
	Creation
	Columns     []*ColumnDef
	Constraints []*Constraint
	OrderBy     []OrderItem
	TTL         *Stored
	As          *Query
}

// ColumnDef declares a column. Its Constraints list no columns.
type ColumnDef struct {
	Name        Ident
	Type        *TypeName
	NotNull     bool
	Default     *Stored
	Identity    bool    // GENERATED ... AS IDENTITY
	Always      bool    // the identity is GENERATED ALWAYS
	Generated   *Stored // with it, Type may be nil
	Stored      bool    // it is generated, and not VIRTUAL
	Start       int     // of the identity, or zero
	Dictionary  Ident
	Encoding    Ident
	Constraints []*Constraint
}

// ConstraintKind is a kind of constraint.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "PRIMARY KEY"
	Unique     ConstraintKind = "UNIQUE"
	Check      ConstraintKind = "CHECK"
	ForeignKey ConstraintKind = "FOREIGN KEY"
)

// Constraint is a constraint on a table.
type Constraint struct {
	Pos
	Name       string
	Kind       ConstraintKind
	Check      *Stored
	References *References
	Columns    []Ident
}

// CreateView is CREATE VIEW. Text is the SQL of Query.
type CreateView struct {
	Creation
	Columns      []Ident
	Query        *Query
	Text         string
	Materialized *Materialized // nil for a plain view
}

// CreateIndex is CREATE [UNIQUE] INDEX.
type CreateIndex struct {
	Creation
	Unique bool
	Table  ObjectName
	Method Ident
	Keys   []*Stored
	Where  *Stored
}

// CreateDictionary is CREATE DICTIONARY.
type CreateDictionary struct{ Creation }

// ObjectKind is a kind of thing in the catalog.
type ObjectKind string

// The kinds of object.
const (
	TableObject      ObjectKind = "TABLE"
	ViewObject       ObjectKind = "VIEW"
	IndexObject      ObjectKind = "INDEX"
	DictionaryObject ObjectKind = "DICTIONARY"
)

// Drop is DROP.
type Drop struct {
	Pos
	Kind              ObjectKind
	Name              ObjectName
	IfExists, Cascade bool
}

// Alter is ALTER.
type Alter struct {
	Pos
	Kind     ObjectKind
	Name     ObjectName
	IfExists bool
	Action   AlterAction
}

// AlterAction is the change that an Alter makes.
type AlterAction interface {
	Node
	alterAction()
}

// RenameTo is RENAME TO Name.
type RenameTo struct {
	Pos
	Name string
}

// RenameColumn is RENAME [COLUMN] Column TO Name.
type RenameColumn struct {
	Pos
	Column Ident
	Name   Ident
}

// AddColumn is ADD [COLUMN].
type AddColumn struct {
	Pos
	Column      *ColumnDef
	IfNotExists bool
}

// AddConstraint is ADD followed by a constraint.
type AddConstraint struct {
	Pos
	Constraint *Constraint
}

// DropColumn is DROP [COLUMN].
type DropColumn struct {
	Pos
	Column            Ident
	IfExists, Cascade bool
}

// SetType is ALTER [COLUMN] Column [SET DATA] TYPE Type [USING Using].
type SetType struct {
	Pos
	Column Ident
	Type   *TypeName
	Using  Expr
}

// SetDefault is ALTER [COLUMN] Column SET DEFAULT, or DROP DEFAULT if Default is nil.
type SetDefault struct {
	Pos
	Column  Ident
	Default *Stored
}

// SetNotNull is ALTER [COLUMN] Column SET or DROP NOT NULL.
type SetNotNull struct {
	Pos
	Column  Ident
	NotNull bool
}

// SetDictionary is ALTER [COLUMN] Column SET DICTIONARY [Name], or DROP DICTIONARY. Without a name the column gets a
// dictionary of its own.
type SetDictionary struct {
	Pos
	Column Ident
	Name   Ident
	Drop   bool
}

// SetEncoding is ALTER [COLUMN] Column SET ENCODING Name, or DROP ENCODING if Name is absent.
type SetEncoding struct {
	Pos
	Column Ident
	Name   Ident
}

// CopyFrom is COPY Table [(Columns)] FROM Path.
type CopyFrom struct {
	Pos
	Table   ObjectName
	Columns []Ident
	Path    Expr
	Options []Option
}

// ClientStream is STDIN or STDOUT, in the place of COPY's path.
type ClientStream struct{ Pos }

func (*ClientStream) expr() {}

// CopyTo is COPY (Query) TO Path. Copying a table is copying a query of it.
type CopyTo struct {
	Pos
	Query   *Query
	Path    Expr
	Options []Option
}

// Begin is BEGIN.
type Begin struct {
	Pos
	ReadOnly, Serializable, Immediate bool
}

// Commit is COMMIT.
type Commit struct{ Pos }

// Rollback is ROLLBACK.
type Rollback struct{ Pos }

// Set is SET Name = Value, or RESET Name if Value is nil.
type Set struct {
	Pos
	Name  Ident
	Value Expr
}

// Checkpoint is CHECKPOINT.
type Checkpoint struct{ Pos }

// Vacuum is VACUUM. The name of Table is empty for the whole database.
type Vacuum struct {
	Pos
	Erase   bool
	Table   ObjectName
	Columns []Ident
}

// Optimize is OPTIMIZE Table [USING Method [(Columns)]].
type Optimize struct {
	Pos
	Table   ObjectName
	Method  Ident
	Columns []Ident
}

// Explain is EXPLAIN [ANALYZE].
type Explain struct {
	Pos
	Analyze   bool
	Statement Statement
}

func (*Query) statement()            {}
func (*Insert) statement()           {}
func (*Update) statement()           {}
func (*Truncate) statement()         {}
func (*Delete) statement()           {}
func (*CreateTable) statement()      {}
func (*CreateView) statement()       {}
func (*CreateIndex) statement()      {}
func (*CreateDictionary) statement() {}
func (*Drop) statement()             {}
func (*Alter) statement()            {}
func (*CopyFrom) statement()         {}
func (*CopyTo) statement()           {}
func (*Begin) statement()            {}
func (*Commit) statement()           {}
func (*Rollback) statement()         {}
func (*Set) statement()              {}
func (*Checkpoint) statement()       {}
func (*Vacuum) statement()           {}
func (*Optimize) statement()         {}
func (*Explain) statement()          {}

func (*RenameTo) alterAction()      {}
func (*RenameColumn) alterAction()  {}
func (*AddColumn) alterAction()     {}
func (*AddConstraint) alterAction() {}
func (*DropColumn) alterAction()    {}
func (*SetType) alterAction()       {}
func (*SetDefault) alterAction()    {}
func (*SetNotNull) alterAction()    {}
func (*SetDictionary) alterAction() {}
func (*SetEncoding) alterAction()   {}
