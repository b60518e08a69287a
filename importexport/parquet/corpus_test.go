package parquet

import (
	"bytes"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

type expectation struct {
	File    string
	Rows    int
	Columns []struct {
		Name       string
		Nulls      int
		DuckDBType string `json:"duckdb_type"`
	}
	FirstRows [][]any `json:"first_rows"`
}

func corpusFile(t *testing.T, name string) []byte {
	return must(os.ReadFile(columntest.Corpus(t, "parquet", name)))
}

func expectations(t *testing.T) (all []expectation) {
	decoder := json.NewDecoder(bytes.NewReader(corpusFile(t, "expected.jsonl")))
	decoder.UseNumber()
	for decoder.More() {
		var e expectation
		must(0, decoder.Decode(&e))
		all = append(all, e)
	}
	if len(all) == 0 {
		t.Fatal("no expectations")
	}
	return all
}

// matches compares a value with its form in expected.jsonl.
func matches(got column.Value, want any) bool {
	if got.IsNull() || want == nil {
		return got.IsNull() && want == nil
	}
	switch want := want.(type) {
	case []any:
		return slices.EqualFunc(got.Items(), want, matches)
	case map[string]any:
		if got.Type.Kind == column.KindBlob {
			return hex.EncodeToString([]byte(got.Text())) == want["hex"]
		}
		return len(want) == len(got.Items()) && slices.EqualFunc(got.Items(), got.Type.Children(), func(item column.Value, f column.Field) bool {
			return matches(item, want[f.Name])
		})
	case bool:
		return got.Type.Kind == column.KindBoolean && got.Bool() == want
	case json.Number:
		return matches(got, string(want))
	}
	parsed, err := column.ParseValue(got.Type, want.(string), nil)
	return err == nil && parsed.String() == got.String()
}

func TestCorpus(t *testing.T) {
	for _, e := range expectations(t) {
		t.Run(e.File, func(t *testing.T) {
			f, err := openBytes(corpusFile(t, e.File))
			if err != nil {
				t.Fatal(err)
			}
			rows, err := scanAll(t, f.Source())
			if err != nil || len(rows) != e.Rows || len(f.fields) != len(e.Columns) {
				t.Fatalf("%d rows of %s: %v", len(rows), f.fields, err)
			}
			e.check(t, f.fields, rows)
			requireTrueStats(t, f.Source(), rows)
			checkFilters(t, f, rows)
		})
	}
}

func (e expectation) check(t *testing.T, schema column.Schema, rows table) {
	for i, want := range e.Columns {
		nulls := 0
		for _, row := range rows {
			if row[i].IsNull() {
				nulls++
			}
		}
		typ, wantType := schema[i].Type.String(), strings.ReplaceAll(want.DuckDBType, "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")
		if strings.HasPrefix(wantType, "GEO") {
			wantType = "BLOB"
		}
		typ = strings.ReplaceAll(typ, "NULL", "INTEGER") // which DuckDB makes of the type that has only NULLs
		if schema[i].Name != want.Name || nulls != want.Nulls || wantType != "" && typ != strings.ReplaceAll(wantType, `"`, "") {
			t.Errorf("got %s %s with %d NULLs, want %v", schema[i].Name, typ, nulls, want)
		}
		for r, row := range e.FirstRows {
			if !matches(rows[r][i], row[i]) {
				t.Errorf("row %d of %s: got %s, want %v", r, want.Name, rows[r][i], row[i])
			}
		}
	}
}

// checkFilters requires that skipping loses no row.
func checkFilters(t *testing.T, f *File, rows table) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, index := range r.Perm(len(f.fields))[:min(len(f.fields), 13, len(rows))] {
		v := rows[r.IntN(len(rows))][index]
		filter := equalTo(index, v)
		if v.IsNull() {
			filter = columntest.DomainFilter(index, &column.Domain{Null: true, OnlyNull: true})
		}
		want := slices.DeleteFunc(slices.Clone(rows), func(row []column.Value) bool { return column.Compare(row[index], v) != 0 })
		requireRows(t, must(scanAll(t, f.Source(), filter)), want)
	}
}

func TestCorpusWholeContents(t *testing.T) {
	paths := must(filepath.Glob(columntest.Corpus(t, "parquet", "*_expect.csv")))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), "_expect.csv")
		want := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(path)))).ReadAll())[1:]
		same := func(v column.Value, text string) bool { return v.IsNull() && text == "" || v.String() == text }
		rows := must(decodeAll(t, corpusFile(t, name+".parquet")))
		if !slices.EqualFunc(rows, want, func(row []column.Value, texts []string) bool { return slices.EqualFunc(row, texts, same) }) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestSparkTimestampAtTheEndOfItsRange(t *testing.T) {
	rows := must(decodeAll(t, corpusFile(t, "int96_from_spark.parquet")))
	if got := strconv.FormatInt(rows[5][0].Int(), 10); got != "9089380393200000000" {
		t.Fatal(got)
	}
}
