package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/zoneinfo"
)

// loaded shows a file as it is read for a table with a column of that name and type, or for none.
func loaded(t *testing.T, data []byte, zone *time.Location, target ...column.Field) string {
	file := &format.File{Name: "f", Size: int64(len(data)), Open: func() (format.Handle, error) { return borrowed{bytes.NewReader(data)}, nil }}
	source := must(openAll(t.Context(), &format.Input{Files: []*format.File{file}, Options: options(), Target: target, Zone: zone, Note: func(string) {}}))[0]
	rows, err := scanAll(t, source)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(source.Schema()[0].Type, " ", rows)
}

func plainFile(e pq.SchemaElement, rows int, values ...any) []byte {
	return handMade([]pq.SchemaElement{e}, rows, handPage{entries: rows, body: littleEndian(values...)})
}

func TestNanosecondsAreKept(t *testing.T) {
	const epoch, lastDay = int32(2440588), int32(5373484)
	int96, fine := scalarElement(pq.Int96, 0, nil), column.Field{Name: "V", Type: column.TimestampNS}
	near, far := plainFile(int96, 1, int64(123456700), epoch), plainFile(int96, 2, int64(123456700), epoch, int64(0), lastDay)
	instant := plainFile(scalarElement(pq.Int64, 0, &pq.TimestampType{Unit: nanos, IsAdjustedToUTC: true}), 1, int64(1))
	for i, c := range [][2]string{
		{loaded(t, near, nil, fine), "TIMESTAMP_NS [[1970-01-01 00:00:00.1234567]]"},
		{loaded(t, near, nil), "TIMESTAMP_NS [[1970-01-01 00:00:00.1234567]]"},
		{loaded(t, near, nil, column.Field{Name: "v", Type: column.Timestamp}), "TIMESTAMP [[1970-01-01 00:00:00.123456]]"},
		{loaded(t, far, nil), "TIMESTAMP [[1970-01-01 00:00:00.123456] [9999-12-31 00:00:00]]"},
		{loaded(t, far, nil, fine), "a time on 9999-12-31 is out of range for TIMESTAMP_NS"},
		{loaded(t, instant, must(zoneinfo.Load("Asia/Tokyo")), fine), "TIMESTAMP_NS [[1970-01-01 09:00:00.000000001]]"},
	} {
		if !strings.HasSuffix(c[0], c[1]) {
			t.Errorf("%d: got %s, want %s", i, c[0], c[1])
		}
	}
}

func TestInfinitiesInEveryUnit(t *testing.T) {
	const want = " [[infinity] [-infinity] [-infinity] [1970-01-01"
	files := [][]byte{plainFile(scalarElement(pq.Int32, 0, &pq.DateType{}), 4, []int32{math.MaxInt32, -math.MaxInt32, math.MinInt32, 0})}
	for _, unit := range []pq.TimeUnit{millis, micros, nanos} {
		for _, utc := range []bool{false, true} {
			element := scalarElement(pq.Int64, 0, &pq.TimestampType{Unit: unit, IsAdjustedToUTC: utc})
			files = append(files, plainFile(element, 4, []int64{math.MaxInt64, -math.MaxInt64, math.MinInt64, 1000}))
		}
	}
	for _, data := range files {
		rows := must(decodeAll(t, data))
		if got := shown(t, data); !strings.Contains(got, want) || !rows[1][0].Identical(rows[2][0]) {
			t.Errorf("got %s", got)
		}
	}
}

func arrowMessage(fields ...arrow.Field) []byte {
	var stream bytes.Buffer
	must(0, ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close())
	return stream.Bytes()
}

