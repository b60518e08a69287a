package engine

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

type (
	// ExportDatabase writes a [Dump] to a Directory, in files of a Format with Options.
	ExportDatabase = plan.ExportDatabase
	// ImportDatabase runs the scripts of the dump in a Directory.
	ImportDatabase = plan.ImportDatabase
	// A Dump has the scripts Schema and Load, and for each of Files a Name and the Query of its rows.
	Dump = bind.Dump
)

// Dump describes the execution's catalog, which has those shared dictionaries.
func (x *Execution) Dump(export *ExportDatabase, dictionaries []string) (*Dump, error) {
	return bind.DumpOf(x.env.Context, x.binding(new(Statement)), export, dictionaries)
}

// ParseDump reads a script of a dump. Its files are taken from a directory, wherever they were written.
func ParseDump(ctx context.Context, script, directory string) ([]*Statement, error) {
	statements, err := Parse(ctx, script, false)
	for _, s := range statements {
		if s.Effect() == Controls || s.NeedsConnection() || s.NumParams() > 0 {
			return nil, ast.ErrorAs(sqlstate.FeatureNotSupported, s.parsed.Node.Position(), "this statement cannot be part of a dump").Locate(script)
		}
		s.restores = true
		if load, ok := s.parsed.Node.(*ast.CopyFrom); ok {
			if file, ok := load.Path.(*ast.Literal); ok {
				file.Text = filepath.Join(directory, file.Text[strings.LastIndexAny(file.Text, `/\`)+1:])
			}
		}
	}
	return statements, err
}
