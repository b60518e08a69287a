package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/columntest"
)

func everyType() (schema column.Schema) {
	record := column.Struct(column.Field{Name: "x", Type: column.Struct(column.Field{Name: "y", Type: column.Boolean})}, column.Field{Name: "z", Type: column.Varchar})
	deep := []column.Type{column.Decimal(4, 1), record, column.List(record), column.Map(column.Integer, column.List(record))}
	for i, t := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes, deep) {
		schema = append(schema, column.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	return schema
}

// randomRows draws each column from at most that many values.
func randomRows(r *rand.Rand, schema column.Schema, count, distinct int) table {
	rows := make(table, count)
	for _, field := range schema {
		pool := columntest.RandomValues(r, field.Type, distinct)
		for i := range rows {
			rows[i] = append(rows[i], columntest.Standard(pool[r.IntN(distinct)]))
		}
	}
	return rows
}

func TestRoundTrip(t *testing.T) {
	schema := everyType()
	for seed := range 3 * len(codecs) {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		rows := randomRows(r, schema, []int{0, 1, 9, 300, 2500}[seed%5], []int{1, 7, 3000}[seed%3])
		data := must(encode(t, schema, rows, "compression", codecs[seed%len(codecs)].name, "row_group_size", strconv.Itoa(50+r.IntN(3000))))
		source := must(openBytes(data)).Source()
		if !source.Schema().Equal(schema) || source.EstimateRows() != int64(len(rows)) {
			t.Fatalf("seed %d: %d rows of %s", seed, source.EstimateRows(), source.Schema())
		}
		requireRows(t, must(scanAll(t, source)), rows)
		requireTrueStats(t, source, rows)
	}
}

func requireTrueStats(t *testing.T, source column.Source, rows table) {
	t.Helper()
	for i, field := range source.Schema() {
		s := source.Stats(i)
		for _, row := range rows {
			v := row[i]
			if v.IsNull() && s.NoNulls || !v.IsNull() && (s.OnlyNulls || !s.Min.IsNull() && column.Compare(v, s.Min) < 0 || column.Compare(v, s.Max) > 0) {
				t.Fatalf("column %s has %s, against the statistics %v", field.Name, v, s)
			}
		}
	}
}

func TestRoundTripAcrossPages(t *testing.T) {
	schema := column.Schema{{Name: "n", Type: column.BigInt}, {Name: "s", Type: column.Varchar}, {Name: "l", Type: columntest.NestedTypes[1]}}
	for _, distinct := range []int{300, 70_000} {
		rows := randomRows(rand.New(rand.NewPCG(2, 2)), schema, 70_000, distinct)
		for i := 0; i < len(rows) && distinct > 300; i += 2 {
			rows[i][1] = text(strings.Repeat(strconv.Itoa(i), 20))
		}
		requireRows(t, must(decodeAll(t, must(encode(t, schema, rows)))), rows)
	}
}

func TestEveryFormIsWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, field := range everyType() {
		values := columntest.RandomValues(r, field.Type, 200)
		for i, v := range values {
			values[i] = columntest.Standard(v)
		}
		schema, rows := oneColumn(values...)
		constant := new(column.Vector)
		constant.ResetConstant(values[0], 900)
		for _, v := range columntest.Forms(field.Type, values) {
			var out bytes.Buffer
			sink := must(create(t.Context(), &format.Output{Writer: &out, Schema: schema, Options: options()}))
			b := &column.Batch{Len: v.Len, Columns: []*column.Vector{v}}
			for number, chunk := range []column.Chunk{{b}, {b, b, b, b, b}, {b, {Len: 900, Columns: []*column.Vector{constant}}}} {
				must(0, sink.Write(t.Context(), number, chunk))
			}
			must(0, sink.Finish(t.Context()))
			requireRows(t, must(decodeAll(t, out.Bytes())), append(slices.Repeat(rows, 7), slices.Repeat(rows[:1], 900)...))
		}
	}
}

func TestRepeatedStringsArriveAsCodes(t *testing.T) {
	schema, rows := oneColumn(slices.Repeat([]column.Value{text("red"), text("blue"), column.NullOf(column.Varchar)}, 1000)...)
	source := must(openBytes(must(encode(t, schema, rows)))).Source()
	scan := must(source.Scan(t.Context(), columntest.All(source)))
	defer scan.Close()
	reader := must(scan.NewReader())
	if _, ok, _ := reader.NextMorsel(); !ok {
		t.Fatal("no morsel")
	}
	first := *must(reader.Next()).Columns[0]
	second := must(reader.Next()).Columns[0]
	if first.Form != column.Coded || second.Dict.ID() != first.Dict.ID() || first.Dict.Entries().Len != 2 {
		t.Fatalf("got the form %d", first.Form)
	}
}

