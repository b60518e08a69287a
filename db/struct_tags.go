package db

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/gostruct"
)

// A taggedField is a field of a struct, with the options of its `cairn` tag.
type taggedField struct {
	gostruct.Field
	options map[string]string
}

func (f taggedField) has(option string) bool {
	_, ok := f.options[option]
	return ok
}

var tagOptions = []string{"key", "unique", "identity", "order", "type", "dictionary", "encoding"}

// recordOf returns T or, if T points at a struct of fields, that struct.
func recordOf[T any]() (record reflect.Type, indirect bool) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer && gostruct.IsRecord(t.Elem()) {
		return t.Elem(), true
	}
	return t, false
}

func taggedFields(t reflect.Type) ([]taggedField, error) {
	if !gostruct.IsRecord(t) {
		return nil, fmt.Errorf("rows must be structs, not the Go type %s", t)
	}
	fields, err := gostruct.Fields(t)
	tagged := make([]taggedField, len(fields))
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
