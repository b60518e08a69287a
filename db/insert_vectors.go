package db

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

var valuerType = reflect.TypeFor[driver.Valuer]()

// structSource turns structs into vectors, named after the table's columns.
func structSource[T any](ctx context.Context, items []T, fields []taggedField, table column.Schema, threads int) (column.Source, error) {
	schema := make(column.Schema, len(fields))
	b := &column.Batch{Len: len(items), Columns: make([]*column.Vector, len(fields))}
	if len(items) < column.BatchRows {
		threads = 1
	}
	err := resource.ForEach(ctx, threads, len(fields), func(_, i int) (err error) {
		field := fields[i]
		target := table.Index(field.Name)
		if target < 0 {
			target = slices.IndexFunc(table, func(c column.Field) bool { return field.Matches(c.Name) })
		}
		if target < 0 {
			return fmt.Errorf("the table has no column for the field %s of the Go type %s", field.Name, reflect.TypeFor[T]())
		}
		if schema[i] = table[target]; len(items) == 0 {
			return nil
		}
		if b.Columns[i], err = vectorOf(fieldOf(items, field.Offset), len(items), field.Type, schema[i].Type); err != nil {
			return inColumn(schema[i].Name, err)
		}
		schema[i].Type = b.Columns[i].Type
		return nil
	})
	return column.NewMemorySource(schema, column.Chunk{b}), err
}

// vectorOf converts a field of many structs. The type of the column it is for settles what a time means.
func vectorOf(src strided, rows int, t reflect.Type, target column.Type) (*column.Vector, error) {
	f := goColumn{strided: src, rows: rows}
	plain := t
	switch {
	case t.Kind() == reflect.Pointer:
		plain, f.indirect = t.Elem(), true
	case column.IsSQLNull(t):
		plain, f.valid = t.Field(0).Type, t.Field(1).Offset
	}
	if plain == timeType && target.IsMoment() {
		return f.times(target)
	}
	of, err := column.TypeOf(plain)
	if convert := plainConverters[plain.Kind()]; convert != nil && err == nil && of.Kind != column.KindInterval {
		if v := convert(f, of); v != nil {
			return v, nil
		}
	}
	return anyVector(src, rows, t)
}

// A goColumn is a field that holds a value, a pointer to one, or a sql.Null.
type goColumn struct {
	strided
	rows     int
	indirect bool
	valid    uintptr // the offset of a sql.Null's flag
}

// value returns where a row's value is, or nil for NULL.
func (f goColumn) value(row int) unsafe.Pointer {
	field := f.address(row)
	switch {
	case f.indirect:
		return *(*unsafe.Pointer)(field)
	case f.valid != 0 && !*(*bool)(unsafe.Add(field, f.valid)):
		return nil
	}
	return field
}

// plainConverters are shortcuts for anyVector. They return nil to leave a column to it, and it words the error.
var plainConverters = map[reflect.Kind]func(goColumn, column.Type) *column.Vector{
	reflect.Int: numbers[int, int64], reflect.Int8: numbers[int8, int64], reflect.Int16: numbers[int16, int64],
	reflect.Int32: numbers[int32, int64], reflect.Int64: numbers[int64, int64],
	reflect.Bool: numbers[uint8, int64], reflect.Uint8: numbers[uint8, int64],
	reflect.Uint16: numbers[uint16, int64], reflect.Uint32: numbers[uint32, int64],
	reflect.Uint: unsigned[uint], reflect.Uint64: unsigned[uint64],
	reflect.Float32: numbers[float32, float64], reflect.Float64: numbers[float64, float64],
	reflect.String: goColumn.texts, reflect.Array: goColumn.uuids,
}

func numbers[From integer | float32 | float64, To int64 | float64](f goColumn, t column.Type) *column.Vector {
	return converted(f, t, func(n From) To { return To(n) })
}

func unsigned[From uint | uint64](f goColumn, t column.Type) *column.Vector {
	return converted(f, t, func(n From) column.Int128 { return column.Int128{Lo: uint64(n)} })
}

func converted[From any, To column.Element](f goColumn, t column.Type, convert func(From) To) *column.Vector {
	v := column.NewVector(t, f.rows)
	elements := column.Values[To](v)
	for row := range elements {
		if value := f.value(row); value != nil {
			elements[row] = convert(*(*From)(value))
		} else {
			v.SetNull(row)
		}
	}
	return v
}

func (f goColumn) texts(t column.Type) *column.Vector {
	v := column.NewVector(t, f.rows)
	spans, bytes := column.Values[column.Span](v), 0
	for row := range spans {
		value := (*string)(f.value(row))
		if value == nil {
			v.SetNull(row)
			continue
		}
		if len(*value) > column.MaxValueBytes || !utf8.ValidString(*value) {
			return nil
		}
		spans[row] = column.NewSpan(bytes, len(*value))
		bytes += len(*value)
	}
	heap := v.GrowHeap(bytes)
	for row, span := range spans {
		if span.Len() > 0 {
			copy(span.In(heap), *(*string)(f.value(row)))
		}
	}
	return v
}

func (f goColumn) uuids(t column.Type) *column.Vector {
	if t.Kind != column.KindUUID {
		return nil
	}
	return converted(f, t, column.Int128FromUUID)
}

func (f goColumn) times(t column.Type) (*column.Vector, error) {
	v := column.NewVector(t, f.rows)
	elements := column.Values[int64](v)
	for row := range elements {
		moment := (*time.Time)(f.value(row))
		if moment == nil {
			v.SetNull(row)
			continue
		}
		value, err := column.TimeValue(t, *moment)
		if err != nil {
			return nil, inItem(row, err)
		}
		elements[row] = value.Int()
	}
	return v, nil
}

func inItem(row int, err error) error { return fmt.Errorf("item %d: %w", row, err) }

// anyVector converts one value at a time. The first that is not NULL gives the type.
func anyVector(src strided, rows int, t reflect.Type) (*column.Vector, error) {
	var v *column.Vector
	var nulls []int
	for row := range rows {
		value, err := column.ValueOf(reflect.NewAt(t, src.address(row)).Interface())
		switch {
		case err != nil:
			return nil, inItem(row, err)
		case value.IsNull():
			nulls = append(nulls, row)
			continue
		case v == nil:
			v = column.NewVector(value.Type, rows)
		case !v.Type.Equal(value.Type):
			return nil, inItem(row, fmt.Errorf("the value is %s, but those before it are %s", value.Type, v.Type))
		}
		v.SetValue(row, value)
	}
	if v == nil {
		v = column.NewVector(column.Null, rows)
	}
	for _, row := range nulls {
		v.SetNull(row)
	}
	return v, nil
}
