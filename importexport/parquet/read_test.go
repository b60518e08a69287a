package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

// handMade returns a file of one leaf, with plain pages that are not compressed.
func handMade(elements []pq.SchemaElement, rows int, pages ...handPage) []byte {
	data, meta := []byte(magic), chunkMeta{Type: elements[len(elements)-1].Type.V, DataPage: int64(len(magic))}
	for _, p := range pages {
		size := int32(len(p.body))
		header := pageHeader{Bytes: size, CompressedBytes: size, Data: thrift.New(dataHeader{Values: int32(p.entries), Definitions: p.levels, Repetitions: p.levels})}
		data, meta.Values = slices.Concat(data, must(thrift.Marshal(&compact, &header)), p.body), meta.Values+int64(p.entries)
	}
	elements = append([]pq.SchemaElement{groupElement("schema", pq.Required, 1, nil)}, elements...)
	return withFooter(data, &footer{Schema: elements, RowGroups: []rowGroup{{Rows: int64(rows), Chunks: []chunk{{Meta: meta}}}}})
}

type handPage struct {
	entries int
	levels  pq.Encoding
	body    []byte
}

func littleEndian(values ...any) (data []byte) {
	for _, v := range values {
		data = must(binary.Append(data, binary.LittleEndian, v))
	}
	return data
}

func scalarElement(physical pq.Type, width int32, logical pq.LogicalTypeValue) pq.SchemaElement {
	e := annotated("v", pq.Required, logical)
	e.Type, e.TypeLength = thrift.New(physical), thrift.New(width)
	return e
}

func shown(t *testing.T, data []byte) string {
	rows, err := decodeAll(t, data)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(rows[0][0].Type, " ", rows)
}

