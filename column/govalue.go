package column

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// ValueOf converts a Go value to the type that TypeOf names. It also takes a Value, a
// driver.Valuer, and containers of interfaces. If their elements differ in type, a map with strings for keys
// is a STRUCT, and any other container a [Row]. Nil is NULL.
func ValueOf(x any) (Value, error) {
	switch x := x.(type) {
	case nil:
		return Value{}, nil
	case Value:
		return x, x.checkJSON()
	case int:
		return NewInt(BigInt, int64(x)), nil
	case int64:
		return NewInt(BigInt, x), nil
	case float64:
		return NewFloat(Double, x), nil
	case string:
		return checkedText(Varchar, x)
	}
	return reflectedValue(reflect.ValueOf(x), 0)
}

func checkedText(t Type, text string) (Value, error) {
	if len(text) > MaxValueBytes {
		return Value{}, fmt.Errorf("a value of %d bytes is longer than the limit of %d", len(text), MaxValueBytes)
	}
	if t.Kind != KindBlob && !utf8.ValidString(text) {
		return Value{}, fmt.Errorf("the text %.40q is not valid UTF-8; pass bytes as []byte", text)
	}
	v := NewText(t, text)
	return v, v.checkJSON()
}

func (v Value) checkJSON() error {
	if v.Type.Kind == KindJSON && v.valid && !jsonscan.Valid([]byte(v.text)) {
		return fmt.Errorf("%s is not valid JSON", textform.QuoteText(v.text))
	}
	for _, item := range v.items {
		if err := item.checkJSON(); err != nil {
			return err
		}
	}
	return nil
}

// reflectedValue is ValueOf by reflection. It looks through pointers, interfaces and sql.Null, except for a pointer that
// is itself the driver.Valuer. Types with a meaning of their own go before the rules for their kind.
func reflectedValue(x reflect.Value, depth int) (Value, error) {
	if depth > maxGoDepth {
		return Value{}, errGoDepth(x.Type())
	}
	switch x.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if x.IsNil() && (x.Kind() == reflect.Pointer || !x.Type().Implements(valuerType)) {
			return nullOfGo(x.Type()), nil
		}
	}
	if x.Kind() == reflect.Interface && x.Elem().Type() == reflect.TypeFor[json.Number]() {
		return checkedText(JSON, x.Elem().String()) // in a decoded document it must stay a number
	}
	if x.Kind() == reflect.Interface || x.Kind() == reflect.Pointer && (!x.Type().Implements(valuerType) || x.Type().Elem().Implements(valuerType)) {
		return reflectedValue(x.Elem(), depth+1)
	}
	if gostruct.IsSQLNull(x.Type()) {
		if !x.Field(1).Bool() {
			return nullOfGo(x.Type()), nil
		}
		return reflectedValue(x.Field(0), depth+1)
	}
	if value, known, err := knownValue(x, depth); known {
		return value, err
	}
	switch x.Kind() {
	case reflect.Struct:
		return structValue(x, depth)
	case reflect.Map:
		return mapValue(x, depth)
	case reflect.Slice, reflect.Array:
		if x.Type().Elem().Kind() != reflect.Uint8 {
			return listValue(x, depth)
		}
	}
	return scalarValue(x)
}

func nullOfGo(t reflect.Type) Value {
	of, _ := TypeOf(t) // a type that says nothing gives the untyped NULL
	return NullOf(of)
}

// knownValue converts the types whose meaning is not that of their kind.
func knownValue(x reflect.Value, depth int) (value Value, known bool, err error) {
	switch v := x.Interface().(type) {
	case Value:
		return v, true, v.checkJSON()
	case time.Time:
		value, err = timeValue(v)
		return value, true, err
	case time.Duration:
		value = NewInterval(IntervalValue{Micros: v.Microseconds()})
		value.isDuration, value.nanos = true, int16(v%time.Microsecond)
		return value, true, nil
	case IntervalValue:
		return NewInterval(v), true, nil
	case IntervalText:
		value, err = ParseValue(Interval, string(v), nil)
		return value, true, err
	case big.Int:
		wide, fits := Int128FromBig(&v)
		if !fits {
			err = fmt.Errorf("%s is out of range for HUGEINT", &v)
		}
		return NewWide(HugeInt, wide), true, err
	case driver.Valuer:
		if isUUID(x.Type()) {
			return Value{}, false, nil
		}
		inner, err := v.Value()
		if err != nil || inner == nil {
			return Value{}, true, err
		}
		value, err = reflectedValue(reflect.ValueOf(inner), depth+1)
		return value, true, err
	}
	return Value{}, false, nil
}

