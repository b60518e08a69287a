package ast

// AlterList is an ALTER TABLE with several actions. Each step sees the table as those before have left it.
type AlterList struct {
	Pos
	Steps []*Alter
}

// DropConstraint is DROP CONSTRAINT.
type DropConstraint struct {
	Pos
	Name     Ident
	IfExists bool
}

// SetOrder is SET ORDER BY Keys, or DROP ORDER BY if there are none.
type SetOrder struct {
	Pos
	Keys []OrderItem
}

// AlterField changes the field of a struct that Path leads to from a column. It adds it if Add is set, renames it if
// RenameTo is, and otherwise drops it.
type AlterField struct {
	Pos
	Path     []Ident
	Add      *ColumnDef
	RenameTo Ident
	// Optional stands for IF EXISTS or IF NOT EXISTS.
	Optional bool
}

func (*AlterList) statement() {}

func (*DropConstraint) alterAction() {}
func (*SetOrder) alterAction()       {}
func (*AlterField) alterAction()     {}