func TestStoredForms(t *testing.T) {
	interval := scalarElement(pq.FixedLenByteArray, 12, nil)
	interval.ConvertedType.Set(deprecated.Interval)
	for _, c := range []struct {
		element pq.SchemaElement
		rows    int
		body    []byte
		want    string
	}{
		{scalarElement(pq.Int96, 0, nil), 3, littleEndian(int64(0), int32(1721426), int64(86399999999000), int32(2440587), int64(0), int32(5373484)),
			"TIMESTAMP [[0001-01-01 00:00:00] [1969-12-31 23:59:59.999999] [9999-12-31 00:00:00]]"},
		{scalarElement(pq.Int32, 0, &pq.TimeType{Unit: millis}), 1, littleEndian(int32(1500)), "TIME [[00:00:01.5]]"},
		{scalarElement(pq.Int64, 0, &pq.TimeType{Unit: nanos}), 1, littleEndian(int64(1999)), "TIME [[00:00:00.000001]]"},
		{scalarElement(pq.Int64, 0, &pq.TimestampType{Unit: millis}), 1, littleEndian(int64(-1)), "TIMESTAMP [[1969-12-31 23:59:59.999]]"},
		{scalarElement(pq.Int64, 0, &pq.TimestampType{Unit: nanos, IsAdjustedToUTC: true}), 1, littleEndian(int64(-1)), "TIMESTAMPTZ [[1969-12-31 23:59:59.999999+00]]"},
		{scalarElement(pq.FixedLenByteArray, 2, &pq.Float16Type{}), 3, littleEndian([]uint16{0x0200, 0xfc00, 0xc100}), "FLOAT [[3.0517578e-05] [-inf] [-2.5]]"},
		{scalarElement(pq.FixedLenByteArray, 20, &pq.DecimalType{Precision: 30, Scale: 2}), 1, []byte(strings.Repeat("\xff", 19) + "\x85"), "DECIMAL(30,2) [[-1.23]]"},
		{scalarElement(pq.ByteArray, 0, &pq.DecimalType{Precision: 5, Scale: 1}), 1, []byte("\x02\x00\x00\x00\x00\x80"), "DECIMAL(5,1) [[12.8]]"},
		{scalarElement(pq.Int64, 0, &pq.DecimalType{Precision: 19}), 1, littleEndian(int64(-7)), "DECIMAL(19,0) [[-7]]"},
		{interval, 1, littleEndian([]uint32{14, 2, 1500}), "INTERVAL [[1 year 2 months 2 days 00:00:01.5]]"},

		{scalarElement(pq.Int64, 0, &pq.TimestampType{Unit: millis}), 1, littleEndian(int64(1 << 62)), "out of range for TIMESTAMP"},
		{scalarElement(pq.Int32, 0, &pq.IntType{BitWidth: 8, IsSigned: true}), 1, littleEndian(int32(128)), "out of range for TINYINT"},
		{scalarElement(pq.Int32, 0, &pq.DecimalType{Precision: 2}), 1, littleEndian(int32(100)), "out of range for DECIMAL(2,0)"},
		{scalarElement(pq.FixedLenByteArray, 32, &pq.DecimalType{Precision: 76}), 1, make([]byte, 32), "column v: the type DECIMAL(76,0)"},
		{scalarElement(pq.ByteArray, 0, &pq.StringType{}), 2, []byte("\x01\x00\x00\x00\xc3\x01\x00\x00\x00\xa9"), "column v: a string is not valid UTF-8"},
		{scalarElement(pq.FixedLenByteArray, 1, &pq.StringType{}), 2, []byte("é"), "not valid UTF-8"},
		{scalarElement(pq.Int64, 0, nil), maxPageValues + 1, nil, "past the limit"},
	} {
		if got := shown(t, handMade([]pq.SchemaElement{c.element}, c.rows, handPage{entries: c.rows, body: c.body})); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestTwoLevelList(t *testing.T) {
	element := scalarElement(pq.Int32, 0, nil)
	element.Name, element.RepetitionType.V = "array", pq.Repeated
	schema := []pq.SchemaElement{groupElement("codes", pq.Optional, 1, &pq.ListType{}), element}
	repetitions, definitions, values := []uint32{0, 1, 0, 0, 0}, []uint32{2, 2, 1, 0, 2}, littleEndian([]int32{200, 404, 500})
	part := func(first, end int, values []byte) handPage {
		return handPage{end - first, pq.RLE, append(appendLevels(appendLevels(nil, repetitions, first, end, 1), definitions, first, end, 2), values...)}
	}
	for name, pages := range map[string][]handPage{
		"one page":          {part(0, 5, values)},
		"a row split":       {part(0, 1, values[:4]), part(1, 4, values[4:8]), part(4, 5, values[8:])},
		"bit-packed levels": {{5, pq.BitPacked, append([]byte{0b01000000, 0b10100100, 0b10000000}, values...)}},
	} {
		if got, want := shown(t, handMade(schema, 4, pages...)), "INTEGER[] [[[200, 404]] [[]] [NULL] [[500]]]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestPageSizeLimit(t *testing.T) {
	schema, rows := oneColumn(integer(1))
	data := must(encode(t, schema, rows))
	announcing := func(size int32) []byte {
		header := must(thrift.Marshal(&compact, &pageHeader{Bytes: size, Data: thrift.New(dataHeader{Values: 1})}))
		return edited(append(header, data...), func(f *footer) { f.RowGroups[0].Chunks[0].Meta.DataPage = 0 })
	}
	_, err := decodeAll(t, announcing(1<<30))
	requireError(t, err, "larger than the limit of 512 MiB")

	account := resource.NewAccount(1 << 20)
	_, err = columntest.Scan(t.Context(), must(openBytes(announcing(1<<28))).Source(), column.ScanRequest{Columns: []int{0}, Memory: account})
	if requireError(t, err, "out of memory"); account.Used() != 0 {
		t.Errorf("%d bytes are still charged", account.Used())
	}
}

// readDamaged reads a few batches, and requires that any failure be an ordinary error that names the file.
func readDamaged(t *testing.T, data []byte) error {
	f, err := openBytes(data)
	if err == nil {
		f.Metadata()
		source := f.Source()
		request := columntest.All(source)
		request.Memory = resource.NewAccount(32 << 20)
		for i := range source.Schema() {
			source.Stats(i)
		}
		if source.EstimateRows() < 1e5 {
			_, err = columntest.Scan(t.Context(), source, request)
		}
	}
	if _, panicked := errors.AsType[*resource.PanicError](err); panicked || err != nil && !strings.Contains(err.Error(), "test.parquet") {
		t.Fatal(err)
	}
	return err
}

func damage(r *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	data[r.IntN(len(data))] ^= byte(1 + r.IntN(255))
	return data
}

func TestDamagedFiles(t *testing.T) {
	r, schema := rand.New(rand.NewPCG(4, 4)), everyType()[20:]
	data := must(encode(t, schema, randomRows(r, schema, 30, 5), "compression", "none"))
	for range 500 {
		_ = readDamaged(t, damage(r, data))
		if readDamaged(t, data[:r.IntN(len(data))]) == nil || readDamaged(t, data[1+r.IntN(len(data)-1):]) == nil {
			t.Fatal("a part of a file was read without an error")
		}
	}
	data, _ = counting(t)
	data[must(openBytes(data)).Metadata().RowGroups[1].Chunks[0].Offset-1]++
	requireError(t, readDamaged(t, data), "checksum")
}

func TestDamagedCorpus(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, e := range expectations(t) {
		if data := corpusFile(t, e.File); len(data) < 16<<10 {
			for range 40 {
				_ = readDamaged(t, damage(r, data))
			}
		}
	}
}

// Run it with -fuzzminimizetime 10x, or the fuzzer spends its time on shrinking these large inputs.
func FuzzRead(f *testing.F) {
	schema := everyType()[20:]
	f.Add(must(encode(f, schema, randomRows(rand.New(rand.NewPCG(6, 6)), schema, 12, 2), "compression", "none")))
	f.Add(events(20))
	f.Fuzz(func(t *testing.T, data []byte) { _ = readDamaged(t, data) })
}
