package importexport_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

var everyFormat = []string{"csv", "parquet", "json", "ndjson", "arrow", "arrows"}

func randomTable(r *rand.Rand, count int) (schema column.Schema, rows [][]column.Value) {
	rows = make([][]column.Value, count)
	for i, t := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		schema = append(schema, column.Field{Name: fmt.Sprint("c", i), Type: t})
		for row, v := range columntest.RandomValues(r, t, count) {
			if t.Kind == column.KindJSON && v.Text() == "null" { // JSON has only one null
				v = column.NullOf(t)
			}
			rows[row] = append(rows[row], columntest.Standard(v))
		}
	}
	return schema, rows
}

func encodeTable(t *testing.T, format string, schema column.Schema, rows [][]column.Value) []byte {
	var file bytes.Buffer
	source := column.NewMemorySource(schema, column.Chunk{columntest.Batch(schema, rows)})
	if err := importexport.Write(t.Context(), &file, column.FileSpec{Format: format}, source); err != nil {
		t.Fatal(format, err)
	}
	return file.Bytes()
}

func decodeTable(t *testing.T, format string, schema column.Schema, file []byte) ([][]column.Value, error) {
	opener := importexport.NoFiles(importexport.Config{Input: bytes.NewReader(file), Memory: resource.NewAccount(64 << 20)})
	defer opener.Close()
	source, err := opener.OpenSource(t.Context(), column.FileSpec{Paths: []string{importexport.StreamPath}, Format: format, Target: schema})
	if err != nil {
		return nil, err
	}
	request := columntest.All(source)
	request.Memory = resource.NewAccount(64 << 20)
	return columntest.Scan(t.Context(), source, request)
}

func TestEveryTypeThroughEveryFormat(t *testing.T) {
	for seed, count := range []int{0, 1, 70, 2100} {
		schema, want := randomTable(rand.New(rand.NewPCG(uint64(seed), 7)), count)
		for _, format := range everyFormat {
			got, err := decodeTable(t, format, schema, encodeTable(t, format, schema, want))
			if err != nil || len(got) != count {
				t.Fatalf("%s: %d of %d rows, %v", format, len(got), count, err)
			}
			for row := range want {
				for i, v := range want[row] {
					if !got[row][i].Type.Equal(v.Type) || got[row][i].SQL() != v.SQL() {
						t.Fatalf("%s: %s of %s came back as %s of %s", format, v.SQL(), v.Type, got[row][i].SQL(), got[row][i].Type)
					}
				}
			}
		}
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	schema, rows := randomTable(r, 5)
	for _, format := range everyFormat {
		file := encodeTable(t, format, schema, rows)
		for range 40 {
			_, err := decodeTable(t, format, schema, file[:10+r.IntN(len(file)-20)])
			if err == nil && format != "csv" && format != "ndjson" { // which may end after any row
				t.Errorf("%s: a truncated file was read", format)
			}
			damaged := slices.Clone(file)
			damaged[r.IntN(len(file))] ^= 1 << r.IntN(8)
			_, other := decodeTable(t, format, schema, damaged)
			if p, ok := errors.AsType[*resource.PanicError](errors.Join(err, other)); ok {
				t.Errorf("%s: %s", format, strings.TrimSpace(p.Message))
			}
		}
	}
}
