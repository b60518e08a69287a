package column

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

// Go returns v as a plain Go value:
//
//	NULL                    nil
//	BOOLEAN                 bool
//	integers                int64 or, if that is too small, *big.Int
//	FLOAT, DOUBLE           float32, float64
//	VARCHAR, DECIMAL, UUID  string; also ENUM and TIMETZ
//	BLOB, JSON              []byte
//	DATE, TIME, timestamps  time.Time in UTC; a TIME is on the first day of year 1; see Infinity
//	INTERVAL                time.Duration or, with months or days, or beyond 292 years, IntervalValue
//	LIST, STRUCT, MAP       []any, map[string]any, map[any]any
func (v Value) Go() any {
	if !v.valid {
		return nil
	}
	//exhaustive:enforce
	switch v.Type.Kind {
	case KindBoolean:
		return v.Bool()
	case KindTinyInt, KindSmallInt, KindInteger, KindBigInt, KindHugeInt, KindUTinyInt, KindUSmallInt, KindUInteger, KindUBigInt:
		if small, fits := v.bits.Int64(); fits {
			return small
		}
		return v.bits.Big()
	case KindFloat:
		return float32(v.Float())
	case KindDouble:
		return v.Float()
	case KindBlob, KindJSON:
		return []byte(v.text)
	case KindDate, KindTime, KindTimestamp, KindTimestampNS, KindTimestampTZ:
		return GoTime(v.Type.Kind, v.Int())
	case KindInterval:
		if duration, ok := v.Interval().duration(); ok && v.Interval().Days == 0 {
			return duration
		}
		return v.Interval()
	case KindList, KindStruct, KindMap:
		return v.nestedGo()
	case KindNull, KindVarchar, KindDecimal, KindUUID, KindEnum, KindTimeTZ:
	}
	return v.String()
}

func (v Value) nestedGo() any {
	switch v.Type.Kind {
	case KindStruct:
		fields := make(map[string]any, len(v.items))
		for i, field := range v.Type.Children() {
			fields[field.Name] = v.items[i].Go()
		}
		return fields
	case KindMap:
		entries := make(map[any]any, len(v.items))
		for _, entry := range v.items {
			key := entry.items[0].Go()
			if key != nil && !reflect.TypeOf(key).Comparable() {
				key = entry.items[0].String()
			}
			entries[key] = entry.items[1].Go()
		}
		return entries
	}
	elements := make([]any, len(v.items))
	for i, item := range v.items {
		elements[i] = item.Go()
	}
	return elements
}

// Store writes v to what target points at. It takes the Go types of TypeOf, and also any, Value and
// sql.Scanner. Any value can go to a string, and any number to a float; what would otherwise lose
// digits is an error. NULL needs a pointer, a slice, a map, an interface or a sql.Null.
// JSON is decoded into a map, a struct, a slice, a number or a bool.
func (v Value) Store(target any) error {
	dst, err := pointee(target)
	if err != nil {
		return err
	}
	return v.store(dst)
}

func pointee(target any) (reflect.Value, error) {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return pointer, fmt.Errorf("cannot store a value in %T, which does not point at anything", target)
	}
	return pointer.Elem(), nil
}

var errWrongGoType = errors.New("wrong Go type")

func (v Value) store(dst reflect.Value) error {
	err := v.storeSpecial(dst)
	if errors.Is(err, errWrongGoType) {
		return fmt.Errorf("cannot store the %s %s in the Go type %s", v.Type, textform.QuoteText(v.String()), dst.Type())
	}
	return err
}

// storeSpecial deals with NULLs and with the Go types that have a meaning of their own.
func (v Value) storeSpecial(dst reflect.Value) error {
	if gostruct.IsSQLNull(dst.Type()) {
		dst.SetZero()
		if !v.valid {
			return nil
		}
		dst.Field(1).SetBool(true)
		return v.store(dst.Field(0))
	}
	switch target := dst.Addr().Interface().(type) {
	case *Value:
		*target = v
		return nil
	case scanner:
		return target.Scan(v.Go())
	case *any:
		*target = v.Go()
		return nil
	}
	switch kind := dst.Kind(); {
	case !v.valid && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map):
		dst.SetZero()
		return nil
	case !v.valid:
		return fmt.Errorf("cannot store NULL in the Go type %s; use a pointer or sql.Null", dst.Type())
	case kind == reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return v.store(dst.Elem())
	case v.Type.Kind == KindJSON && takesDocument(dst.Type()):
		return storeJSON(dst, []byte(v.text))
	}
	var ok bool
	switch target := dst.Addr().Interface().(type) {
	case *time.Time:
		*target, ok = v.Go().(time.Time)
	case *time.Duration:
		if v.Type.IsInteger() {
			return v.storePlain(dst)
		}
		*target, ok = v.Interval().duration()
		ok = ok && v.Type.Kind == KindInterval
	case *big.Int:
		var whole Int128
		whole, ok = v.wholeNumber()
		target.Set(whole.Big())
	default:
		return v.storePlain(dst)
	}
	if !ok {
		return errWrongGoType
	}
	return nil
}

