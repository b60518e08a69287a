package csv_test

import (
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

func randomText(r *rand.Rand, alphabet string, most int) string {
	text := make([]byte, r.IntN(most+1))
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		records, width := make([][]string, 1+r.IntN(100)), 2+r.IntN(5)
		for i := range records {
			for range width {
				records[i] = append(records[i], randomText(r, "ab,\"\n \v\\", 1<<r.IntN(8)))
			}
		}
		var text strings.Builder
		writer := stdcsv.NewWriter(&text)
		if err := writer.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		got := mustRead(t, text.String(), specOf("auto_detect=false", fmt.Sprint("buffer_size=", 1<<r.IntN(16))))
		if !slices.EqualFunc(got.rows, records, func(row []column.Value, record []string) bool {
			return slices.EqualFunc(row, record, func(v column.Value, field string) bool { return v.Text() == field })
		}) {
			t.Fatalf("%q was read as %s", text.String(), got)
		}
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	texts := make([]string, 20_000)
	for i := range texts {
		texts[i] = randomText(r, "-", 1) + randomText(r, "0123456789", r.IntN(12)) + randomText(r, "...:/-", 1) + randomText(r, "0123456789", r.IntN(8))
	}
	var want []float64
	for _, text := range texts {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			want = append(want, f)
		}
	}
	got := mustRead(t, "n\n"+strings.Join(texts, "\n"), specOf("header=true", "types=[DOUBLE]", "ignore_errors=true", "decimal_separator=."))
	rows := slices.DeleteFunc(got.rows, func(row []column.Value) bool { return row[0].IsNull() })
	if !slices.EqualFunc(rows, want, func(row []column.Value, f float64) bool { return row[0].Identical(column.NewFloat(column.Double, f)) }) {
		t.Errorf("%d numbers were read, of %d; or they differ", len(rows), len(want))
	}
}

func randomRows(r *rand.Rand, types []column.Type, n int) (schema column.Schema, rows [][]column.Value) {
	rows = make([][]column.Value, n)
	for c, t := range types {
		schema = append(schema, column.Field{Name: fmt.Sprint("c", c), Type: t})
		for i := range rows {
			rows[i] = append(rows[i], columntest.RandomValue(r, t))
		}
	}
	return schema, rows
}

func checkRows(t *testing.T, got, want [][]column.Value) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], column.Value.Identical) {
			t.Fatalf("row %d\n got %q\nwant %q", i, got[i], want[i])
		}
	}
}

func TestRoundTripOfEveryType(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	all := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes)
	trip := func(types []column.Type, n int, options ...string) {
		schema, rows := randomRows(r, types, n)
		spec := specOf(options...)
		spec.Target = schema
		checkRows(t, mustRead(t, write(t, schema, rows, options...), spec).rows, rows)
	}
	trip(all, 3000)
	trip(all, 200, "delim=.", "quote='", "escape=\\", "nullstr=-", "compression=gzip")
	trip(all, 200, "delim=;", "decimal_separator=,", "new_line=\\r\\n", "header=false", "compression=zstd")
	for range 500 {
		trip([]column.Type{all[r.IntN(len(all))], all[r.IntN(len(all))], all[r.IntN(len(all))]}[:1+r.IntN(3)], r.IntN(8))
	}
}

func TestRoundTripWithInferredTypes(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	types := []column.Type{column.Varchar, column.BigInt, column.Double, column.Boolean, column.Date, column.Time, column.Timestamp, column.TimestampTZ}
	for range 200 {
		r.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
		schema, rows := randomRows(r, types[:1+r.IntN(len(types))], 40)
		checkRows(t, mustRead(t, write(t, schema, rows), specOf()).rows, rows)
	}
}

func TestTextSurvivesDetection(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 3000 {
		schema, rows := randomRows(r, slices.Repeat([]column.Type{column.Varchar}, 1+r.IntN(3)), r.IntN(6))
		for _, row := range rows {
			for c := range row {
				if !row[c].IsNull() {
					row[c] = column.NewText(column.Varchar, randomText(r, "ab,;|\t\"'\n\r \\#", 6))
				}
			}
		}
		text := write(t, schema, rows)
		if got, err := read(t, text, specOf()); err != nil || got.String() != (result{schema: schema, rows: rows}).String() {
			t.Fatalf("%q was read as %q: %v", text, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\"\"\ny\"\r\n2,5\" z\n", "t\n\na;b\n1,5;04/03/2025\n", "a, b\n1, \"x,\\\"\"\n", "'a'|'b'|\r1|2|\r", "x y z\n1  2 3\n4 5  6\n",
	} {
		f.Add(seed, uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) { checkChunking(t, text, int(size)+1) })
}

func TestChunkingChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	dialects := []string{"", "delim=, escape=\\", "delim=,, comment=#", "delim=, quote=", "delim=, comment=#"}
	for range 10_000 {
		options := append(strings.Fields(dialects[r.IntN(len(dialects))]), "null_padding=true", "ignore_errors=true")
		checkChunking(t, randomText(r, "a1.,,,\"\"\n\n\r \\#", 60), 1+r.IntN(40), options...)
	}
}

// checkChunking requires the same rows from one chunk as from many, and no panic.
func checkChunking(t *testing.T, text string, size int, options ...string) {
	whole, wholeErr := read(t, text, specOf(options...))
	cut, cutErr := read(t, text, specOf(append(options, fmt.Sprint("buffer_size=", size))...))
	if panicked := new(resource.PanicError); errors.As(errors.Join(wholeErr, cutErr), &panicked) {
		t.Fatal(panicked)
	}
	if (wholeErr == nil) != (cutErr == nil) || wholeErr == nil && whole.String() != cut.String() {
		t.Fatalf("%q with %q\nas one chunk: %q, %v\nin chunks of %d: %q, %v", text, options, whole, wholeErr, size, cut, cutErr)
	}
}

func TestEveryFormWritesTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for _, typ := range []column.Type{column.Boolean, column.TinyInt, column.Varchar} {
		schema := column.Schema{{Name: "v", Type: typ}}
		var flat, packed column.Chunk
		for range 3 {
			forms := columntest.Forms(typ, columntest.RandomValues(r, typ, 1000))
			flat = append(flat, &column.Batch{Len: 1000, Columns: forms[:1]})
			packed = append(packed, &column.Batch{Len: 1000, Columns: forms[1:2]})
		}
		if writeChunk(t, schema, flat) != writeChunk(t, schema, packed) {
			t.Errorf("%s is written otherwise when it is not flat", typ)
		}
	}
}
