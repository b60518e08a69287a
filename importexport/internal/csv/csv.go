// Package csv reads and writes delimited text. It is not for users, who have package importexport.
//
// Opening a file detects its dialect, title and header from its head, and infers types from its
// first rows or from all. A scan cuts it into chunks of whole records, which readers split into
// fields and convert column by column.
package csv

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// Format is CSV with any delimiter.
var Format = &format.Format{
	Name: "csv", Extensions: []string{"csv", "tsv", "psv", "tab", "tbl", "txt", "dat"}, Text: true,
	Open: open, Create: create, Describe: map[string]format.Describer{"sniff_csv": sniff},
}

// open detects the dialect and header of each file, and then settles one type for each column name across all of them.
func open(ctx context.Context, in *format.Input) ([]column.Source, error) {
	set, err := readSettings(in)
	if err != nil {
		return nil, err
	}
	t := &table{in: in, settings: set, byName: make(map[string]*columnPlan)}
	for _, file := range in.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l, err := t.findLayout(file)
		if err != nil {
			return nil, err
		}
		t.add(l)
	}
	if len(t.columns) == 0 {
		return nil, fmt.Errorf("%s: the file is empty, so it has no columns; set columns to name them", in.Files[0].Name)
	}
	if err := t.declareTypes(); err != nil {
		return nil, err
	}
	if err := t.infer(ctx); err != nil {
		return nil, err
	}
	sources := make([]column.Source, len(t.sources))
	for i, s := range t.sources {
		s.settle()
		sources[i] = s
	}
	return sources, nil
}
