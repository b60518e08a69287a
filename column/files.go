package column

import (
	"errors"
)

// A FileSpec names files and says how to read or write them.
type FileSpec struct {
	// Paths are files or, for reading, also directories and globs.
	Paths []string
	// Format is "csv", "parquet" and so on, or empty to follow the extension.
	Format string
	// Options are SQL's named arguments, by lower-case name. An unknown one is an error.
	Options map[string]Value
	// Target is the schema of the table being loaded, if any. A text format reads each column
	// straight into the type of the field with its name or, without a header, its position.
	Target Schema
	// Load, unless nil, makes the columns of the files those of Target, by the rule of package convert.
	Load *Load
	// Key has the positions of the primary key among the columns being written, if they hold one.
	Key []int
}

// A Load says how files go into a table.
type Load struct {
	// ByName lets the files have any of the table's columns, and others too. Without it they have as many as
	// Target, which are matched by name if they all have one of its names, and else by position.
	ByName bool
	// Sparse names the columns for which leaving a value out is not the same as giving NULL. Where only
	// some rows give such a column, the source also has its AbsenceOf.
	Sparse []string
}

// ErrSchemaWidened is wrapped in the error of a scan that met a value outside the type it had
// inferred. The statement is to be undone and bound again with the same FileOpener, which then
// gives the wider schema.
var ErrSchemaWidened = errors.New("a value does not fit the inferred type")
