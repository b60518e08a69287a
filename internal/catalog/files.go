package catalog

import (
	"context"
	"strings"

	"github.com/cairn/cairn/column"
)

// A FileOpener gives one statement its access to files.
type FileOpener interface {
	// OpenSource infers the schema of files. The source holds nothing open between scans.
	OpenSource(ctx context.Context, spec column.FileSpec) (column.Source, error)
	// CreateSink starts a file, which appears only when the sink is finished.
	CreateSink(ctx context.Context, spec column.FileSpec, schema column.Schema) (column.Sink, error)
}

// NewLoad returns the load of a table. An absent value takes the default or, in an upsert, keeps the old one.
func NewLoad(def *TableDef, byName, upsert bool) *column.Load {
	load := &column.Load{ByName: byName}
	for _, c := range def.Columns {
		if upsert && c.Generated == "" || c.Default != "" || c.Identity {
			load.Sparse = append(load.Sparse, c.Name)
		}
	}
	return load
}

// AbsenceOf returns the column that is true in the rows of a load that leave another out.
func AbsenceOf(name string) column.Field {
	return column.Field{Name: absencePrefix + name, Type: column.Boolean}
}

// Absentee returns the column whose absence the column with a name tells, if it does.
func Absentee(name string) (string, bool) { return strings.CutPrefix(name, absencePrefix) }

const absencePrefix = "\x00"
