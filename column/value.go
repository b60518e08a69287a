package column

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/simd"
)

// IntervalValue is a span of time. Its parts stay apart, since months and days vary in length.
type IntervalValue struct {
	Months, Days int32
	Micros       int64
}

// Length returns the microseconds by which intervals are ordered and found equal.
func (i IntervalValue) Length() Int128 {
	days := int64(i.Months)*calendar.DaysPerMonth + int64(i.Days)
	hi, lo := bits.Mul64(uint64(days), calendar.MicrosPerDay)
	lo, carry := bits.Add64(lo, uint64(i.Micros), 0)
	return Int128{Lo: lo, Hi: int64(hi+carry) - days>>63&calendar.MicrosPerDay + i.Micros>>63}
}

// A Value is one immutable value of any type. The zero Value is an untyped NULL.
// Values serve literals, parameters and statistics; rows travel in vectors.
type Value struct {
	_     gostruct.Scalar
	Type  Type
	valid bool
	// isDuration, nanos and offset keep what the type lacks of the time.Duration or time.Time that the value was made of.
	isDuration bool
	nanos      int16
	offset     int32
	bits       Int128
	text       string
	items      []Value
}

// NullOf returns the NULL of a type.
func NullOf(t Type) Value { return Value{Type: t} }

// NewInt returns a value of a type of ClassInt or ClassWide from the number that it is held as.
func NewInt(t Type, v int64) Value { return NewWide(t, Int128From(v)) }

// NewWide is NewInt for 128 bits.
func NewWide(t Type, v Int128) Value { return Value{Type: t, valid: true, bits: v} }

// NewBool returns a BOOLEAN.
func NewBool(v bool) Value {
	if v {
		return NewInt(Boolean, 1)
	}
	return NewInt(Boolean, 0)
}

// NewFloat returns a value of a type of ClassFloat.
func NewFloat(t Type, v float64) Value { return NewWide(t, Int128{Lo: math.Float64bits(v)}) }

// NewText returns a value of a type of ClassBytes.
func NewText(t Type, v string) Value { return Value{Type: t, valid: true, text: v} }

// NewInterval returns an INTERVAL.
func NewInterval(v IntervalValue) Value {
	return NewWide(Interval, Int128{Lo: uint64(uint32(v.Months)) | uint64(v.Days)<<32, Hi: v.Micros})
}

// NewNested returns a LIST of elements, a STRUCT of fields or a MAP of (key, value) entries.
func NewNested(t Type, items []Value) Value { return Value{Type: t, valid: true, items: items} }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return !v.valid }

// Int returns the number that a value of ClassInt is held as.
func (v Value) Int() int64 { return int64(v.bits.Lo) }

// Wide returns the number that a value of ClassInt or ClassWide is held as.
func (v Value) Wide() Int128 { return v.bits }

// Bool reports whether a BOOLEAN is true. NULL is not.
func (v Value) Bool() bool { return v.bits.Lo != 0 }

// Float returns a value of ClassFloat.
func (v Value) Float() float64 { return math.Float64frombits(v.bits.Lo) }

// Text returns the bytes of a value of ClassBytes.
func (v Value) Text() string { return v.text }

// Interval returns an INTERVAL.
func (v Value) Interval() IntervalValue {
	return IntervalValue{Months: int32(v.bits.Lo), Days: int32(v.bits.Lo >> 32), Micros: v.bits.Hi}
}

// Items returns the parts of a nested value, which the caller must not change.
func (v Value) Items() []Value { return v.items }

// Identical reports whether two values have the same type and the same bits.
func (v Value) Identical(other Value) bool {
	return v.valid == other.valid && v.bits == other.bits && v.text == other.text &&
		v.Type.Equal(other.Type) && slices.EqualFunc(v.items, other.items, Value.Identical)
}

// Compare orders two values of one type as SQL does, with NULL last and equal to itself.
func Compare(a, b Value) int {
	switch {
	case !a.valid && !b.valid:
		return 0
	case !a.valid:
		return 1
	case !b.valid:
		return -1
	}
	switch a.Type.Class() {
	case ClassFloat:
		return cmp.Compare(simd.FloatKey(a.Float()), simd.FloatKey(b.Float()))
	case ClassInterval:
		return a.Interval().Length().Compare(b.Interval().Length())
	case ClassBytes:
		return strings.Compare(a.text, b.text)
	case ClassList, ClassStruct:
		return slices.CompareFunc(a.items, b.items, Compare)
	}
	return a.bits.Compare(b.bits)
}
