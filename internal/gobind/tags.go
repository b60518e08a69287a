package gobind

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/gostruct"
)

// A Field is a field of a struct, with the options of its `cairn` tag.
type Field struct {
	gostruct.Field
	options map[string]string
}

// Has reports whether the tag has an option.
func (f Field) Has(option string) bool {
	_, ok := f.options[option]
	return ok
}

var tagOptions = []string{"key", "unique", "identity", "order", "type", "dictionary", "encoding", "check", "references", "generated", "ttl"}

// recordOf returns T or, if T points at a struct of fields, that struct.
func recordOf[T any]() (record reflect.Type, indirect bool) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer && gostruct.IsRecord(t.Elem()) {
		return t.Elem(), true
	}
	return t, false
}

func taggedFields(t reflect.Type, tags gostruct.Tags) ([]Field, error) {
	if !gostruct.IsRecord(t) {
		return nil, fmt.Errorf("rows must be structs, not the Go type %s", t)
	}
	fields, err := tags.Fields(t)
	tagged := make([]Field, len(fields))
	for i, field := range fields {
		tagged[i].Field = field
		for _, option := range splitOptions(field.Options) {
			name, value, _ := strings.Cut(strings.TrimSpace(option), "=")
			if !slices.Contains(tagOptions, name) {
				return nil, fmt.Errorf("the tag of %s in the Go type %s has the option %q, which is none of %s",
					field.Name, t, name, strings.Join(tagOptions, ", "))
			}
			if tagged[i].options == nil {
				tagged[i].options = map[string]string{}
			}
			tagged[i].options[name] = value
		}
	}
	return tagged, err
}

// splitOptions splits at the commas that are outside parentheses.
func splitOptions(text string) (options []string) {
	open := false
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		if open {
			options[len(options)-1] += "," + part
		} else {
			options = append(options, part)
		}
		last := options[len(options)-1]
		open = strings.Count(last, "(") > strings.Count(last, ")")
	}
	return options
}

// sliceFields returns the fields of a struct of slices, each with the type of its elements.
func sliceFields(t reflect.Type, tags gostruct.Tags) ([]Field, error) {
	if !gostruct.IsRecord(t) {
		return nil, fmt.Errorf("columns must be a struct of slices, not the Go type %s", t)
	}
	fields, err := taggedFields(t, tags)
	for i, field := range fields {
		if field.Type.Kind() != reflect.Slice {
			return nil, fmt.Errorf("the field %s of the Go type %s must be a slice, with a value for each row", field.Name, t)
		}
		fields[i].Type = field.Type.Elem()
	}
	return fields, err
}

// Nullable reports whether the field can hold NULL.
func (f Field) Nullable() bool {
	kind := f.Type.Kind()
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface ||
		gostruct.IsSQLNull(f.Type) || f.Type.Implements(reflect.TypeFor[driver.Valuer]())
}

// FieldsOf returns those of the struct T, or of the one that T points at.
func FieldsOf[T any](tags gostruct.Tags) ([]Field, error) {
	record, _ := recordOf[T]()
	return taggedFields(record, tags)
}

// Option returns the value of an option of the tag, or the empty string.
func (f Field) Option(name string) string { return f.options[name] }
