package column

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/cairn/cairn/internal/gostruct"
)

// maxGoDepth stops at Go types and values that contain themselves.
const maxGoDepth = 64

func errGoDepth(t reflect.Type) error {
	return fmt.Errorf("the Go type %s is nested more than %d deep", t, maxGoDepth)
}

var valuerType = reflect.TypeFor[driver.Valuer]()

var knownGoTypes = map[reflect.Type]Type{
	reflect.TypeFor[time.Time]():       TimestampTZ,
	reflect.TypeFor[time.Duration]():   Interval,
	reflect.TypeFor[IntervalValue]():   Interval,
	reflect.TypeFor[IntervalText]():    Interval,
	reflect.TypeFor[big.Int]():         HugeInt,
	reflect.TypeFor[json.RawMessage](): JSON,
}

var goKinds = map[reflect.Kind]Type{
	reflect.Bool: Boolean, reflect.String: Varchar, reflect.Float32: Float, reflect.Float64: Double,
	reflect.Int8: TinyInt, reflect.Int16: SmallInt, reflect.Int32: Integer, reflect.Int64: BigInt, reflect.Int: BigInt,
	reflect.Uint8: UTinyInt, reflect.Uint16: USmallInt, reflect.Uint32: UInteger, reflect.Uint64: UBigInt, reflect.Uint: UBigInt,
}

// TypeOf returns the type that holds the values of a Go type. Numbers keep their size and sign;
// time.Time is TIMESTAMPTZ, time.Duration INTERVAL, [16]byte UUID, []byte BLOB, json.RawMessage JSON
// and big.Int HUGEINT; slices, maps and structs are LIST, MAP and STRUCT. Pointers and sql.Null
// have the type of what they hold.
func TypeOf(t reflect.Type) (Type, error) { return typeOf(t, 0) }

func typeOf(t reflect.Type, depth int) (Type, error) {
	if known, ok := knownGoTypes[t]; ok {
		return known, nil
	}
	switch kind := t.Kind(); {
	case depth > maxGoDepth:
		return Null, errGoDepth(t)
	case kind == reflect.Pointer:
		return typeOf(t.Elem(), depth+1)
	case gostruct.IsSQLNull(t):
		return typeOf(t.Field(0).Type, depth+1)
	case reflect.PointerTo(t).Implements(valuerType) && !isUUID(t), t == reflect.TypeFor[Value]():
		return Null, fmt.Errorf("the Go type %s does not say which SQL type it has", t)
	case kind == reflect.Struct:
		return structType(t, depth)
	case kind == reflect.Map:
		key, err := typeOf(t.Key(), depth+1)
		if err != nil {
			return Null, err
		}
		value, err := typeOf(t.Elem(), depth+1)
		if err != nil {
			return Null, err
		}
		return Map(key, value), nil
	case (kind == reflect.Slice || kind == reflect.Array) && t.Elem().Kind() != reflect.Uint8:
		element, err := typeOf(t.Elem(), depth+1)
		if err != nil {
			return Null, err
		}
		return List(element), nil
	}
	return scalarType(t)
}

func scalarType(t reflect.Type) (Type, error) {
	if known, ok := knownGoTypes[t]; ok {
		return known, nil
	}
	if plain, ok := goKinds[t.Kind()]; ok {
		return plain, nil
	}
	switch {
	case isUUID(t):
		return UUID, nil
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return Blob, nil
	}
	return Null, fmt.Errorf("the Go type %s has no SQL type", t)
}

func structType(t reflect.Type, depth int) (Type, error) {
	fields, err := gostruct.Fields(t)
	if err != nil {
		return Null, err
	}
	schema := make(Schema, len(fields))
	for i, field := range fields {
		schema[i].Name = field.Name
		if schema[i].Type, err = typeOf(field.Type, depth+1); err != nil {
			return Null, err
		}
	}
	return Struct(schema...), nil
}

func isUUID(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8
}

// scanner is sql.Scanner.
type scanner interface{ Scan(src any) error }
