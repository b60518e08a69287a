package query

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/function"
)

// A Series is a named column of values, for FromColumns.
type Series struct {
	name   string
	vector *column.Vector
	err    error
}

// Column makes a column of a slice, with the type of [column.TypeOf]. A slice of int64, float64,
// uint8, uint16 or uint32 is not copied, and must stay unchanged while frames of it are in use.
func Column[T any](name string, values []T) Series {
	t, err := column.TypeOf(reflect.TypeFor[T]())
	if err != nil {
		return Series{name: name, err: err}
	}
	v := new(column.Vector)
	switch plain := any(values).(type) {
	case []int64:
		column.Wrap(v, t, plain)
	case []float64:
		column.Wrap(v, t, plain)
	case []uint8:
		column.WrapNarrow(v, t, plain, 0, math.MaxUint8)
	case []uint16:
		column.WrapNarrow(v, t, plain, 0, math.MaxUint16)
	case []uint32:
		column.WrapNarrow(v, t, plain, 0, math.MaxUint32)
	default:
		return converted(column.Field{Name: name, Type: t}, len(values), func(row int) any { return values[row] })
	}
	return Series{name: name, vector: v}
}

// converted copies Go values into a column, and casts those of other types.
func converted(field column.Field, rows int, at func(row int) any) Series {
	v := column.NewVector(field.Type, rows)
	for row := range rows {
		value, err := column.ValueOf(at(row))
		if err == nil && !value.Type.Equal(field.Type) {
			value, err = function.CastValue(value, field.Type, new(function.Env))
		}
		if err != nil {
			return Series{name: field.Name, err: fmt.Errorf("row %d: %w", row+1, err)}
		}
		v.SetValue(row, value)
	}
	return Series{name: field.Name, vector: v}
}

// FromColumns has the given columns, which must be equally long.
func FromColumns(columns ...Series) Frame {
	var schema column.Schema
	var rows column.Batch
	for i, c := range columns {
		switch {
		case c.err != nil:
			return failed(fmt.Errorf("column %s: %w", textform.QuoteName(c.name), c.err))
		case c.vector == nil:
			return failed(fmt.Errorf("column %d is the zero Series: make one with Column", i+1))
		case i > 0 && c.vector.Len != rows.Len:
			return failed(fmt.Errorf("column %s has %d rows, but those before it have %d", textform.QuoteName(c.name), c.vector.Len, rows.Len))
		}
		schema = append(schema, column.Field{Name: c.name, Type: c.vector.Type})
		rows.Len, rows.Columns = c.vector.Len, append(rows.Columns, c.vector)
	}
	if err := schema.Validate(); err != nil {
		return failed(err)
	}
	return From(column.NewMemorySource(schema, column.Chunk{&rows}))
}

func fromCells(schema column.Schema, rows int, at func(row, col int) any) Frame {
	if err := schema.Validate(); err != nil {
		return failed(err)
	}
	columns := make([]Series, len(schema))
	for i, field := range schema {
		columns[i] = converted(field, rows, func(row int) any { return at(row, i) })
	}
	return FromColumns(columns...)
}

// FromStructs has a copy of some structs, with the columns of [column.SchemaFor].
func FromStructs[T any](items []T) Frame {
	schema, err := column.SchemaFor[T]()
	if err != nil {
		return failed(err)
	}
	fields, err := gostruct.Fields(reflect.TypeFor[T]())
	if err != nil {
		return failed(err)
	}
	all := reflect.ValueOf(items)
	return fromCells(schema, len(items), func(row, col int) any { return all.Index(row).FieldByIndex(fields[col].Index).Interface() })
}

// FromRows has a copy of some rows, whose values are cast to the schema's types.
func FromRows(schema column.Schema, rows ...[]any) Frame {
	if i := slices.IndexFunc(rows, func(row []any) bool { return len(row) != len(schema) }); i >= 0 {
		return failed(fmt.Errorf("row %d has %d values for %d columns", i+1, len(rows[i]), len(schema)))
	}
	return fromCells(schema, len(rows), func(row, col int) any { return rows[row][col] })
}

// Empty has the columns of a schema, and no rows.
func Empty(schema column.Schema) Frame { return FromRows(schema) }

// FromMaps has a row for each map and a column for each key, in alphabetical order. A missing key
// is NULL. Each column takes the type that all its values fit.
func FromMaps(rows []map[string]any) Frame {
	types := map[string]column.Type{}
	for i, row := range rows {
		for name, cell := range row {
			value, err := column.ValueOf(cell)
			if known, seen := types[name]; err == nil && (!seen || !known.Equal(value.Type)) {
				types[name], err = function.CommonType([]function.Arg{{Type: known}, {Type: value.Type}})
			}
			if err != nil {
				return failed(fmt.Errorf("column %s: row %d: %w", textform.QuoteName(name), i+1, err))
			}
		}
	}
	var schema column.Schema
	for _, name := range slices.Sorted(maps.Keys(types)) {
		schema = append(schema, column.Field{Name: name, Type: types[name]})
	}
	return fromCells(schema, len(rows), func(row, col int) any { return rows[row][schema[col].Name] })
}
