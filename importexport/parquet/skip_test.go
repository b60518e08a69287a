package parquet

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/columntest"
)

// counting returns a file of the numbers from 0 to 29, in row groups of ten.
func counting(t *testing.T) ([]byte, table) {
	var values []column.Value
	for i := range 30 {
		values = append(values, integer(i))
	}
	schema, rows := oneColumn(values...)
	return must(encode(t, schema, rows, "row_group_size", "10")), rows
}

// poison overwrites the pages of a row group.
func poison(data []byte, group int) {
	for _, c := range must(openBytes(data)).Metadata().RowGroups[group].Chunks {
		copy(data[c.Offset:], bytes.Repeat([]byte{0xff}, int(c.CompressedBytes)))
	}
}

func TestSkippedRowGroupIsNeverDecoded(t *testing.T) {
	data, rows := counting(t)
	poison(data, 1)
	requireRows(t, must(decodeAll(t, data, columntest.DomainFilter(0, &column.Domain{Min: integer(19), MinOpen: true}))), rows[20:])
	requireRows(t, must(decodeAll(t, data, equalTo(0, integer(9)))), rows[9:10])
	requireRows(t, must(decodeAll(t, data, columntest.DomainFilter(0, &column.Domain{Null: true, OnlyNull: true}))), nil)
	_, err := decodeAll(t, data, equalTo(0, integer(19)))
	requireError(t, err, "test.parquet, row group 1: column v: the file is damaged")
}

func TestChosenRowGroups(t *testing.T) {
	data, rows := counting(t)
	poison(data, 1)
	f := must(openBytes(data))
	chosen := must(f.RowGroups(2, 0))
	requireRows(t, must(scanAll(t, chosen)), slices.Concat(rows[20:], rows[:10]))
	if s := must(f.RowGroups(2)).Stats(0); s.Min.Int() != 20 || s.Max.Int() != 29 || !s.NoNulls || chosen.EstimateRows() != 20 {
		t.Errorf("got %v", s)
	}
	if none := must(f.RowGroups()); len(none.Schema()) != 1 || len(must(scanAll(t, none))) != 0 {
		t.Error("an empty selection must have the schema and no rows")
	}
	for want, indexes := range map[string][]int{"twice": {0, 2, 0}, "no row group 3": {3}, "no row group -1": {-1}} {
		_, err := f.RowGroups(indexes...)
		requireError(t, err, want)
	}
	for option, want := range map[string]table{"[2]": rows[20:], "0": rows[:10], "[]": nil} {
		sources := must(openAll(t.Context(), &format.Input{Files: []*format.File{f.stored}, Options: options("row_groups", option)}))
		requireRows(t, must(scanAll(t, sources[0])), want)
	}
}

func TestMetadata(t *testing.T) {
	data, _ := counting(t)
	m := must(openBytes(data)).Metadata()
	c := m.RowGroups[1].Chunks[0]
	if m.Rows != 30 || m.CreatedBy != "cairn" || m.Leaves[0].Name() != "v" || m.Leaves[0].Physical != "INT64" || c.Values != 10 || c.Compression != "SNAPPY" {
		t.Errorf("got %+v", m)
	}
	if s := c.Statistics; s.Min.Int() != 10 || s.Max.Int() != 19 || string(s.RawMin) != "\x0a\x00\x00\x00\x00\x00\x00\x00" || s.Nulls != 0 || s.Distinct != -1 || !s.MaxExact {
		t.Errorf("got %+v", s)
	}
}

func firstStatistics(f *footer) *statistics { return &f.RowGroups[0].Chunks[0].Meta.Statistics }

func TestNaNHiddenFromStatistics(t *testing.T) {
	null := column.NullOf(column.Double)
	schema, rows := oneColumn(double(7.5), double(math.NaN()), double(7.5), null)
	ours := must(encode(t, schema, rows))
	hiding := edited(ours, func(f *footer) {
		bound := thrift.New([]byte("\x00\x00\x00\x00\x00\x00\x1e\x40"))
		firstStatistics(f).Min, firstStatistics(f).Max = bound, bound
	})
	for _, data := range [][]byte{ours, hiding} {
		requireRows(t, must(decodeAll(t, data, equalTo(0, double(7.5)))), table{rows[0], rows[2]})
		requireRows(t, must(decodeAll(t, data, columntest.DomainFilter(0, &column.Domain{Min: double(100), MinOpen: true}))), rows[1:2])
		requireRows(t, must(decodeAll(t, data, columntest.DomainFilter(0, &column.Domain{Null: true, OnlyNull: true}))), rows[3:])
		requireTrueStats(t, must(openBytes(data)).Source(), rows)
	}
	poison(hiding, 0)
	requireRows(t, must(decodeAll(t, hiding, equalTo(0, double(8)))), nil)
}

func TestTruncatedStatistics(t *testing.T) {
	prefix := "/api/" + strings.Repeat("x", 300)
	schema, rows := oneColumn(text(prefix+"/a"), text(prefix+"/m"), text(prefix+"/é"))
	ours := must(encode(t, schema, rows))
	if s := must(openBytes(ours)).Metadata().RowGroups[0].Chunks[0].Statistics; s.MaxExact || s.Max.Text() != prefix[:63]+"y" {
		t.Errorf("got %+v", s)
	}
	notRoundedUp := edited(ours, func(f *footer) { firstStatistics(f).Max.V = []byte(prefix[:64]) })
	for _, data := range [][]byte{ours, notRoundedUp} {
		requireRows(t, must(decodeAll(t, data, equalTo(0, rows[1][0]))), rows[1:2])
		requireTrueStats(t, must(openBytes(data)).Source(), rows)
	}
}

