package column

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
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
	case IsSQLNull(t):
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
	fields, err := GoFields(t)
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

// IsSQLNull reports whether t is sql.Null[T] or one like sql.NullString: a value, then Valid.
func IsSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

// A GoField is a field of a Go struct that stands for a column.
type GoField struct {
	// Name is the first part of the `cairn` tag, or else the field's name in snake case.
	Name string
	// Options is the rest of the tag, after the first comma.
	Options string
	Type    reflect.Type
	// Index and Offset locate the field in the outermost struct.
	Index  []int
	Offset uintptr
}

// Matches reports whether a column's name is the field's, apart from letter case and underscores.
func (f GoField) Matches(name string) bool {
	return strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(name, "_", ""))
}

// FindGoField returns the position of the field for a column, or -1. An exact name wins.
func FindGoField(fields []GoField, name string) int {
	if i := slices.IndexFunc(fields, func(f GoField) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f GoField) bool { return f.Matches(name) })
}

var goFieldsOfType sync.Map

// GoFields returns the exported fields of a struct type, with those of embedded structs in their
// place and without those tagged `cairn:"-"`. The caller must not change them.
func GoFields(t reflect.Type) ([]GoField, error) {
	if fields, ok := goFieldsOfType.Load(t); ok {
		return fields.([]GoField), nil
	}
	fields := appendGoFields(nil, t, nil, 0)
	if len(fields) == 0 {
		return nil, fmt.Errorf("the Go type %s has no exported field", t)
	}
	for i, field := range fields {
		if FindGoField(fields, field.Name) != i {
			return nil, fmt.Errorf("the Go type %s has two fields for the column %s", t, QuoteName(field.Name))
		}
	}
	goFieldsOfType.Store(t, fields)
	return fields, nil
}

func appendGoFields(fields []GoField, t reflect.Type, index []int, offset uintptr) []GoField {
	for field := range t.Fields() {
		tag := field.Tag.Get("cairn")
		name, options, _ := strings.Cut(tag, ",")
		path := slices.Concat(index, field.Index)
		switch {
		case tag == "-":
		case field.Anonymous && name == "" && IsGoRecord(field.Type):
			fields = appendGoFields(fields, field.Type, path, offset+field.Offset)
		case field.IsExported():
			if name == "" {
				name = snakeCase(field.Name)
			}
			fields = append(fields, GoField{name, options, field.Type, path, offset + field.Offset})
		}
	}
	return fields
}

// IsGoRecord reports whether t is a struct of fields, unlike time.Time or a driver.Valuer,
// which stand for one value.
func IsGoRecord(t reflect.Type) bool {
	_, known := knownGoTypes[t]
	pointer := reflect.PointerTo(t)
	return t.Kind() == reflect.Struct && !known && t != reflect.TypeFor[Value]() &&
		!pointer.Implements(valuerType) && !pointer.Implements(reflect.TypeFor[scanner]())
}

// scanner is sql.Scanner.
type scanner interface{ Scan(src any) error }

// snakeCase turns CustomerID into customer_id, and HTTPStatus into http_status.
func snakeCase(name string) string {
	letters := []rune(name)
	var snake strings.Builder
	for i, c := range letters {
		if i > 0 && unicode.IsUpper(c) && letters[i-1] != '_' {
			rest := letters[i+1:]
			startsWord := len(rest) > 0 && unicode.IsLower(rest[0]) && string(rest) != "s" // IDs is one word
			if !unicode.IsUpper(letters[i-1]) || startsWord {
				snake.WriteByte('_')
			}
		}
		snake.WriteRune(unicode.ToLower(c))
	}
	return snake.String()
}
