package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// A jsonShape is the common structure of some JSON values. The zero value is that of none, or of null.
type jsonShape struct {
	// kind is a name from jsonKind, or "JSON" for values that have nothing in common.
	kind string
	// members has an object's keys, or the one shape of an array's elements.
	members []shapeMember
	// byName finds the keys of an object that has many.
	byName map[string]int
}

type shapeMember struct {
	key   []byte
	shape jsonShape
}

var numberKinds = []string{"UBIGINT", "BIGINT", "HUGEINT", "DOUBLE"}

func (s *jsonShape) add(value []byte) {
	if len(value) == 0 || isNull(value) {
		return
	}
	switch kind := jsonKind(value); {
	case s.kind == "" || s.kind == kind:
		s.kind = kind
	case slices.Contains(numberKinds, s.kind) && slices.Contains(numberKinds, kind):
		if kind == "DOUBLE" || s.kind == "DOUBLE" {
			s.kind = "DOUBLE"
		} else {
			s.kind = "HUGEINT"
		}
	default:
		s.kind = "JSON"
	}
	if s.kind == "ARRAY" && len(s.members) == 0 {
		s.grow(nil)
	}
	for m := membersOf(value, value[0]); (s.kind == "ARRAY" || s.kind == "OBJECT") && m.next(); {
		s.member(m.key).add(m.whole())
	}
}

// grow adds a member, in the memory that an earlier use has left.
func (s *jsonShape) grow(key []byte) *jsonShape {
	s.members = slices.Grow(s.members, 1)[:len(s.members)+1]
	m := &s.members[len(s.members)-1]
	m.key = key
	m.shape.reset()
	return &m.shape
}

func (s *jsonShape) reset() { *s = jsonShape{members: s.members[:0]} }

func (s *jsonShape) member(key []byte) *jsonShape {
	const few = 16
	if key == nil {
		return &s.members[0].shape
	}
	name := unquoted(key)
	for i := range s.members[:min(len(s.members), few)] {
		if jsonscan.Spells(s.members[i].key, name) {
			return &s.members[i].shape
		}
	}
	if i, found := s.byName[name]; found {
		return &s.members[i].shape
	}
	if len(s.members) >= few {
		if s.byName == nil {
			s.byName = map[string]int{}
		}
		s.byName[name] = len(s.members)
	}
	return s.grow(key)
}

func (s *jsonShape) appendTo(dst []byte) []byte {
	switch {
	case s.kind == "":
		return append(dst, `"NULL"`...)
	case s.kind == "ARRAY":
		return append(s.members[0].shape.appendTo(append(dst, '[')), ']')
	case s.kind != "OBJECT":
		return append(append(append(dst, '"'), s.kind...), '"')
	case len(s.members) == 0: // there is no struct without fields
		return append(dst, `"JSON"`...)
	}
	start := len(dst)
	for i := range s.members {
		dst = s.members[i].shape.appendTo(appendKey(dst, s.members[i].key))
	}
	return enclose(dst, start, "{}")
}

var jsonStructure = overloads(stateful(column.JSON, func(*call) (kernel, error) {
	var shape jsonShape
	return mapping(func(dst, doc []byte) []byte {
		shape.reset()
		shape.add(jsonPath(nil).find(doc))
		return shape.appendTo(dst)
	}), nil
}, column.JSON))

// TypeOfStructure returns the type that a valid document like those of json_structure describes. named resolves a type's name.
func TypeOfStructure(structure []byte, named func(string) (column.Type, error)) (column.Type, error) {
	structure = jsonPath(nil).find(structure)
	if structure[0] == '"' {
		if name := unquoted(structure); name != "NULL" {
			return named(name)
		}
		return column.Null, nil
	}
	var fields column.Schema
	for m := membersOf(structure, structure[0]); structure[0]|0x20 == '{' && m.next(); {
		t, err := TypeOfStructure(m.whole(), named)
		if err != nil {
			return t, err
		}
		name := string(appendUnquoted(nil, m.key))
		if m.object && fields.Index(name) >= 0 {
			return t, fmt.Errorf("the structure has the key %q twice", name)
		}
		fields = append(fields, column.Field{Name: name, Type: t})
	}
	switch {
	case structure[0] == '{' && len(fields) > 0:
		return column.Struct(fields...), nil
	case structure[0] == '[' && len(fields) == 1:
		return column.List(fields[0].Type), nil
	}
	return column.Null, errors.New("a structure is the name of a type, an array of one structure, or an object of some")
}