func TestUntrustedStatisticsSkipNothing(t *testing.T) {
	schema, rows := oneColumn(text("a"), text("m"), text("é"), column.NullOf(column.Varchar))
	wrong := thrift.New([]byte("z"))
	for _, edit := range []func(*footer){
		func(f *footer) { *firstStatistics(f) = statistics{SignedMin: wrong, SignedMax: wrong} },
		func(f *footer) { *firstStatistics(f), f.ColumnOrders = statistics{Min: wrong, Max: wrong}, nil },
		func(f *footer) {
			*firstStatistics(f), f.ColumnOrders[0] = statistics{Min: wrong, Max: wrong}, columnOrder{}
		},
		func(f *footer) { *firstStatistics(f) = statistics{Nulls: thrift.New[int64](0)} },
	} {
		data := edited(must(encode(t, schema, rows)), edit)
		requireRows(t, must(decodeAll(t, data, equalTo(0, text("m")))), rows[1:2])
		requireRows(t, must(decodeAll(t, data, columntest.DomainFilter(0, &column.Domain{Null: true, OnlyNull: true}))), rows[3:])
	}
}

func TestDecimalBoundsOfOldParquetCppAreIgnored(t *testing.T) {
	schema, rows := oneColumn(column.NewInt(column.Decimal(30, 0), 200))
	data := must(encode(t, schema, rows))
	old := edited(data, func(f *footer) { f.CreatedBy = "parquet-cpp version 1.5.1-SNAPSHOT" })
	if must(openBytes(data)).Source().Stats(0).Min.IsNull() || !must(openBytes(old)).Source().Stats(0).Min.IsNull() {
		t.Error("only the old writer's bounds must be dropped")
	}
}

type event struct {
	ID    int64    `parquet:"id"`
	Name  string   `parquet:"name"`
	Score *int32   `parquet:"score,optional"`
	Tags  []string `parquet:"tags,list"`
}

// events returns a file from another writer, with even ids and small pages.
func events(count int, options ...library.WriterOption) []byte {
	var out bytes.Buffer
	w := library.NewGenericWriter[event](&out, append(options, library.PageBufferSize(4096))...)
	for i := range count {
		e := event{ID: int64(2 * i), Name: "name " + strconv.Itoa(2*i), Tags: slices.Repeat([]string{strconv.Itoa(i)}, i%3)}
		if i%5 > 0 {
			e.Score = new(int32(i))
		}
		must(w.Write([]event{e}))
	}
	must(0, w.Close())
	return out.Bytes()
}

type meter struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	m.bytes.Add(int64(len(p)))
	return m.ReaderAt.ReadAt(p, offset)
}

func TestPageIndex(t *testing.T) {
	for version := range 2 {
		data := events(30_000, library.DataPageVersion(version+1))
		rows, r := must(decodeAll(t, data)), &meter{ReaderAt: bytes.NewReader(data)}
		source := must(Open("events", r, int64(len(data)))).Source()
		wanted := []column.Value{integer(4000), integer(4002), integer(31_000), integer(59_998)}
		filter := columntest.DomainFilter(0, &column.Domain{Min: wanted[0], Max: wanted[3], Values: wanted})
		flat := must(columntest.Scan(t.Context(), source, column.ScanRequest{Columns: []int{0, 1, 2}, Filters: []column.Filter{filter}}))
		if read := r.bytes.Load(); len(flat) != len(wanted) || read > int64(len(data))/8 {
			t.Errorf("read %d of %d bytes for %d rows", read, len(data), len(flat))
		}
		requireRows(t, must(scanAll(t, source, filter)), table{rows[2000], rows[2001], rows[15_500], rows[29_999]})
		requireRows(t, must(scanAll(t, source, equalTo(2, column.NewInt(column.Integer, 20_001)), equalTo(0, integer(40_002)))), rows[20_001:20_002])
	}
}

func TestOnlyPagesWithPassingRowsAreRead(t *testing.T) {
	data := events(30_000)
	rows, r := must(decodeAll(t, data)), &meter{ReaderAt: bytes.NewReader(data)}
	source := must(Open("events", r, int64(len(data)))).Source()
	filter := equalTo(0, integer(31_000))
	filter.Domain = nil // so that no statistic helps
	requireRows(t, must(scanAll(t, source, filter)), rows[15_500:15_501])

	bytesFor := func(columns ...int) int64 {
		r.bytes.Store(0)
		must(columntest.Scan(t.Context(), source, column.ScanRequest{Columns: columns, Filters: []column.Filter{filter}}))
		return r.bytes.Load()
	}
	names := must(openBytes(data)).Metadata().RowGroups[0].Chunks[1].CompressedBytes
	if read := bytesFor(0, 1) - bytesFor(0); read > names/4 {
		t.Errorf("read %d of the names' %d bytes for one row", read, names)
	}
}

func TestBloomFilter(t *testing.T) {
	data := events(500, library.BloomFilters(library.SplitBlockFilter(40, "id"), library.SplitBlockFilter(40, "name")))
	for _, row := range must(decodeAll(t, data))[:50] {
		requireRows(t, must(decodeAll(t, data, equalTo(0, row[0]), equalTo(1, row[1]))), table{row})
	}
	poison(data, 0)
	requireRows(t, must(decodeAll(t, data, equalTo(0, integer(301)))), nil)
	requireRows(t, must(decodeAll(t, data, equalTo(1, text("name 301")))), nil)
	_, err := decodeAll(t, data, equalTo(0, integer(300)))
	requireError(t, err, "damaged")
}
