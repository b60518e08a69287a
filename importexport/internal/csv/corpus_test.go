package csv_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
)

func readJSON[T any](t *testing.T, path string) (values []T) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func fileSpec(path string, options ...string) column.FileSpec {
	spec := specOf(options...)
	spec.Paths = []string{path}
	return spec
}

func TestSpectrum(t *testing.T) {
	paths, _ := filepath.Glob(columntest.Corpus(t, "csv", "spectrum", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		r := mustRead(t, "", fileSpec(path, "all_varchar=true"))
		got := make([]map[string]string, len(r.rows))
		for i, row := range r.rows {
			got[i] = make(map[string]string)
			for c, v := range row {
				got[i][r.schema[c].Name] = v.Text()
			}
		}
		if want := readJSON[[]map[string]string](t, strings.TrimSuffix(path, "csv")+"json")[0]; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %q, want %q", filepath.Base(path), got, want)
		}
	}
}

// A delimiter counts as found if naming it changes nothing.
func TestDialects(t *testing.T) {
	type label struct {
		File       string
		Annotation struct{ Delimiter string }
		Measured   struct {
			ValidUTF8 bool `json:"valid_utf8"`
		}
	}
	found := 0
	for _, l := range readJSON[label](t, columntest.Corpus(t, "csv", "dialects", "annotations.jsonl")) {
		path, options := columntest.Corpus(t, "csv", "dialects", l.File), []string{"ignore_errors=true"}
		if !l.Measured.ValidUTF8 {
			options = append(options, "encoding=windows-1252")
		}
		detected, err := read(t, "", fileSpec(path, options...))
		named, _ := read(t, "", fileSpec(path, append(options, "delim="+l.Annotation.Delimiter)...))
		if err == nil && detected.String() == named.String() {
			found++
		} else {
			t.Logf("%s: %v (%v), but %v with its delimiter", l.File, detected.schema, err, named.schema)
		}
	}
	if t.Logf("found %d", found); found < 39 {
		t.Errorf("only %d delimiters were found", found)
	}
}

func TestRealTables(t *testing.T) {
	type table struct {
		File   string
		Rows   int
		Schema [][2]string
	}
	for _, want := range readJSON[table](t, columntest.Corpus(t, "real", "tables.jsonl")) {
		if !strings.Contains(want.File, ".csv") {
			continue
		}
		opener := importexport.Beneath(columntest.Corpus(t, "real"), importexport.Config{InferWhole: true})
		source, err := opener.OpenSource(t.Context(), fileSpec(want.File))
		if err != nil {
			t.Fatal(err)
		}
		var got [][2]string
		for _, field := range source.Schema() {
			got = append(got, [2]string{field.Name, strings.Replace(field.Type.String(), "TZ", " WITH TIME ZONE", 1)})
		}
		rows, err := columntest.Scan(t.Context(), source, column.ScanRequest{Columns: []int{len(got) - 1}})
		if err != nil || len(rows) != want.Rows || fmt.Sprint(got) != fmt.Sprint(want.Schema) {
			t.Errorf("%s: %d rows of %v (%v, %v), want %d of %v", want.File, len(rows), got, err, opener.Report(), want.Rows, want.Schema)
		}
	}
}
