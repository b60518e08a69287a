package catalog

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Change alters the definitions in a Catalog. IF EXISTS and IF NOT EXISTS are carried along,
// since only the catalog knows of indexes and dictionaries.
type Change interface{ change() }

// Object is a kind of thing that has a name in a catalog.
type Object string

// The objects.
const (
	ObjectTable      Object = "table"
	ObjectView       Object = "view"
	ObjectIndex      Object = "index"
	ObjectDictionary Object = "dictionary"

	// Any other is the Kind of a Definition. Its text is stored.

	ObjectSchema     Object = "schema"
	ObjectSequence   Object = "sequence"
	ObjectType       Object = "type"
	ObjectMacro      Object = "macro"
	ObjectTableMacro Object = "table macro"
)

type (
	// CreateTable adds an empty table, in place of one with the same name if Replace is set.
	CreateTable struct {
		Def                  *TableDef
		Replace, IfNotExists bool
		// KeepIdentities lets identity columns count on from their namesakes in the table that is replaced.
		KeepIdentities bool
	}
	// CreateView adds a view.
	CreateView struct {
		Def                  *ViewDef
		Replace, IfNotExists bool
	}
	// CreateIndex adds an IndexDef or, if Unique, a KeyDef.
	CreateIndex struct {
		Name, Table         string
		Columns             []int
		Unique, IfNotExists bool
		Kind                IndexKind
	}
	// CreateDictionary adds a dictionary for columns to share.
	CreateDictionary struct {
		Name        string
		IfNotExists bool
	}
	// Define adds a Definition, in place of one with the same kind and name if Replace is set.
	Define struct {
		Def                  *Definition
		Replace, IfNotExists bool
	}
	// AmendDefinition changes the comment of the Definition that has Def's kind and name.
	AmendDefinition struct{ Def *Definition }
	// AmendTable gives a table a definition with the same columns and keys, but other rules or comments. The rows are
	// checked against a new foreign key, and not against a new CHECK.
	AmendTable struct{ Def *TableDef }
	// Drop removes an object.
	Drop struct {
		Object   Object
		Name     string
		IfExists bool
	}
	// Truncate removes all rows of a table.
	Truncate struct{ Table string }
	// RenameTable renames a table.
	RenameTable struct{ Table, To string }
	// AddColumn adds a last column, in which the rows that exist have the value Fill.
	AddColumn struct {
		Table  string
		Column ColumnDef
		Fill   column.Value
	}
	// DropColumn removes a column.
	DropColumn struct {
		Table  string
		Column int
	}
	// AlterColumn gives a column another name, default, encoding or NOT NULL, or a type to which its own Widens, with no rewrite.
	AlterColumn struct {
		Table  string
		Column int
		To     ColumnDef
	}
	// ReplaceColumn puts a new column in the place of another, of a table that is not temporary.
	ReplaceColumn struct {
		Table  string
		Column int
		To     ColumnDef
		Value  RowFunction // of the old row
	}
	// AddCheck adds a CHECK constraint, unless Broken is true for some row.
	AddCheck struct {
		Table  string
		Check  Check
		Broken RowFunction
	}
	// AddUniqueIndex adds a unique index on expressions to a table that is not temporary. Keys computes its hidden columns.
	AddUniqueIndex struct {
		Table string
		Index ExpressionIndex
		Keys  []RowFunction
	}
	// SetKeys gives a table other keys, and makes the columns of the primary one NOT NULL.
	SetKeys struct {
		Table string
		Keys  []KeyDef
	}
	// ShowWrites lets the rest of a statement see what it has written so far, as every other change does too.
	ShowWrites struct{}
)

// A RowFunction is an expression over some columns of a table. Storage also applies it to the rows that others write
// meanwhile, so New must outlast the statement, and be safe for concurrent use.
type RowFunction struct {
	Inputs []int
	// New charges large results to an account, whose context also ends the work.
	New func(*resource.Account) (Evaluator, error)
}

// An Evaluator computes a RowFunction. Its result is valid until the next call.
type Evaluator func(inputs *column.Batch) (*column.Vector, error)

func (AddUniqueIndex) change()   {}
func (AddCheck) change()         {}
func (SetKeys) change()          {}
func (ShowWrites) change()       {}
func (CreateTable) change()      {}
func (CreateView) change()       {}
func (CreateIndex) change()      {}
func (CreateDictionary) change() {}
func (Define) change()           {}
func (AmendDefinition) change()  {}
func (AmendTable) change()       {}
func (Drop) change()             {}
func (Truncate) change()         {}
func (RenameTable) change()      {}
func (AddColumn) change()        {}
func (DropColumn) change()       {}
func (AlterColumn) change()      {}
func (ReplaceColumn) change()    {}

// Widens reports whether every value of one type is a value of another, and is stored in the same way.
func Widens(from, to column.Type) bool {
	switch {
	case from.Equal(to):
		return true
	case from.Class() != column.ClassInt || to.Class() != column.ClassInt:
		return false
	case from.Kind == column.KindDecimal && to.Kind == column.KindDecimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	case !from.IsInteger() || !to.IsInteger():
		return false
	}
	fromLeast, fromGreatest := from.Range()
	least, greatest := to.Range()
	return least.Compare(fromLeast) <= 0 && greatest.Compare(fromGreatest) >= 0
}
