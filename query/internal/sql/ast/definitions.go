package ast

// The kinds of object that are not tables, views, indexes or dictionaries. A column can only be commented on.
const (
	SchemaObject   ObjectKind = "SCHEMA"
	SequenceObject ObjectKind = "SEQUENCE"
	TypeObject     ObjectKind = "TYPE"
	ColumnObject   ObjectKind = "COLUMN"
)

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct{ Creation }

// CreateSequence is CREATE SEQUENCE. What is not given is nil.
type CreateSequence struct {
	Creation
	Type                       *TypeName
	Start, Increment, Min, Max Expr
	Cycle                      bool
}

// CreateType is CREATE TYPE Name AS Type, or AS ENUM (Labels).
type CreateType struct {
	Creation
	Type   *TypeName
	Labels *Query
}

// Comment is COMMENT ON Kind Name[.Column] IS Text. Text is empty for NULL.
type Comment struct {
	Pos
	Kind   ObjectKind
	Name   ObjectName
	Column Ident
	Text   string
}

// References is what a foreign key refers to. Without Columns it is the primary key.
type References struct {
	Table    ObjectName
	Columns  []Ident
	OnDelete ReferentialAction
}

// A ReferentialAction is what follows ON DELETE.
type ReferentialAction uint8

// The actions.
const (
	NoAction ReferentialAction = iota
	Restrict
	Cascade
	SetNull
)

func (*CreateSchema) statement()   {}
func (*CreateSequence) statement() {}
func (*CreateType) statement()     {}
func (*Comment) statement()        {}
