package column

import (
	"context"
	"errors"
)

// A FileOpener gives one statement its access to files.
type FileOpener interface {
	// OpenSource infers the schema of files. The source holds nothing open between scans.
	OpenSource(ctx context.Context, spec FileSpec) (Source, error)
	// CreateSink starts a file, which appears only when the sink is finished.
	CreateSink(ctx context.Context, spec FileSpec, schema Schema) (Sink, error)
}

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
	// Key has the positions of the primary key among the columns being written, if they hold one.
	Key []int
}

// ErrSchemaWidened is wrapped in the error of a scan that met a value outside the type it had
// inferred. The statement is to be undone and bound again with the same FileOpener, which then
// gives the wider schema.
var ErrSchemaWidened = errors.New("a value does not fit the inferred type")
