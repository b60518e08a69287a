package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// inspectParquet prints a row for each column chunk. For a reader of tables it prints the file and
// its columns first, and spreads the chunks over two tables that fit a screen.
func (a *app) inspectParquet(ctx context.Context, path string, format outputFormat) error {
	m, err := db.InspectParquet(path)
	if err != nil {
		return err
	}
	frames := []q.Frame{parquetChunks(m).frame()}
	if format == "table" || format == "" && a.out.width() > 0 {
		frames = []q.Frame{
			parquetSummary(m).frame(), parquetColumns(m).frame(),
			frames[0].Select(named("column", "row_group", "values", "compression", "encodings", "compressed_bytes", "bytes")...),
			frames[0].Select(named("column", "row_group", "nulls", "min", "max", "raw_min", "raw_max")...),
		}
	}
	return a.withDatabase(ctx, db.InMemory, onlyRead, func(ctx context.Context, store *db.DB) error {
		for i, frame := range frames {
			if i > 0 {
				fmt.Fprintln(a.out)
			}
			rows, err := store.Run(ctx, frame)
			if err != nil {
				return err
			}
			if err := a.print(ctx, rows, format); err != nil {
				return err
			}
		}
		return nil
	})
}

func named(names ...string) (columns []q.Expr) {
	for _, name := range names {
		columns = append(columns, q.Col(name))
	}
	return columns
}

// A listing is rows of values, of which even the NULLs have their column's type.
type listing struct {
	names string
	rows  [][]column.Value
}

func (l *listing) add(values ...column.Value) { l.rows = append(l.rows, values) }

func (l *listing) frame() q.Frame {
	var schema column.Schema
	batch := &column.Batch{Len: len(l.rows)}
	for i, name := range strings.Fields(l.names) {
		t, values := column.Varchar, make([]column.Value, len(l.rows))
		for row := range values {
			values[row], t = l.rows[row][i], l.rows[row][i].Type
		}
		schema, batch.Columns = append(schema, column.Field{Name: name, Type: t}), append(batch.Columns, column.VectorOf(t, values...))
	}
	return q.From(column.NewMemorySource(schema, column.Chunk{batch}))
}

func textCell(text string) column.Value {
	return column.NewText(column.Varchar, strings.ToValidUTF8(text, "\ufffd"))
}

// countCell is NULL for a count that is unknown.
func countCell[T int | int64](n T) column.Value {
	if n < 0 {
		return column.NullOf(column.BigInt)
	}
	return column.NewInt(column.BigInt, int64(n))
}

func boundCell(v column.Value) column.Value {
	if v.IsNull() {
		return column.NullOf(column.Varchar)
	}
	return textCell(v.String())
}

func rawCell(raw []byte) column.Value {
	if raw == nil {
		return column.NullOf(column.Varchar)
	}
	return textCell(hex.EncodeToString(raw))
}

func parquetSummary(m *db.ParquetMetadata) *listing {
	l := &listing{names: "rows row_groups columns created_by"}
	l.add(countCell(m.Rows), countCell(len(m.RowGroups)), countCell(len(m.Schema)), textCell(m.CreatedBy))
	return l
}

func parquetColumns(m *db.ParquetMetadata) *listing {
	l := &listing{names: "column type"}
	for _, field := range m.Schema {
		l.add(textCell(field.Name), textCell(field.Type.String()))
	}
	return l
}

func parquetChunks(m *db.ParquetMetadata) *listing {
	l := &listing{names: `column type row_group rows physical logical values compression encodings offset compressed_bytes bytes
		nulls nans distinct min max min_exact max_exact raw_min raw_max page_index bloom_filter`}
	for index, group := range m.RowGroups {
		for i, c := range group.Chunks {
			leaf, s := m.Leaves[i], c.Statistics
			l.add(textCell(leaf.Name()), textCell(leaf.Type.String()), countCell(index), countCell(group.Rows),
				textCell(leaf.Physical), textCell(leaf.Logical), countCell(c.Values), textCell(c.Compression),
				textCell(strings.Join(c.Encodings, " ")), countCell(c.Offset), countCell(c.CompressedBytes), countCell(c.Bytes),
				countCell(s.Nulls), countCell(s.NaNs), countCell(s.Distinct), boundCell(s.Min), boundCell(s.Max),
				column.NewBool(s.MinExact), column.NewBool(s.MaxExact), rawCell(s.RawMin), rawCell(s.RawMax),
				column.NewBool(c.HasPageIndex), column.NewBool(c.HasBloomFilter))
		}
	}
	return l
}
