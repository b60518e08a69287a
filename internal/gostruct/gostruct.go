// Package gostruct maps the fields of Go structs to columns.
package gostruct

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/cairn/cairn/internal/textform"
)

// A Field is a field of a Go struct that stands for a column.
type Field struct {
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
func (f Field) Matches(name string) bool {
	return strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(name, "_", ""))
}

// Find returns the position of the field for a column, or -1. An exact name wins.
func Find(fields []Field, name string) int {
	if i := slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f Field) bool { return f.Matches(name) })
}

// Tags says which tags name the columns.
type Tags struct {
	// DB lets a field that has no `cairn` tag take its name from a `db` tag, as sqlx and its like write them.
	DB bool
}

type mapping struct {
	record reflect.Type
	tags   Tags
}

var fieldsOfType sync.Map // by mapping

// Fields returns the exported fields of a struct type, with those of embedded structs in their
// place and without those tagged `cairn:"-"`. The caller must not change them.
func Fields(t reflect.Type) ([]Field, error) { return Tags{}.Fields(t) }

// Fields is the function of that name for a choice of tags.
func (tags Tags) Fields(t reflect.Type) ([]Field, error) {
	if fields, ok := fieldsOfType.Load(mapping{t, tags}); ok {
		return fields.([]Field), nil
	}
	fields := tags.appendFields(nil, t, nil, 0)
	if len(fields) == 0 {
		return nil, fmt.Errorf("the Go type %s has no exported field", t)
	}
	for i, field := range fields {
		if Find(fields, field.Name) != i {
			return nil, fmt.Errorf("the Go type %s has two fields for the column %s", t, textform.QuoteName(field.Name))
		}
	}
	fieldsOfType.Store(mapping{t, tags}, fields)
	return fields, nil
}

func (tags Tags) appendFields(fields []Field, t reflect.Type, index []int, offset uintptr) []Field {
	for field := range t.Fields() {
		tag, own := field.Tag.Lookup("cairn")
		if !own && tags.DB {
			tag, _, _ = strings.Cut(field.Tag.Get("db"), ",") // its options are another library's
		}
		name, options, _ := strings.Cut(tag, ",")
		path := slices.Concat(index, field.Index)
		switch {
		case tag == "-":
		case field.Anonymous && name == "" && IsRecord(field.Type):
			fields = tags.appendFields(fields, field.Type, path, offset+field.Offset)
		case field.IsExported():
			if name == "" {
				name = snakeCase(field.Name)
			}
			fields = append(fields, Field{name, options, field.Type, path, offset + field.Offset})
		}
	}
	return fields
}

// Scalar, as the first field of a struct, says that the struct is one value and not a record.
type Scalar struct{}

// IsRecord reports whether t is a struct of fields, unlike time.Time or a driver.Valuer,
// which stand for one value.
func IsRecord(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[big.Int]() {
		return false
	}
	if t.NumField() > 0 && t.Field(0).Type == reflect.TypeFor[Scalar]() {
		return false
	}
	pointer := reflect.PointerTo(t)
	return !pointer.Implements(reflect.TypeFor[driver.Valuer]()) && !pointer.Implements(reflect.TypeFor[scanner]())
}

// scanner is sql.Scanner.
type scanner interface{ Scan(src any) error }

// IsSQLNull reports whether t is sql.Null[T] or one like sql.NullString: a value, then Valid.
func IsSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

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
