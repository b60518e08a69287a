package parquet

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// describers are the table functions that show a footer.
var describers = map[string]format.Describer{
	"parquet_metadata": describing(chunkCells(0, new(rowGroup), new(leaf), new(chunk)), func(f *File, add func([]format.Cell)) {
		for g := range f.footer.RowGroups {
			group := &f.footer.RowGroups[g]
			for i, l := range f.leaves {
				add(chunkCells(g, group, l, &group.Chunks[i]))
			}
		}
	}),
	"parquet_schema": describing(elementCells(0, new(pq.SchemaElement)), func(f *File, add func([]format.Cell)) {
		for i := range f.footer.Schema {
			add(elementCells(i, &f.footer.Schema[i]))
		}
	}),
	"parquet_kv_metadata": describing(pairCells(keyValue{}), func(f *File, add func([]format.Cell)) {
		for _, pair := range f.footer.KeyValues {
			add(pairCells(pair))
		}
	}),
	"parquet_file_metadata": describing(fileCells(new(footer), 0), func(f *File, add func([]format.Cell)) { add(fileCells(&f.footer, f.stored.Size)) }),
}

// describing returns the function whose rows have a file's name, and then cells like those of model.
func describing(model []format.Cell, rows func(f *File, add func([]format.Cell))) format.Describer {
	named := func(name string, cells []format.Cell) []format.Cell {
		return append([]format.Cell{format.Text("file_name", name)}, cells...)
	}
	return func(ctx context.Context, in *format.Input) (*format.Report, error) {
		report := format.NewReport(named("", model))
		for _, stored := range in.Files {
			f, err := open(ctx, stored, readSettings{note: func(string) {}, in: in})
			if err != nil {
				return nil, err
			}
			rows(f, func(cells []format.Cell) { report.Add(named(stored.Name, cells)) })
		}
		return report, ctx.Err()
	}
}

func chunkCells(number int, group *rowGroup, l *leaf, c *chunk) []format.Cell {
	meta, stats := &c.Meta, &c.Meta.Statistics
	encodings := make([]string, len(meta.Encodings))
	for i, encoding := range meta.Encodings {
		encodings[i] = encoding.String()
	}
	return []format.Cell{
		format.Number("row_group_id", number), format.Number("row_group_num_rows", group.Rows),
		format.Number("row_group_num_columns", len(group.Chunks)), format.Number("row_group_bytes", group.Bytes),
		format.Number("column_id", l.index), format.Number("file_offset", c.Offset.V).If(c.Offset.Valid), format.Number("num_values", meta.Values),
		validText("path_in_schema", strings.Join(meta.Path, ", ")), format.Text("type", meta.Type.String()),
		l.boundCell("stats_min", stats.SignedMin), l.boundCell("stats_max", stats.SignedMax),
		format.Number("stats_null_count", stats.Nulls.V).If(stats.Nulls.Valid), format.Number("stats_distinct_count", stats.Distinct.V).If(stats.Distinct.Valid),
		l.boundCell("stats_min_value", stats.Min), l.boundCell("stats_max_value", stats.Max),
		format.Text("compression", meta.Codec.String()), format.Text("encodings", strings.Join(encodings, ", ")),
		format.Number("dictionary_page_offset", meta.DictionaryPage).If(meta.DictionaryPage > 0), format.Number("data_page_offset", meta.DataPage),
		format.Number("total_compressed_size", meta.CompressedBytes), format.Number("total_uncompressed_size", meta.Bytes),
		format.Number("bloom_filter_offset", meta.BloomFilter).If(meta.BloomFilter > 0),
		format.Flag("min_is_exact", stats.MinExact.V).If(stats.MinExact.Valid), format.Flag("max_is_exact", stats.MaxExact.V).If(stats.MaxExact.Valid),
		format.Number("row_group_compressed_bytes", group.CompressedBytes).If(group.CompressedBytes > 0),
	}
}

func (l *leaf) boundCell(name string, raw thrift.Null[[]byte]) format.Cell {
	if !raw.Valid {
		return format.Text(name, "").If(false)
	}
	bound := l.bound(raw.V)
	return validText(name, bound.String()).If(!bound.IsNull())
}

// validText spells what is not UTF-8 as a BLOB is spelled.
func validText(name, text string) format.Cell {
	if !utf8.ValidString(text) {
		text = column.NewText(column.Blob, text).String()
	}
	return format.Text(name, text)
}

// convertedNames has the names of ConvertedType in parquet.thrift, in the order of their numbers.
var convertedNames = strings.Fields(`UTF8 MAP MAP_KEY_VALUE LIST ENUM DECIMAL DATE TIME_MILLIS TIME_MICROS TIMESTAMP_MILLIS TIMESTAMP_MICROS
	UINT_8 UINT_16 UINT_32 UINT_64 INT_8 INT_16 INT_32 INT_64 JSON BSON INTERVAL`)

func elementCells(number int, e *pq.SchemaElement) []format.Cell {
	converted, logical := fmt.Sprint(e.ConvertedType.V), e.LogicalType.String()
	if n := int(e.ConvertedType.V); n >= 0 && n < len(convertedNames) {
		converted = convertedNames[n]
	}
	return []format.Cell{
		validText("name", e.Name), format.Text("type", e.Type.V.String()).If(e.Type.Valid),
		format.Text("type_length", fmt.Sprint(e.TypeLength.V)).If(e.TypeLength.Valid),
		format.Text("repetition_type", e.RepetitionType.V.String()).If(e.RepetitionType.Valid),
		format.Number("num_children", e.NumChildren.V).If(e.NumChildren.Valid), format.Text("converted_type", converted).If(e.ConvertedType.Valid),
		format.Number("scale", e.Scale.V).If(e.Scale.Valid), format.Number("precision", e.Precision.V).If(e.Precision.Valid),
		format.Number("field_id", e.FieldID).If(e.FieldID != 0), validText("logical_type", logical).If(logical != ""), format.Number("column_id", number),
	}
}

func pairCells(pair keyValue) []format.Cell {
	return []format.Cell{{Name: "key", Value: column.NewText(column.Blob, pair.Key)}, {Name: "value", Value: column.NewText(column.Blob, pair.Value)}}
}

func fileCells(f *footer, size int64) []format.Cell {
	return []format.Cell{
		validText("created_by", f.CreatedBy).If(f.CreatedBy != ""), format.Number("num_rows", f.Rows), format.Number("num_row_groups", len(f.RowGroups)),
		format.Number("format_version", f.Version), format.Number("file_size_bytes", size),
	}
}