func TestValuesBeyondTheStandardTypes(t *testing.T) {
	span := func(months, days int32, micros int64) column.Value {
		return column.NewInterval(column.IntervalValue{Months: months, Days: days, Micros: micros})
	}
	lo, hi := column.HugeInt.Range()
	for _, c := range []struct {
		values []column.Value
		others string // what a reader sees that ignores the metadata
	}{
		{[]column.Value{column.NewWide(column.HugeInt, column.Pow10(37).Neg())}, "DECIMAL(38,0)"},
		{[]column.Value{column.NewInt(column.HugeInt, 1), column.NewWide(column.HugeInt, lo), column.NewWide(column.HugeInt, hi)}, "VARCHAR"},
		{[]column.Value{span(1, 2, 3000)}, "VARCHAR"},
		{[]column.Value{span(1, 2, 3000), span(0, -1, 0), span(0, 0, 1), span(-1<<17, 1<<22-1, -1<<53), span(1<<17-1, -1<<22, 1<<53-1)}, "VARCHAR"},
		{[]column.Value{span(math.MinInt32, math.MinInt32, math.MinInt64), span(math.MaxInt32, math.MaxInt32, math.MaxInt64), span(1, -2, 3), span(0, 0, 0)}, "VARCHAR"},
	} {
		schema, rows := oneColumn(c.values...)
		data := must(encode(t, schema, rows, "row_group_size", "2"))
		requireRows(t, must(decodeAll(t, data)), rows)
		if got := must(openBytes(bytes.ReplaceAll(data, []byte("cairn.type"), []byte("other.type")))).fields[0].Type; got.String() != c.others {
			t.Errorf("%v is %s to others", c.values, got)
		}
	}
	schema, rows := oneColumn(span(0, 1, 0), span(0, -1, 0))
	native := must(encode(t, schema, rows[:1], "native_intervals", "true"))
	requireRows(t, must(decodeAll(t, native)), rows[:1])
	if l := must(openBytes(native)).leaves[0]; l.spelled {
		t.Error("a native interval was written as text")
	}
	_, err := encode(t, schema, rows, "native_intervals", "true")
	requireError(t, err, "does not fit Parquet's INTERVAL; cast the column to VARCHAR")
	schema, rows = oneColumn(column.NewInt(column.HugeInt, 1), column.NewWide(column.HugeInt, hi))
	_, err = encode(t, schema, rows, "row_group_size", "1")
	requireError(t, err, hi.String()+" has more digits than a decimal in this format; cast the column to VARCHAR")
}

func TestReadersShareALargeRowGroup(t *testing.T) {
	const count = largeGroupRows + 5
	v := column.NewVector(column.BigInt, count)
	for i := range count {
		column.Values[int64](v)[i] = int64(i)
	}
	var out bytes.Buffer
	sink := must(create(t.Context(), &format.Output{Writer: &out, Schema: column.Schema{{Name: "n", Type: column.BigInt}}, Options: options()}))
	must(0, sink.Write(t.Context(), 0, column.Chunk{{Len: count, Columns: []*column.Vector{v}}}))
	must(0, sink.Finish(t.Context()))
	source := must(openBytes(out.Bytes())).Source()
	scan := must(source.Scan(t.Context(), columntest.All(source)))
	defer scan.Close()
	readers, next := []column.Reader{must(scan.NewReader()), must(scan.NewReader())}, int64(0)
	for turn := range scan.Parallelism() {
		reader := readers[turn%2]
		_, _, _ = reader.NextMorsel()
		for b := must(reader.Next()); b != nil; b = must(reader.Next()) {
			if got := b.Columns[0].Int(0); got != next {
				t.Fatalf("got row %d, want %d", got, next)
			}
			next += int64(b.Len)
		}
	}
	if next != count || scan.Parallelism() < 2 {
		t.Errorf("%d rows in %d morsels", next, scan.Parallelism())
	}
}

func TestExportRefusals(t *testing.T) {
	for _, c := range []struct {
		value   column.Value
		options []string
		want    string
	}{
		{integer(1), []string{"compression", "lzo"}, "must be one of snappy"},
		{integer(1), []string{"compression_level", "3"}, "does not apply"},
		{integer(1), []string{"codec", "zstd", "compression_level", "40"}, "from -131072 to 22"},
		{integer(1), []string{"row_group_size", "0"}, "must be from 1"},
	} {
		schema, rows := oneColumn(c.value)
		_, err := encode(t, schema, rows, c.options...)
		requireError(t, err, c.want)
	}
}

func requireError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
