package format

import "github.com/cairn/cairn/column"

// WithImportedScales marks the DECIMALs of a schema that a file or a stream has brought, and so the user has not declared.
func WithImportedScales(schema column.Schema) column.Schema {
	return column.Struct(schema...).WithLeaves(func(t column.Type) column.Type {
		if t.Kind == column.KindDecimal {
			t.ScaleOrigin = column.ScaleImported
		}
		return t
	}).Children()
}
