package parquet

import (
	"bytes"
	"math"
	"testing"

	other "github.com/parquet-go/parquet-go"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

func TestPageIndexServesOtherReadersAndOurs(t *testing.T) {
	const count = 2*usualPageEntries + 10
	schema := column.Schema{{Name: "n", Type: column.BigInt}, {Name: "s", Type: column.Varchar}, {Name: "f", Type: column.Double}}
	n, s, f := column.NewVector(column.BigInt, count), column.NewVector(column.Varchar, count), column.NewVector(column.Double, count)
	for row := range count {
		n.SetValue(row, integer(row))
		f.SetValue(row, double(math.Sqrt(float64(row-1))))
		if s.SetValue(row, text([]string{"a", "", "c"}[row/usualPageEntries])); row/usualPageEntries == 1 {
			s.SetNull(row)
		}
	}
	var out bytes.Buffer
	sink := must(create(t.Context(), &format.Output{Writer: &out, Schema: schema, Options: options()}))
	must(0, sink.Write(t.Context(), 0, column.Chunk{{Len: count, Columns: []*column.Vector{n, s, f}}}))
	must(0, sink.Finish(t.Context()))
	data := out.Bytes()

	chunks := must(other.OpenFile(bytes.NewReader(data), int64(len(data)))).RowGroups()[0].ColumnChunks()
	numbers, texts, offsets := must(chunks[0].ColumnIndex()), must(chunks[1].ColumnIndex()), must(chunks[0].OffsetIndex())
	if numbers.NumPages() != 3 || numbers.MinValue(1).Int64() != usualPageEntries || numbers.MaxValue(2).Int64() != count-1 ||
		offsets.FirstRowIndex(2) != 2*usualPageEntries {
		t.Error("the index of the numbers is wrong")
	}
	if texts.NullPage(0) || !texts.NullPage(1) || texts.NullCount(1) != usualPageEntries || texts.MinValue(2).String() != "c" {
		t.Error("the index of the strings is wrong")
	}
	if lo, hi, ok := chunks[1].(*other.FileColumnChunk).Bounds(); !ok || lo.String() != "a" || hi.String() != "c" {
		t.Errorf("the strings are from %s to %s", lo, hi)
	}
	if _, err := chunks[2].ColumnIndex(); err == nil {
		t.Error("a column with a NaN has bounds")
	}

	data[offsets.Offset(0)+offsets.CompressedPageSize(0)-1] ^= 1
	if _, err := decodeAll(t, data); err == nil {
		t.Error("the damaged page was read")
	}
	if rows := must(decodeAll(t, data, equalTo(0, integer(count-1)))); len(rows) != 1 {
		t.Errorf("got %d rows", len(rows))
	}
}
