package csv_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
)

// specOf takes options as name=value.
func specOf(options ...string) column.FileSpec {
	spec := column.FileSpec{Paths: []string{importexport.StreamPath}, Options: map[string]column.Value{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		spec.Options[name] = column.NewText(column.Varchar, value)
	}
	return spec
}

func parseType(name string) (column.Type, error) {
	for _, t := range columntest.ScalarTypes {
		if t.String() == name {
			return t, nil
		}
	}
	return column.Null, errors.New("no such type")
}

type result struct {
	schema  column.Schema
	rows    [][]column.Value
	report  importexport.Report
	retries int
}

// read runs a scan as a statement would: again if the schema has widened.
func read(t testing.TB, text string, spec column.FileSpec) (r result, err error) {
	opener := importexport.Anywhere(importexport.Config{Input: strings.NewReader(text), ParseType: parseType})
	defer opener.Close()
	for ; ; r.retries++ {
		source, err := opener.OpenSource(t.Context(), spec)
		if err != nil {
			return r, err
		}
		r.schema = source.Schema()
		r.rows, err = columntest.Scan(t.Context(), source, columntest.All(source))
		if r.report = opener.Report(); !errors.Is(err, column.ErrSchemaWidened) {
			return r, err
		}
		if r.retries > 0 {
			t.Fatalf("a second widening: %v", err)
		}
	}
}

func mustRead(t testing.TB, text string, spec column.FileSpec) result {
	t.Helper()
	r, err := read(t, text, spec)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r result) String() string {
	var text strings.Builder
	text.WriteString(r.schema.String())
	for _, row := range r.rows {
		text.WriteString(" |")
		for _, v := range row {
			if v.Type.Kind == column.KindVarchar {
				text.WriteString(" " + v.SQL())
			} else {
				text.WriteString(" " + v.String())
			}
		}
	}
	return text.String()
}

// ends returns the result with only its first and last row.
func (r result) ends() string {
	r.rows = [][]column.Value{r.rows[0], r.rows[len(r.rows)-1]}
	return r.String()
}

// lines formats the numbers from 1 to n.
func lines(format string, n int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func write(t testing.TB, schema column.Schema, rows [][]column.Value, options ...string) string {
	t.Helper()
	return writeChunk(t, schema, column.Chunk{columntest.Batch(schema, rows)}, options...)
}

func writeChunk(t testing.TB, schema column.Schema, rows column.Chunk, options ...string) string {
	t.Helper()
	var text strings.Builder
	source := column.NewMemorySource(schema, rows)
	if err := importexport.Write(t.Context(), &text, specOf(options...), source); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
