package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/columntest"
)

type table = [][]column.Value

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func integer(v int) column.Value    { return column.NewInt(column.BigInt, int64(v)) }
func text(v string) column.Value    { return column.NewText(column.Varchar, v) }
func double(v float64) column.Value { return column.NewFloat(column.Double, v) }

// oneColumn returns values as a table with a column named v.
func oneColumn(values ...column.Value) (column.Schema, table) {
	return column.Schema{{Name: "v", Type: values[0].Type}}, slices.Collect(slices.Chunk(values, 1))
}

// options takes names and values in turn.
func options(pairs ...string) *format.Options {
	values := make(map[string]column.Value)
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = text(pair[1])
	}
	return format.NewOptions(values, nil)
}

func encode(t testing.TB, schema column.Schema, rows table, pairs ...string) ([]byte, error) {
	var out bytes.Buffer
	sink, err := create(t.Context(), &format.Output{Name: "out.parquet", Writer: &out, Schema: schema, Options: options(pairs...)})
	if err == nil {
		err = columntest.Write(t.Context(), sink, schema, rows)
	}
	return out.Bytes(), err
}

func openBytes(data []byte) (*File, error) {
	return Open("test.parquet", bytes.NewReader(data), int64(len(data)))
}

func scanAll(t testing.TB, source column.Source, filters ...column.Filter) (table, error) {
	request := columntest.All(source)
	request.Filters = filters
	return columntest.Scan(t.Context(), source, request)
}

func decodeAll(t testing.TB, data []byte, filters ...column.Filter) (table, error) {
	f, err := openBytes(data)
	if err != nil {
		return nil, err
	}
	return scanAll(t, f.Source(), filters...)
}

func equalTo(index int, v column.Value) column.Filter {
	return columntest.DomainFilter(index, &column.Domain{Min: v, Max: v, Values: []column.Value{v}})
}

func requireRows(t testing.TB, got, want table) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], func(a, b column.Value) bool {
			return a.Type.Equal(b.Type) && a.String() == b.String() && a.IsNull() == b.IsNull()
		}) {
			t.Fatalf("row %d: got %v, want %v", i, got[i], want[i])
		}
	}
}

func withFooter(pages []byte, f *footer) []byte {
	tail := must(thrift.Marshal(&compact, f))
	return slices.Concat(pages, tail, binary.LittleEndian.AppendUint32(nil, uint32(len(tail))), []byte(magic))
}

// edited returns a file with a changed footer.
func edited(data []byte, edit func(*footer)) []byte {
	f := must(openBytes(data))
	edit(&f.footer)
	return withFooter(data, &f.footer)
}
