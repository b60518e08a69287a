package column

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
)

// ValueOf converts a Go value to the type that TypeOf names. It also takes a Value, a
// driver.Valuer, and containers of interfaces whose elements agree in type. Nil is NULL.
func ValueOf(x any) (Value, error) {
	switch x := x.(type) {
	case nil:
		return Value{}, nil
	case Value:
		return x, nil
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
	return NewText(t, text), nil
}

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
	if x.Kind() == reflect.Interface || x.Kind() == reflect.Pointer && (!x.Type().Implements(valuerType) || x.Type().Elem().Implements(valuerType)) {
		return reflectedValue(x.Elem(), depth+1)
	}
	if IsSQLNull(x.Type()) {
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
		return v, true, nil
	case time.Time:
		value, err = timeValue(v)
		return value, true, err
	case time.Duration:
		return NewInterval(IntervalValue{Micros: v.Microseconds()}), true, nil
	case IntervalValue:
		return NewInterval(v), true, nil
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
	fields, err := GoFields(x.Type())
	if err != nil {
		return Value{}, err
	}
	schema, items := make(Schema, len(fields)), make([]Value, len(fields))
	for i, field := range fields {
		if items[i], err = reflectedValue(x.FieldByIndex(field.Index), depth+1); err != nil {
			return Value{}, err
		}
		schema[i] = Field{Name: field.Name, Type: items[i].Type}
	}
	return NewNested(Struct(schema...), items), nil
}

func listValue(x reflect.Value, depth int) (Value, error) {
	elements := make([]reflect.Value, x.Len())
	for i := range elements {
		elements[i] = x.Index(i)
	}
	items, t, err := uniformValues(elements, x.Type().Elem(), depth)
	return NewNested(List(t), items), err
}

// mapValue sorts the entries, since Go's order changes from run to run.
func mapValue(x reflect.Value, depth int) (Value, error) {
	var goKeys, goValues []reflect.Value
	for key, value := range x.Seq2() {
		goKeys, goValues = append(goKeys, key), append(goValues, value)
	}
	keys, keyType, err := uniformValues(goKeys, x.Type().Key(), depth)
	if err != nil {
		return Value{}, err
	}
	values, valueType, err := uniformValues(goValues, x.Type().Elem(), depth)
	if err != nil {
		return Value{}, err
	}
	t := Map(keyType, valueType)
	entries := make([]Value, len(keys))
	for i, key := range keys {
		if key.IsNull() {
			return Value{}, fmt.Errorf("a key of the Go type %s is NULL", x.Type())
		}
		entries[i] = NewNested(t.Element(), []Value{key, values[i]})
	}
	slices.SortFunc(entries, Compare)
	return NewNested(t, entries), nil
}

// uniformValues converts the elements of a container, which must all have one type or be NULL.
func uniformValues(elements []reflect.Value, declared reflect.Type, depth int) (items []Value, t Type, err error) {
	items = make([]Value, len(elements))
	for i, element := range elements {
		if items[i], err = reflectedValue(element, depth+1); err != nil {
			return nil, Null, err
		}
		switch {
		case items[i].IsNull():
		case t.Kind == KindNull:
			t = items[i].Type
		case !t.Equal(items[i].Type):
			return nil, Null, fmt.Errorf("the elements of a Go slice or map must have one type, not both %s and %s", t, items[i].Type)
		}
	}
	if t.Kind == KindNull {
		t = nullOfGo(declared).Type
	}
	for i := range items {
		items[i].Type = t
	}
	return items, t, nil
}