func TestDurationsAreIntervals(t *testing.T) {
	pair := column.Struct(column.Field{Name: "n", Type: column.BigInt}, column.Field{Name: "d", Type: column.List(column.BigInt)})
	schema, rows := oneColumn(must(column.ParseValue(pair, "{'n': 7, 'd': [5400000, NULL, -1000]}", nil)))
	data := must(encode(t, schema, rows))
	described := func(key, value string) string {
		return shown(t, edited(data, func(f *footer) { f.KeyValues = []keyValue{{key, value}} }))
	}
	for unit, want := range map[arrow.TimeUnit]string{
		arrow.Second: "['1500:00:00', NULL, '-00:16:40']", arrow.Millisecond: "['01:30:00', NULL, '-00:00:01']",
		arrow.Microsecond: "['00:00:05.4', NULL, '-00:00:00.001']", arrow.Nanosecond: "['00:00:00.0054', NULL, '-00:00:00.000001']",
	} {
		inner := arrow.StructOf(arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "d", Type: arrow.ListOf(&arrow.DurationType{Unit: unit})})
		got := described(arrowSchemaKey, base64.StdEncoding.EncodeToString(arrowMessage(arrow.Field{Name: "v", Type: inner})))
		if want = "STRUCT(n BIGINT, d INTERVAL[]) [[{'n': 7, 'd': " + want + "}]]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	const spark = `{"type":"struct","fields":[{"name":"v","type":{"type":"struct","fields":[{"name":"n","type":"long"},` +
		`{"name":"d","type":{"type":"array","elementType":"interval day to second"}}]}}]}`
	if got := described(sparkSchemaKey, spark); !strings.Contains(got, "{'n': 7, 'd': ['00:00:05.4',") {
		t.Errorf("from Spark: %s", got)
	}
	months := edited(plainFile(scalarElement(pq.Int32, 0, nil), 1, int32(14)), func(f *footer) {
		f.KeyValues = []keyValue{{sparkSchemaKey, `{"type":"struct","fields":[{"name":"v","type":"interval year to month"}]}`}}
	})
	if got := shown(t, months); got != "INTERVAL [[1 year 2 months]]" {
		t.Errorf("from Spark: %s", got)
	}
}

func FuzzArrowUnits(f *testing.F) {
	f.Add(arrowMessage(arrow.Field{Name: "v", Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.FixedWidthTypes.Duration_s)}))
	f.Fuzz(func(t *testing.T, message []byte) {
		if units := arrowUnits(message); len(units) > len(message) {
			t.Errorf("%d leaves in %d bytes", len(units), len(message))
		}
	})
}

func TestLastOfARepeatedKeyWins(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, key := range []column.Type{column.Varchar, column.BigInt, column.Double} {
		typ := column.Map(key, column.BigInt)
		var written, want []column.Value
		for range 300 {
			var all, last []column.Value
			for i := range r.IntN(1 + r.IntN(60)) {
				entry := column.NewNested(typ.Element(), []column.Value{must(column.ParseValue(key, fmt.Sprint(r.IntN(200)), nil)), integer(i)})
				last = slices.DeleteFunc(last, func(old column.Value) bool { return old.Items()[0].Identical(entry.Items()[0]) })
				all, last = append(all, entry), append(last, entry)
			}
			written, want = append(written, column.NewNested(typ, all), column.NullOf(typ)), append(want, column.NewNested(typ, last), column.NullOf(typ))
		}
		schema, rows := oneColumn(written...)
		_, wantRows := oneColumn(want...)
		requireRows(t, must(decodeAll(t, must(encode(t, schema, rows, "row_group_size", "150")))), wantRows)
	}
}

func TestFlavorForSpark(t *testing.T) {
	r, schema := rand.New(rand.NewPCG(5, 5)), everyType()
	rows := append(randomRows(r, schema, 50, 50), make([]column.Value, len(schema)))
	for i, field := range schema {
		if rows[50][i] = columntest.Standard(columntest.RandomValue(r, field.Type)); field.Type.Kind == column.KindTime {
			rows[50][i] = column.NewInt(column.Time, calendar.MicrosPerDay)
		}
	}
	data := must(encode(t, schema, rows, "flavor", "spark"))
	requireRows(t, must(decodeAll(t, data)), rows)
	for _, l := range must(openBytes(bytes.ReplaceAll(data, []byte("cairn.type"), []byte("other.type")))).leaves {
		if slices.Contains(sparkLacks, l.typ.Kind) {
			t.Errorf("%s is %s to Spark", l.label(), l.typ)
		}
	}
	_, err := encode(t, schema, rows)
	requireError(t, err, "24:00:00 is no time of day in this format; cast the column to VARCHAR")
	schema, rows = oneColumn(column.NewInt(column.Date, -column.Date.Infinity()))
	requireRows(t, must(decodeAll(t, must(encode(t, schema, rows)))), rows)
	_, err = encode(t, schema, rows, "flavor", "spark")
	requireError(t, err, "Spark has no -infinity; cast")
}
