package gobind

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

// A converter makes v the rows from start up to end of a column of Go values.
type converter func(v *column.Vector, start, end int) error

// convertersFor returns what makes each reader its converter of a field to the type of a column.
func convertersFor(field goSlice, rows int, target column.Type, rule convert.Rule) (func() converter, error) {
	f := goColumn{strided: field.values}
	plain := field.Type
	switch {
	case plain.Kind() == reflect.Pointer:
		plain, f.indirect = plain.Elem(), true
	case gostruct.IsSQLNull(plain):
		plain, f.valid = plain.Field(0).Type, plain.Field(1).Offset
	}
	t, err := column.TypeOf(plain)
	if plain == reflect.TypeFor[time.Duration]() && target.IsInteger() {
		t = column.BigInt
	}
	if rows == 0 && err == nil && !rule.Converter(t, target).Possible() {
		// With no value to judge by, as in NewAppender, the types must be related.
		return nil, fmt.Errorf("cannot store the Go type %s, which is %s, as %s", field.Type, t, target)
	}
	write := plainWriters[plain.Kind()]
	switch {
	case plain == timeType && target.IsMoment():
		t, write = target.Plain(), goColumn.times
	case plain.Kind() == reflect.Slice && (t.Kind == column.KindBlob || t.Kind == column.KindJSON && target.Kind == column.KindJSON):
		t, write = column.Blob, goColumn.bytes // the conversion checks JSON
	case err != nil || write == nil || t.Kind == column.KindInterval || plain.Kind() == reflect.Array && t.Kind != column.KindUUID:
		whole, err := anyVector(field, rows, t, target, rule)
		return func() converter {
			return func(v *column.Vector, start, end int) error {
				v.Slice(whole, start, end)
				return nil
			}
		}, err
	}
	return func() converter { return f.converter(write, t, target, rule) }, nil
}

// converter writes values as their own type, and then converts the vector if the column has another.
func (f goColumn) converter(write plainWriter, own, target column.Type, rule convert.Rule) converter {
	if own.Equal(target) {
		return func(v *column.Vector, start, end int) error {
			v.Reset(target, end-start)
			return write(f, v, start)
		}
	}
	plain, conversion := new(column.Vector), rule.Converter(own, target)
	return func(v *column.Vector, start, end int) error {
		plain.Reset(own, end-start)
		if err := write(f, plain, start); err != nil {
			return err
		}
		out, err := convertItems(conversion, plain, start)
		if err == nil {
			v.Alias(out)
		}
		return err
	}
}

func convertItems(c *convert.Converter, items *column.Vector, start int) (*column.Vector, error) {
	out, err := c.Convert(items, nil)
	if misfit, ok := errors.AsType[*convert.Misfit](err); ok {
		return nil, inItem(start+misfit.Row, err)
	}
	return out, nil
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

// A plainWriter fills a vector that was Reset with the rows that begin at start.
type plainWriter func(f goColumn, v *column.Vector, start int) error

// plainWriters are shortcuts for anyVector.
var plainWriters = map[reflect.Kind]plainWriter{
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
		return convert.Time(*moment, v.Type)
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

// texts lays the strings out in one pass and copies them in a second, so that the heap is sized and validated once.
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

func (f goColumn) bytes(v *column.Vector, start int) error {
	for row := range v.Len {
		switch value := (*[]byte)(f.value(start + row)); {
		case value == nil || *value == nil:
			v.SetNull(row)
		case len(*value) > column.MaxValueBytes:
			_, err := column.ValueOf(*value)
			return inItem(start+row, err)
		default:
			v.SetBytes(row, *value)
		}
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

func inColumn(name string, err error) error {
	return fmt.Errorf("column %s: %w", textform.QuoteName(name), err)
}

func inItem(row int, err error) error { return fmt.Errorf("item %d: %w", row, err) }

// anyVector reads one value at a time. Values are converted together if their Go type says which type they have,
// which own then is, and a vector of it holds all of them; it does not hold all of a time or a duration.
func anyVector(field goSlice, rows int, own, target column.Type, rule convert.Rule) (*column.Vector, error) {
	if own.Kind == column.KindNull || own.Contains(column.TimestampTZ.Equal) || own.Contains(column.Interval.Equal) {
		own = target
	}
	v, writer := column.NewVector(own, rows), rule.Writer(own)
	for row := range rows {
		value, err := column.ValueOf(reflect.NewAt(field.Type, field.values.address(row)).Interface())
		if err == nil {
			err = writer.Write(v, row, value)
		}
		if err != nil {
			return nil, inItem(row, err)
		}
	}
	if own.Equal(target) {
		return v, nil
	}
	return convertItems(rule.Converter(own, target), v, 0)
}
