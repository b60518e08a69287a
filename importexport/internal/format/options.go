package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// Options hands out named arguments and keeps the first error for Err. Each getter takes the names
// under which one option is known. Text stands for any value, as it does on a command line.
type Options struct {
	values    map[string]column.Value
	parseType func(string) (column.Type, error)
	known     []string
	err       error
}

// NewOptions wraps arguments. parseType, which may be nil, reads the name of a type.
func NewOptions(values map[string]column.Value, parseType func(string) (column.Type, error)) *Options {
	o := &Options{values: make(map[string]column.Value, len(values)), parseType: parseType}
	for name, value := range values {
		o.values[strings.ToLower(name)] = value
	}
	return o
}

// Fail records that an option's value is wrong, as in Fail("skip", "must not be negative").
func (o *Options) Fail(name, problem string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf("option %s %s", name, fmt.Sprintf(problem, args...))
	}
}

// Failure returns the first wrong value, for a caller that leaves some options to another.
func (o *Options) Failure() error { return o.err }

// Err returns the first wrong value, or else names an option that no getter has asked for.
func (o *Options) Err() error {
	if o.err != nil {
		return o.err
	}
	for _, name := range slices.Sorted(maps.Keys(o.values)) {
		if !slices.Contains(o.known, name) {
			known := slices.Compact(slices.Sorted(slices.Values(o.known)))
			return fmt.Errorf("unknown option %s; the options here are %s", textform.QuoteName(name), strings.Join(known, ", "))
		}
	}
	return nil
}

// Value returns an option as it was given, and whether it was.
func (o *Options) Value(names ...string) (value column.Value, given bool) {
	o.known = append(o.known, names...)
	for _, name := range names {
		v, ok := o.values[name]
		switch {
		case !ok:
		case given:
			o.Fail(names[0], "is given twice, once as %s", name)
		case v.IsNull():
			o.Fail(name, "cannot be NULL")
		default:
			value, given = v, true
		}
	}
	return value, given
}

// Has reports whether an option was given.
func (o *Options) Has(names ...string) bool {
	_, given := o.Value(names...)
	return given
}

// Text returns a string.
func (o *Options) Text(fallback string, names ...string) string {
	v, given := o.Value(names...)
	if !given {
		return fallback
	}
	if v.Type.IsNested() {
		o.Fail(names[0], "must be a string, not %s", v.SQL())
	}
	return v.String()
}

// Choice returns one of some lower-case words, given in any letter case. The first is the default.
func (o *Options) Choice(choices []string, names ...string) string {
	word := strings.ToLower(o.Text(choices[0], names...))
	if !slices.Contains(choices, word) {
		o.Fail(names[0], "must be one of %s, not %s", strings.Join(choices, ", "), textform.QuoteText(word))
		return choices[0]
	}
	return word
}

// Bool returns true or false.
func (o *Options) Bool(fallback bool, names ...string) bool {
	return o.typed(column.NewBool(fallback), "true or false", names).Bool()
}

// Int returns a whole number.
func (o *Options) Int(fallback int64, names ...string) int64 {
	return o.typed(column.NewInt(column.BigInt, fallback), "a whole number", names).Int()
}

func (o *Options) typed(fallback column.Value, want string, names []string) column.Value {
	given, ok := o.Value(names...)
	if !ok {
		return fallback
	}
	v, err := column.ParseValue(fallback.Type, given.String(), nil)
	if err != nil {
		o.Fail(names[0], "must be %s, not %s", want, textform.QuoteText(given.String()))
		return fallback
	}
	return v
}

// nested is Value, but reads text in brackets as a list of strings and text in braces as a map.
func (o *Options) nested(names []string) (column.Value, bool) {
	v, given := o.Value(names...)
	if v.Type.Kind != column.KindVarchar {
		return v, given
	}
	if list, err := column.ParseValue(column.List(column.Varchar), v.Text(), nil); err == nil {
		return list, true
	}
	if pairs, err := column.ParseValue(column.Map(column.Varchar, column.Varchar), v.Text(), nil); err == nil {
		return pairs, true
	}
	return v, true
}

// Texts returns a list of strings, or one string as a list. It is nil if the option was not given.
func (o *Options) Texts(names ...string) []string {
	v, given := o.nested(names)
	if !given {
		return nil
	}
	if v.Type.Kind != column.KindList {
		return []string{o.Text("", names...)}
	}
	texts := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		texts[i] = item.String()
	}
	return texts
}

// Pairs visits the entries of a struct or a map, or the items of a list, which have no keys. An error shows the example.
func (o *Options) Pairs(name, example string, visit func(key string, value column.Value)) {
	o.pairs([]string{name}, example, visit)
}

func (o *Options) pairs(names []string, example string, visit func(key string, value column.Value)) {
	v, given := o.nested(names)
	if given && !v.Type.IsNested() {
		o.Fail(names[0], "must look like %s, not %s", example, v.SQL())
	}
	for i, item := range v.Items() {
		var key string
		switch v.Type.Kind {
		case column.KindStruct:
			key = v.Type.Children()[i].Name
		case column.KindMap:
			key, item = item.Items()[0].String(), item.Items()[1]
		}
		visit(key, item)
	}
}

// Schema returns columns given as {'id': 'BIGINT'}, or without names as ['BIGINT'].
func (o *Options) Schema(names ...string) (schema column.Schema) {
	o.pairs(names, "{'id': 'BIGINT'}, {id=BIGINT} or ['BIGINT']", func(name string, t column.Value) {
		schema = append(schema, column.Field{Name: name, Type: o.typeNamed(names[0], t.String())})
	})
	return schema
}

func (o *Options) typeNamed(option, name string) column.Type {
	if o.parseType == nil {
		o.Fail(option, "names types, which only SQL can read; set the Target of the FileSpec instead")
		return column.Varchar
	}
	t, err := o.parseType(name)
	if err != nil {
		o.Fail(option, "has the type %s: %v", textform.QuoteText(name), err)
	}
	return t
}