func scalarValue(x reflect.Value) (Value, error) {
	t, err := scalarType(x.Type())
	switch {
	case err != nil:
		return Value{}, err
	case x.CanInt():
		return NewInt(t, x.Int()), nil
	case x.CanUint():
		return NewWide(t, Int128{Lo: x.Uint()}), nil
	case x.CanFloat():
		return NewFloat(t, x.Float()), nil
	case x.Kind() == reflect.Bool:
		return NewBool(x.Bool()), nil
	case x.Kind() == reflect.String:
		return checkedText(t, x.String())
	}
	bytes := make([]byte, x.Len())
	if x.Kind() == reflect.Slice {
		copy(bytes, x.Bytes())
	} else {
		for i := range bytes {
			bytes[i] = byte(x.Index(i).Uint())
		}
	}
	if t.Kind == KindUUID {
		return NewWide(t, Int128FromUUID([16]byte(bytes))), nil
	}
	return checkedText(t, string(bytes))
}

func structValue(x reflect.Value, depth int) (Value, error) {
	fields, err := gostruct.Fields(x.Type())
	if err != nil {
		return Value{}, err
	}
	items := make([]Value, len(fields))
	for i, field := range fields {
		if items[i], err = reflectedValue(x.FieldByIndex(field.Index), depth+1); err != nil {
			return Value{}, err
		}
	}
	return record(items, func(i int) string { return fields[i].Name }), nil
}

func listValue(x reflect.Value, depth int) (Value, error) {
	elements := make([]reflect.Value, x.Len())
	for i := range elements {
		elements[i] = x.Index(i)
	}
	items, err := elementValues(elements, depth)
	if t, ok := uniformType(items, x.Type().Elem()); ok {
		return NewNested(List(t), items), err
	}
	return rowOf(items), err
}

func rowOf(items []Value) Value {
	types := make([]Type, len(items))
	for i, item := range items {
		types[i] = item.Type
	}
	return NewNested(Row(types...), items)
}

func record(items []Value, name func(i int) string) Value {
	fields := make(Schema, len(items))
	for i, item := range items {
		fields[i] = Field{Name: name(i), Type: item.Type}
	}
	return NewNested(Struct(fields...), items)
}

// mapValue sorts the entries, since Go's order changes from run to run.
func mapValue(x reflect.Value, depth int) (Value, error) {
	var goKeys, goValues []reflect.Value
	for key, value := range x.Seq2() {
		goKeys, goValues = append(goKeys, key), append(goValues, value)
	}
	keys, err := elementValues(goKeys, depth)
	if err != nil {
		return Value{}, err
	}
	values, err := elementValues(goValues, depth)
	if err != nil {
		return Value{}, err
	}
	if slices.ContainsFunc(keys, Value.IsNull) {
		return Value{}, fmt.Errorf("a key of the Go type %s is NULL", x.Type())
	}
	keyType, sameKeys := uniformType(keys, x.Type().Key())
	valueType, sameValues := uniformType(values, x.Type().Elem())
	t, entries := Map(keyType, valueType), make([]Value, len(keys))
	for i, key := range keys {
		entries[i] = NewNested(t.Element(), []Value{key, values[i]})
		if !sameKeys || !sameValues {
			entries[i].Type = Map(key.Type, values[i].Type).Element()
		}
	}
	slices.SortFunc(entries, func(a, b Value) int {
		if !sameKeys {
			return strings.Compare(a.items[0].String(), b.items[0].String())
		}
		return Compare(a.items[0], b.items[0])
	})
	switch {
	case sameKeys && sameValues:
		return NewNested(t, entries), nil
	case !sameKeys || keyType.Kind != KindVarchar:
		return rowOf(entries), nil
	}
	for i, entry := range entries {
		values[i] = entry.items[1]
	}
	return record(values, func(i int) string { return entries[i].items[0].text }), nil
}

func elementValues(elements []reflect.Value, depth int) (items []Value, err error) {
	items = make([]Value, len(elements))
	for i, element := range elements {
		if items[i], err = reflectedValue(element, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// uniformType returns the type of all items that are not NULL, if they have one, and gives it to the others.
func uniformType(items []Value, declared reflect.Type) (t Type, ok bool) {
	for _, item := range items {
		switch {
		case item.IsNull():
		case t.Kind == KindNull:
			t = item.Type
		case !t.Equal(item.Type):
			return Null, false
		}
	}
	if t.Kind == KindNull {
		t = nullOfGo(declared).Type
	}
	for i := range items {
		items[i].Type = t
	}
	return t, true
}
