package gobind

import (
	"database/sql"
	"reflect"
	"time"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
)

// A filler writes a vector to a field of consecutive structs, with no boxing. It is a shortcut for
// Value.Store, and returns false to leave a vector to that, which then also words the error.
type filler func(dst strided, v *column.Vector) bool

var (
	anyType     = reflect.TypeFor[any]()
	timeType    = reflect.TypeFor[time.Time]()
	scannerType = reflect.TypeFor[sql.Scanner]()
)

// fillerFor returns nil for the types that have no shortcut.
func fillerFor(t reflect.Type, from column.Type) filler {
	var inner filler
	wrap := withoutNulls
	switch {
	case t == anyType && !from.IsNested():
		return fillEach(orNil(BoxerFor(from)))
	case t.Kind() == reflect.Pointer:
		inner, wrap = plainFiller(t.Elem(), from), pointerFiller
	case gostruct.IsSQLNull(t):
		inner, wrap = plainFiller(t.Field(0).Type, from), sqlNullFiller
	default:
		inner = plainFiller(t, from)
	}
	if inner == nil {
		return nil
	}
	return wrap(t, inner)
}

func withoutNulls(_ reflect.Type, inner filler) filler {
	return func(dst strided, v *column.Vector) bool {
		return (v.Nulls == nil || v.Nulls.Count() == 0) && inner(dst, v)
	}
}

// pointerFiller points the fields into one slice.
func pointerFiller(t reflect.Type, inner filler) filler {
	return func(dst strided, v *column.Vector) bool {
		values := elementsOf(reflect.MakeSlice(reflect.SliceOf(t.Elem()), v.Len, v.Len))
		if !inner(values, v) {
			return false
		}
		for row := range v.Len {
			if !v.IsNull(row) {
				*at[unsafe.Pointer](dst, row) = values.address(row)
			}
		}
		return true
	}
}

func sqlNullFiller(t reflect.Type, inner filler) filler {
	return func(dst strided, v *column.Vector) bool {
		if !inner(dst, v) {
			return false
		}
		valid := dst.from(0, t.Field(1).Offset)
		for row := range v.Len {
			if *at[bool](valid, row) = true; v.IsNull(row) {
				reflect.NewAt(t, dst.address(row)).Elem().SetZero()
			}
		}
		return true
	}
}

var intFillers = map[reflect.Kind]filler{
	reflect.Int: fillInts[int], reflect.Int8: fillInts[int8], reflect.Int16: fillInts[int16],
	reflect.Int32: fillInts[int32], reflect.Int64: fillInts[int64],
	reflect.Uint: fillInts[uint], reflect.Uint8: fillInts[uint8], reflect.Uint16: fillInts[uint16],
	reflect.Uint32: fillInts[uint32], reflect.Uint64: fillInts[uint64],
}

// plainFiller returns a filler that treats NULLs as whatever element they hold.
func plainFiller(t reflect.Type, from column.Type) filler {
	switch kind := t.Kind(); {
	case reflect.PointerTo(t).Implements(scannerType):
		return nil
	case kind == reflect.Float64 && from.Class() == column.ClassFloat:
		return fillEach((*column.Vector).Float)
	case kind == reflect.Float64 && from.IsNumeric() && from.Scale <= maxExactPowerOfTen:
		return fillQuotients
	case kind == reflect.Float32 && from.Kind == column.KindFloat:
		return fillEach(func(v *column.Vector, row int) float32 { return float32(v.Float(row)) })
	case kind == reflect.Bool && from.Kind == column.KindBoolean:
		return fillEach(func(v *column.Vector, row int) bool { return v.Int(row) != 0 })
	case kind == reflect.String && from.Class() == column.ClassBytes:
		return fillEach(newStrings(func(s string) string { return s }).at)
	case kind == reflect.String && (from.Kind == column.KindDecimal || from.Kind == column.KindUUID):
		return fillEach(spelled(from))
	case t == timeType && from.IsMoment():
		return fillEach(func(v *column.Vector, row int) time.Time { return column.GoTime(from.Kind, v.Int(row)) })
	case kind == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8 && from.Kind == column.KindUUID:
		return fillEach(func(v *column.Vector, row int) [16]byte { return v.Wide(row).UUID() })
	case from.IsInteger():
		return intFillers[kind]
	}
	return nil
}

func fillEach[T any](read func(*column.Vector, int) T) filler {
	return func(dst strided, v *column.Vector) bool {
		for row := range v.Len {
			*at[T](dst, row) = read(v, row)
		}
		return true
	}
}

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

func fillInts[T integer](dst strided, v *column.Vector) bool {
	for row := range v.Len {
		n, fits := int64At(v, row)
		if !fits || int64(T(n)) != n || (T(n) < 0) != (n < 0) {
			return false
		}
		*at[T](dst, row) = T(n)
	}
	return true
}

func int64At(v *column.Vector, row int) (n int64, fits bool) {
	if v.Form == column.Narrow {
		return v.Int(row), true
	}
	return v.Wide(row).Int64()
}

// One division rounds correctly if a float64 holds both operands exactly.
const (
	maxExactPowerOfTen = 22
	maxExactInteger    = 1 << 53
)

func fillQuotients(dst strided, v *column.Vector) bool {
	divisor := column.Pow10(int(v.Type.Scale)).Float64()
	for row := range v.Len {
		n, fits := int64At(v, row)
		if !fits || n > maxExactInteger || n < -maxExactInteger {
			return false
		}
		*at[float64](dst, row) = float64(n) / divisor
	}
	return true
}
