package db

import (
	"errors"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/txn"
)

// tableFunctions returns those that show how a database is stored.
func tableFunctions(tx *txn.Tx) map[string]func([]column.Value) (column.Source, error) {
	return map[string]func([]column.Value) (column.Source, error){
		"cairn_segments":     func(args []column.Value) (column.Source, error) { return segments(tx, args) },
		"cairn_dictionaries": func(args []column.Value) (column.Source, error) { return dictionaries(tx, args) },
	}
}

var segmentsSchema = column.Schema{
	{Name: "column", Type: column.Varchar},
	{Name: "row_group", Type: column.BigInt},
	{Name: "encoding", Type: column.Varchar},
	{Name: "rows", Type: column.BigInt},
	{Name: "bytes", Type: column.BigInt},
	{Name: "zstd", Type: column.Boolean},
	{Name: "deleted", Type: column.BigInt},
	{Name: "nulls", Type: column.BigInt},
	{Name: "min", Type: column.Varchar},
	{Name: "max", Type: column.Varchar},
	{Name: "field", Type: column.Varchar},
}

func segments(tx *txn.Tx, args []column.Value) (column.Source, error) {
	if len(args) != 1 || args[0].Type.Kind != column.KindVarchar {
		return nil, errors.New("cairn_segments takes the name of a table")
	}
	infos, err := tx.Segments(args[0].Text())
	rows := make([][]column.Value, len(infos))
	for i, s := range infos {
		field := column.NullOf(column.Varchar)
		if s.Field != "" {
			field = text(s.Field)
		}
		rows[i] = []column.Value{
			text(s.Column), bigint(s.RowGroup), text(s.Encoding), bigint(s.Rows), bigint(s.Bytes),
			column.NewBool(s.Zstd), bigint(s.Deleted), bigint(s.Nulls), statistic(s.Min), statistic(s.Max), field,
		}
	}
	return sourceOf(segmentsSchema, rows), err
}

var dictionariesSchema = column.Schema{
	{Name: "name", Type: column.Varchar},
	{Name: "shared", Type: column.Boolean},
	{Name: "entries", Type: column.BigInt},
	{Name: "bytes", Type: column.BigInt},
	{Name: "columns", Type: column.List(column.Varchar)},
}

func dictionaries(tx *txn.Tx, args []column.Value) (column.Source, error) {
	if len(args) != 0 {
		return nil, errors.New("cairn_dictionaries takes no arguments")
	}
	infos, err := tx.Dictionaries()
	rows := make([][]column.Value, len(infos))
	for i, d := range infos {
		var users []column.Value
		for _, user := range d.Users {
			users = append(users, text(user))
		}
		rows[i] = []column.Value{
			text(d.Name), column.NewBool(d.Shared), bigint(d.Entries), bigint(d.Bytes), column.NewNested(column.List(column.Varchar), users),
		}
	}
	return sourceOf(dictionariesSchema, rows), err
}

func text(s string) column.Value { return column.NewText(column.Varchar, s) }

func bigint[T int | int64](n T) column.Value { return column.NewInt(column.BigInt, int64(n)) }

// statistic spells a bound, which for a long string may have been cut inside a character.
func statistic(v column.Value) column.Value {
	if v.IsNull() {
		return v
	}
	return text(strings.ToValidUTF8(v.String(), "\uFFFD"))
}

func batchOf(schema column.Schema, rows [][]column.Value) *column.Batch {
	b := &column.Batch{Len: len(rows), Columns: make([]*column.Vector, len(schema))}
	for i, field := range schema {
		b.Columns[i] = column.NewVector(field.Type, len(rows))
		for row, values := range rows {
			b.Columns[i].SetValue(row, values[i])
		}
	}
	return b
}

func sourceOf(schema column.Schema, rows [][]column.Value) column.Source {
	return column.NewMemorySource(schema, column.Chunk{batchOf(schema, rows)})
}
