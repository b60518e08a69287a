package ast

// Merge is MERGE INTO Table USING Source, with On or else Using.
type Merge struct {
	Pos
	With      *With
	Table     *Table
	Source    TableRef
	On        Expr
	Using     []Ident
	Clauses   []*MergeClause
	Returning []SelectItem
}

// A MergeMatch is the kind of row that a clause of MERGE is for.
type MergeMatch string

// The kinds of row.
const (
	Matched    MergeMatch = "WHEN MATCHED"
	SourceOnly MergeMatch = "WHEN NOT MATCHED"
	TargetOnly MergeMatch = "WHEN NOT MATCHED BY SOURCE"
)

// A MergeAction is what a clause of MERGE does.
type MergeAction string

// The actions.
const (
	MergeInsert  MergeAction = "INSERT"
	MergeUpdate  MergeAction = "UPDATE"
	MergeDelete  MergeAction = "DELETE"
	MergeNothing MergeAction = "DO NOTHING"
	MergeError   MergeAction = "ERROR"
)

// MergeClause is WHEN Match [AND Condition] THEN Action.
type MergeClause struct {
	Pos
	Match     MergeMatch
	Condition Expr
	Action    MergeAction
	// Whole makes an INSERT or UPDATE take all columns of the source, by position or ByName.
	Whole, ByName bool
	Set           []Assignment
	// Columns and Values are those of an INSERT. DEFAULT VALUES has neither.
	Columns []Ident
	Values  []Expr
	Message Expr // of ERROR; it may be absent
}

func (*Merge) statement() {}
