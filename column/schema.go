package column

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

// A Field is a named column, or a member of a STRUCT.
type Field struct {
	Name string
	Type Type
}

// A Schema lists the columns of some rows.
type Schema []Field

// Index returns the position of the field with that name in any letter case, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Equal reports whether two schemas have the same names and types in the same order.
func (s Schema) Equal(other Schema) bool {
	return slices.EqualFunc(s, other, func(a, b Field) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
	})
}

func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, field := range s {
		parts[i] = textform.QuoteName(field.Name) + " " + field.Type.String()
	}
	return strings.Join(parts, ", ")
}

// SchemaFor returns a column for each field of the struct T, with the types of [TypeOf].
func SchemaFor[T any]() (Schema, error) {
	t := reflect.TypeFor[T]()
	if !gostruct.IsRecord(t) {
		return nil, fmt.Errorf("rows must be structs, not the Go type %s", t)
	}
	record, err := TypeOf(t)
	if err != nil {
		return nil, err
	}
	return record.Children(), nil
}

// Validate reports the first column or nested field that has no name, the name of another in any
// letter case, or an impossible type.
func (s Schema) Validate() error {
	if len(s) == 0 {
		return errors.New("there must be at least one column or field")
	}
	seen := make(map[string]bool, len(s))
	for i, field := range s {
		name := strings.ToLower(field.Name)
		switch {
		case name == "":
			return fmt.Errorf("column or field %d has no name", i+1)
		case seen[name]:
			return fmt.Errorf("the name %s is used twice", textform.QuoteName(field.Name))
		}
		seen[name] = true
		if err := field.Type.validate(); err != nil {
			return fmt.Errorf("%s: %w", textform.QuoteName(field.Name), err)
		}
	}
	return nil
}

func (t Type) validate() error {
	switch {
	case t.Kind == KindDecimal && (t.Precision < 1 || t.Precision > MaxPrecision || t.Scale > t.Precision):
		return fmt.Errorf("%s must have 1 to %d digits, and no more than those after the point", t, MaxPrecision)
	case t.Kind == KindStruct:
		return t.Children().Validate()
	case t.IsNested():
		return t.Element().validate()
	}
	return nil
}

// Diff says how s differs from the schema that is wanted, a line for each difference. It is empty
// if they are Equal.
func (s Schema) Diff(want Schema) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	previous := -1
	for _, field := range want {
		at, name := s.Index(field.Name), textform.QuoteName(field.Name)
		if at < 0 {
			add("column %s %s is missing", name, field.Type)
			continue
		}
		if s[at].Name != field.Name {
			add("column %s is spelled %s", name, textform.QuoteName(s[at].Name))
		}
		if !s[at].Type.Equal(field.Type) {
			add("column %s is %s, not %s", name, s[at].Type, field.Type)
		}
		if at < previous {
			add("column %s comes before %s, not after it", name, textform.QuoteName(s[previous].Name))
		}
		previous = at
	}
	for i, field := range s {
		if want.Index(field.Name) < 0 || s.Index(field.Name) != i {
			add("column %s %s is extra", textform.QuoteName(field.Name), field.Type)
		}
	}
	if s.Equal(want) {
		return ""
	}
	if lines == nil {
		add("the columns are %s, not %s", s, want)
	}
	return strings.Join(lines, "\n")
}