// storePlain stores a value that is not NULL by the kind of the Go type. It returns errWrongGoType if the value does not
// fit.
func (v Value) storePlain(dst reflect.Value) error {
	whole, isWhole := v.wholeNumber()
	small, isSmall := whole.Int64()
	switch kind := dst.Kind(); {
	case kind == reflect.String && v.Type.Class() == ClassBytes:
		dst.SetString(v.text)
	case kind == reflect.String:
		dst.SetString(v.String())
	case kind == reflect.Bool && v.Type.Kind == KindBoolean:
		dst.SetBool(v.Bool())
	case dst.CanInt() && isWhole && isSmall && !dst.OverflowInt(small):
		dst.SetInt(small)
	case dst.CanUint() && isWhole && whole.Hi == 0 && !dst.OverflowUint(whole.Lo):
		dst.SetUint(whole.Lo)
	case dst.CanFloat() && v.Type.IsNumeric() && !dst.OverflowFloat(v.nearestFloat()):
		dst.SetFloat(v.nearestFloat())
	case v.Type.Kind == KindUUID && isUUID(dst.Type()):
		id := v.bits.UUID()
		copy(dst.Bytes(), id[:])
	case v.Type.Class() == ClassBytes:
		return v.storeBytes(dst)
	case v.Type.IsNested():
		return v.storeNested(dst)
	default:
		return errWrongGoType
	}
	return nil
}

// wholeNumber returns a number that has no fraction.
func (v Value) wholeNumber() (Int128, bool) {
	switch {
	case v.Type.Class() == ClassFloat:
		f := v.Float()
		return Int128From(int64(f)), f == math.Trunc(f) && math.Abs(f) < 1<<63
	case v.Type.Kind == KindDecimal:
		whole, fraction := v.bits.QuoRem(Pow10(int(v.Type.Scale)))
		return whole, fraction == Int128{}
	}
	return v.bits, v.Type.IsInteger()
}

func (v Value) nearestFloat() float64 {
	if v.Type.Class() == ClassFloat {
		return v.Float()
	}
	return v.bits.ScaledFloat(int(v.Type.Scale), 64)
}

func (v Value) storeBytes(dst reflect.Value) error {
	kind := dst.Kind()
	switch holdsBytes := (kind == reflect.Slice || kind == reflect.Array) && dst.Type().Elem().Kind() == reflect.Uint8; {
	case holdsBytes && kind == reflect.Slice:
		dst.SetBytes([]byte(v.text))
	case holdsBytes && dst.Len() == len(v.text):
		copy(dst.Bytes(), v.text)
	default:
		return errWrongGoType
	}
	return nil
}

func (v Value) storeNested(dst reflect.Value) (err error) {
	switch kind := dst.Kind(); {
	case v.Type.Kind == KindStruct && kind == reflect.Struct:
		return v.storeFields(dst)
	case v.Type.Kind != KindList && kind == reflect.Map:
		return v.storeEntries(dst)
	case v.Type.Kind != KindStruct && kind == reflect.Slice:
		dst.Set(reflect.MakeSlice(dst.Type(), len(v.items), len(v.items)))
	case v.Type.Kind != KindList || kind != reflect.Array || dst.Len() != len(v.items):
		return errWrongGoType
	}
	for i := 0; i < len(v.items) && err == nil; i++ {
		err = v.items[i].store(dst.Index(i))
	}
	return err
}

func (v Value) storeFields(dst reflect.Value) error {
	for i, item := range v.items {
		field, err := fieldFor(dst, v.Type.Children()[i].Name)
		if err == nil {
			err = item.store(field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fieldFor(record reflect.Value, name string) (reflect.Value, error) {
	fields, err := gostruct.Fields(record.Type())
	if err != nil {
		return record, err
	}
	at := gostruct.Find(fields, name)
	if at < 0 {
		return record, fmt.Errorf("the Go type %s has no field for %s", record.Type(), textform.QuoteName(name))
	}
	return record.FieldByIndex(fields[at].Index), nil
}

func (v Value) storeEntries(dst reflect.Value) error {
	dst.Set(reflect.MakeMapWithSize(dst.Type(), len(v.items)))
	for i, item := range v.items {
		entry := item.items
		if v.Type.Kind == KindStruct {
			entry = []Value{NewText(Varchar, v.Type.Children()[i].Name), item}
		}
		key, value := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
		if err := errors.Join(entry[0].store(key), entry[1].store(value)); err != nil {
			return err
		}
		if !key.Comparable() {
			return errWrongGoType
		}
		dst.SetMapIndex(key, value)
	}
	return nil
}