// Transform returns json_transform for a type, which gives NULL for each part that does not fit, or its strict form, which
// fails. Unlike the cast from JSON, both leave out the keys that have no field.
func Transform(to column.Type, strict bool) *Scalar {
	f := stateful(to, func(c *call) (kernel, error) {
		read := c.transformer(to, strict)
		return kernel{compute: func(c *call) error {
			for _, row := range c.rows {
				if err := read(c.out, int(row), jsonPath(nil).find(c.texts(0).at(row))); err != nil {
					return c.explain(row, err)
				}
			}
			return nil
		}}.interruptible(), nil
	}, column.JSON).failsIf(strict)
	f.Name, f.ReadsEnv = "json_transform", hasZone(to)
	if strict {
		f.Name += "_strict"
	}
	return &f
}

// A transformer writes a row from a whole JSON value, or from nil for a missing one.
type transformer func(dst *column.Vector, row int, value []byte) error

func (c *call) transformer(t column.Type, strict bool) transformer {
	var read transformer
	switch {
	case t.Kind == column.KindStruct:
		read = c.structTransformer(t, strict)
	case t.Kind == column.KindList && t.ArrayLength() == 0:
		read = listTransformer(c.transformer(t.Element(), strict))
	default:
		read = c.valueTransformer(t)
	}
	return func(dst *column.Vector, row int, value []byte) (err error) {
		if len(value) > 0 && !isNull(value) {
			if err = read(dst, row, value); err == nil {
				return nil
			}
		}
		if dst.SetNull(row); !strict {
			return nil
		} else if errors.Is(err, errInvalid) {
			return fmt.Errorf("%s is no %s", textform.QuoteText(string(value)), t)
		}
		return err
	}
}

func (c *call) valueTransformer(t column.Type) transformer {
	parse := column.ParserFor(t, c.zone())
	var text []byte
	return func(dst *column.Vector, row int, value []byte) error {
		if !t.IsNested() && t.Kind != column.KindJSON && !convertsJSONValue(value, t) {
			if text = appendJSONText(text[:0], value); parse(dst, row, text) {
				return nil
			}
			return errInvalid
		}
		v, err := readJSON(c, t, value)
		if err == nil {
			dst.SetValue(row, v)
		}
		return err
	}
}

func listTransformer(read transformer) transformer {
	return func(dst *column.Vector, row int, array []byte) (err error) {
		if array[0] != '[' {
			return errInvalid
		}
		elements := dst.Children[0]
		first := elements.Len
		for m := membersOf(array, '['); err == nil && m.next(); {
			elements.Resize(elements.Len + 1)
			err = read(elements, elements.Len-1, m.whole())
		}
		column.Values[column.Span](dst)[row] = column.NewSpan(first, elements.Len-first)
		return err
	}
}

// structTransformer takes what is no object for one without keys, unless it is strict.
func (c *call) structTransformer(t column.Type, strict bool) transformer {
	fields := t.Children()
	readers := make([]transformer, len(fields))
	for i, field := range fields {
		readers[i] = c.transformer(field.Type, strict)
	}
	return func(dst *column.Vector, row int, object []byte) error {
		if strict && !isObject(object) {
			return errInvalid
		}
		for i, read := range readers {
			var value []byte
			if isObject(object) {
				value = jsonscan.Member(object, fields[i].Name)
			}
			if strict && value == nil {
				return fmt.Errorf("the key %s is missing", textform.QuoteText(fields[i].Name))
			}
			if err := read(dst.Children[i], row, value[:valueLength(value)]); err != nil {
				return err
			}
		}
		return nil
	}
}
