package ast

// ExportDatabase is EXPORT DATABASE Directory [(Options)].
type ExportDatabase struct {
	Pos
	Directory Expr
	Options   []Option
}

// ImportDatabase is IMPORT DATABASE Directory.
type ImportDatabase struct {
	Pos
	Directory Expr
}

func (*ExportDatabase) statement() {}
func (*ImportDatabase) statement() {}
