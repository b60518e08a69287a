package db

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
)

var valuerType = reflect.TypeFor[driver.Valuer]()

// A converter makes v the rows from start up to end of a column of Go values.
type converter func(v *column.Vector, start, end int) error

// converterFor also returns the type of the vectors. That of the target column settles what a time means.
func converterFor(field goSlice, rows int, target column.Type) (column.Type, converter, error) {
	f := goColumn{strided: field.values}
	plain := field.Type
	switch {
	case plain.Kind() == reflect.Pointer:
		plain, f.indirect = plain.Elem(), true
	case column.IsSQLNull(plain):
		plain, f.valid = plain.Field(0).Type, plain.Field(1).Offset
	}
	t, err := column.TypeOf(plain)
	write := plainWriters[plain.Kind()]
	switch {
	case plain == timeType && target.IsMoment():
		t, write = target, goColumn.times
	case err != nil || write == nil || t.Kind == column.KindInterval || plain.Kind() == reflect.Array && t.Kind != column.KindUUID:
		whole, err := anyVector(field.values, rows, field.Type)
		if err != nil {
			return t, nil, err
		}
		return whole.Type, func(v *column.Vector, start, end int) error {
			v.Slice(whole, start, end)
			return nil
		}, nil
	}
	return t, func(v *column.Vector, start, end int) error {
		v.Reset(t, end-start)
		return write(f, v, start)
	}, nil
}

// A goColumn is a field that holds a value, a pointer to one, or a sql.Null.
type goColumn struct {
	strided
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

// plainWriters are shortcuts for anyVector. Each fills a vector that was Reset with the rows that begin at start.
var plainWriters = map[reflect.Kind]func(f goColumn, v *column.Vector, start int) error{
	reflect.Int: numbers[int, int64], reflect.Int8: numbers[int8, int64], reflect.Int16: numbers[int16, int64],
	reflect.Int32: numbers[int32, int64], reflect.Int64: numbers[int64, int64],
	reflect.Bool: numbers[uint8, int64], reflect.Uint8: numbers[uint8, int64],
	reflect.Uint16: numbers[uint16, int64], reflect.Uint32: numbers[uint32, int64],
	reflect.Uint: unsigned[uint], reflect.Uint64: unsigned[uint64],
	reflect.Float32: numbers[float32, float64], reflect.Float64: numbers[float64, float64],
	reflect.String: goColumn.texts, reflect.Array: goColumn.uuids,
}

func numbers[From integer | float32 | float64, To int64 | float64](f goColumn, v *column.Vector, start int) error {
	elements := column.Values[To](v)
	for row := range elements {
		if value := f.value(start + row); value != nil {
			elements[row] = To(*(*From)(value))
		} else {
			v.SetNull(row)
		}
	}
	return nil
}

func unsigned[From uint | uint64](f goColumn, v *column.Vector, start int) error {
	return converted(f, v, start, func(n *From) (column.Int128, error) { return column.Int128{Lo: uint64(*n)}, nil })
}

func (f goColumn) uuids(v *column.Vector, start int) error {
	return converted(f, v, start, func(id *[16]byte) (column.Int128, error) { return column.Int128FromUUID(*id), nil })
}

// safeSeconds since 1970, either way, are far inside the range of a timestamp in microseconds.
const safeSeconds = 1 << 40

func (f goColumn) times(v *column.Vector, start int) error {
	inMicros := v.Type.IsTimestamp() && v.Type.Kind != column.KindTimestampNS
	return converted(f, v, start, func(moment *time.Time) (int64, error) {
		if seconds := moment.Unix(); inMicros && -safeSeconds < seconds && seconds < safeSeconds {
			return moment.UnixMicro(), nil
		}
		value, err := column.ValueOf(*moment)
		if err == nil {
			value, err = convert.Rule{FromGo: true}.Value(value, v.Type)
		}
		return value.Int(), err
	})
}

func converted[From any, To column.Element](f goColumn, v *column.Vector, start int, each func(*From) (To, error)) (err error) {
	elements := column.Values[To](v)
	for row := range elements {
		if value := f.value(start + row); value == nil {
			v.SetNull(row)
		} else if elements[row], err = each((*From)(value)); err != nil {
			return inItem(start+row, err)
		}
	}
	return nil
}

func (f goColumn) texts(v *column.Vector, start int) error {
	spans, bytes := column.Values[column.Span](v), 0
	for row := range spans {
		value := (*string)(f.value(start + row))
		switch {
		case value == nil:
			v.SetNull(row)
		case len(*value) > column.MaxValueBytes:
			return f.firstBadText(start, start+v.Len)
		default:
			spans[row] = column.NewSpan(bytes, len(*value))
			bytes += len(*value)
		}
	}
	heap, split := v.GrowHeap(bytes), false
	for row, span := range spans {
		if span.Len() > 0 {
			value := *(*string)(f.value(start + row))
			copy(span.In(heap), value)
			split = split || !utf8.RuneStart(value[0])
		}
	}
	// The strings are valid if their concatenation is, and no character of it lies across two.
	if split || !utf8.Valid(heap) {
		return f.firstBadText(start, start+v.Len)
	}
	return nil
}

func (f goColumn) firstBadText(start, end int) error {
	for row := start; row < end; row++ {
		if value := (*string)(f.value(row)); value != nil {
			if _, err := column.ValueOf(*value); err != nil {
				return inItem(row, err)
			}
		}
	}
	return nil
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
