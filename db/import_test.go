package db_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

func importStore(t *testing.T) *db.DB {
	store, err := db.Open(":memory:", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func requireRecords(t *testing.T, store *db.DB, table, want string) {
	t.Helper()
	var got strings.Builder
	rows, err := store.Query(t.Context(), "FROM "+table+" ORDER BY 1")
	if err == nil {
		err = rows.Encode(t.Context(), &got, &db.FileOptions{Format: "ndjson"})
	}
	if err != nil || strings.ReplaceAll(got.String(), "\n", "") != want {
		t.Fatalf("got %s, %v; want %s", &got, err, want)
	}
}

func TestImportAddsColumnsAndUpserts(t *testing.T) {
	store, path := importStore(t), filepath.Join(t.TempDir(), "rows.ndjson")
	const first, second = `{"id":1,"city":"Oslo"}{"id":2,"city":"Lima"}`, `{"id":1,"city":"Oslo","n":null}{"id":2,"city":"Lima","n":7}{"id":3,"city":null,"n":8}`
	for _, step := range []struct {
		text          string
		options       db.FileOptions
		failure, want string
	}{
		{first, db.FileOptions{Key: []string{"id"}, Dictionaries: map[string]string{"city": "places"}}, "", first},
		{`{"id":3,"n":8}`, db.FileOptions{}, "has no column n", first},
		{`{"id":2,"n":7}`, db.FileOptions{AddColumns: true}, "key", first},
		{`{"id":2,"n":7}{"id":3,"n":8}`, db.FileOptions{AddColumns: true, Upsert: true}, "", second},
		{`{"id":4}`, db.FileOptions{Dictionaries: map[string]string{"city": "other"}}, "does not use the dictionary", second},
	} {
		if err := os.WriteFile(path, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := store.Import(t.Context(), "t", []string{path}, &step.options)
		if (err == nil) != (step.failure == "") || err != nil && !strings.Contains(strings.ToLower(err.Error()), step.failure) {
			t.Fatalf("%s: %v", step.text, err)
		}
		requireRecords(t, store, "t", step.want)
	}
}

func TestArrowInAndOut(t *testing.T) {
	store, allocator := importStore(t), memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer allocator.AssertSize(t, 0)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Uint8},
		{Name: "city", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		{Name: "stops", Type: arrow.LargeListOf(arrow.StructOf(arrow.Field{Name: "at", Type: arrow.FixedWidthTypes.Time32s, Nullable: true})), Nullable: true},
	}, nil)
	const want = `{"id":1,"city":"Oslo","stops":[{"at":"01:02:03"},null]}{"id":2,"city":null,"stops":null}{"id":3,"city":"Oslo","stops":[]}`
	records := array.NewJSONReader(strings.NewReader(want), schema, array.WithAllocator(allocator), array.WithChunk(2))
	defer records.Release()
	if _, err := store.ImportArrow(t.Context(), "t", records, nil); err != nil {
		t.Fatal(err)
	}
	requireRecords(t, store, "t", want)

	rows, err := store.Query(t.Context(), "FROM t")
	if err != nil {
		t.Fatal(err)
	}
	reader := rows.Arrow(allocator)
	defer reader.Release()
	frame, err := db.FromArrow(reader)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "t.arrow")
	if _, err := store.Export(t.Context(), frame.Filter(query.Col("id").Ge(1)), path, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Import(t.Context(), "u", []string{path}, nil); err != nil {
		t.Fatal(err)
	}
	requireRecords(t, store, "u", want)
	if _, err := store.Export(t.Context(), frame, path, nil); err == nil || !strings.Contains(err.Error(), "only once") {
		t.Errorf("a second run gave %v", err)
	}
}

func TestArrowDictionariesOut(t *testing.T) {
	store, allocator := importStore(t), memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer allocator.AssertSize(t, 0)
	const source = "SELECT i, CASE WHEN i < 3000 OR i % 7 = 0 THEN NULL ELSE 'city ' || (i // 1000) END AS city FROM range(40000) r(i)"
	rows, err := store.Query(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	reader := rows.Arrow(allocator, "city")
	defer reader.Release()
	if _, err := store.ImportArrow(t.Context(), "t", reader, nil); err != nil || reader.Schema().Field(1).Type.ID() != arrow.DICTIONARY {
		t.Fatalf("%v, with the schema %s", err, reader.Schema())
	}
	path, options := filepath.Join(t.TempDir(), "t.arrows"), &db.FileOptions{Options: map[string]any{"dictionary_columns": []string{"city"}}}
	if _, err := store.Export(t.Context(), query.Table("t"), path, options); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Import(t.Context(), "u", []string{path}, nil); err != nil {
		t.Fatal(err)
	}
	requireRecords(t, store, "(SELECT count(*) AS n FROM (FROM u INTERSECT "+source+"))", `{"n":40000}`)
	if _, err := store.Export(t.Context(), query.Table("t"), strings.TrimSuffix(path, "s"), options); err == nil || !strings.Contains(err.Error(), "needs a stream") {
		t.Errorf("a file gave %v", err)
	}
}

func TestImportsKeepToASmallMemoryLimit(t *testing.T) {
	const source = "SELECT i, repeat('x', 300) || i AS s FROM range(150000) r(i)"
	folder := t.TempDir()
	small, err := db.Open(filepath.Join(folder, "small"), &db.Options{MemoryLimit: 32 << 20, Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer small.Close()
	roomy, err := db.Open(":memory:", &db.Options{Files: folder})
	if err != nil {
		t.Fatal(err)
	}
	defer roomy.Close()
	if _, err := roomy.Exec(t.Context(), "COPY ("+source+") TO 't.parquet'; COPY (SELECT repeat('x', 40000000)) TO 'huge.arrow'"); err != nil {
		t.Fatal(err)
	}
	if _, err := small.Import(t.Context(), "t", []string{filepath.Join(folder, "t.parquet")}, nil); err != nil {
		t.Fatal(err)
	}
	requireRecords(t, small, "(SELECT count(*) AS n FROM t WHERE s = repeat('x', 300) || i)", `{"n":150000}`)
	_, err = small.Import(t.Context(), "u", []string{filepath.Join(folder, "huge.arrow")}, nil)
	if err == nil || !strings.Contains(err.Error(), "huge.arrow: out of memory") {
		t.Errorf("a record batch past the limit gave %v", err)
	}
}

func TestLinesAreNumberedAcrossChunks(t *testing.T) {
	store, path := importStore(t), filepath.Join(t.TempDir(), "rows.ndjson")
	good := strings.Repeat("{\"a\":1}\n\n", 20000)
	for last, want := range map[string]string{
		`{"a":?}`: "line 40001: invalid JSON",
		`{"a":"` + strings.Repeat("x", 20000) + "\"}\n": "line 40001: the record is longer than 9000 bytes",
	} {
		if err := os.WriteFile(path, []byte(good+last), 0o600); err != nil {
			t.Fatal(err)
		}
		options := &db.FileOptions{Options: map[string]any{"buffer_size": 1000, "max_line_size": 9000}}
		if _, err := store.Import(t.Context(), "t", []string{path}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
