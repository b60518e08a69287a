package convert

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
)

// A jsonReader writes one valid JSON value, with no space around it, into a row.
type jsonReader func(dst *column.Vector, row int, value []byte) error

func (r Rule) jsonReader(t column.Type) jsonReader {
	var read jsonReader
	switch t.Kind {
	case column.KindJSON:
		return func(dst *column.Vector, row int, value []byte) error {
			dst.SetBytes(row, value)
			return nil
		}
	case column.KindStruct:
		read = r.structReader(t)
	case column.KindList, column.KindMap:
		read = r.listReader(t)
	default:
		read = r.scalarReader(t)
	}
	return func(dst *column.Vector, row int, value []byte) error {
		if value[0] == 'n' {
			dst.SetNull(row)
			return nil
		}
		return read(dst, row, value)
	}
}

func (r Rule) scalarReader(t column.Type) jsonReader {
	var lexer jsonscan.Lexer
	parse := r.Parser(t)
	return func(dst *column.Vector, row int, value []byte) error {
		text := value
		if value[0] == '"' {
			text, _ = lexer.Text(value, 0)
		} else if !TakesBareJSON(t) {
			return errUnlike
		}
		if !parse(dst, row, text) {
			return textFault(t, text)
		}
		return nil
	}
}

// TakesBareJSON reports whether a type reads the text of JSON values other than strings.
// An INTERVAL does not, since a number does not say its unit.
func TakesBareJSON(t column.Type) bool { return t.Kind != column.KindInterval }

// eachMember visits the elements of an array or the members of an object, if the value opens with that bracket.
func eachMember(lexer *jsonscan.Lexer, value []byte, bracket byte, visit func(name, value []byte) error) (err error) {
	if value[0] != bracket {
		return errUnlike
	}
	lexer.Items(value, 0, func(name []byte, at int) int {
		end, _ := jsonscan.Extent(value, at)
		if err = visit(name, value[at:end]); err != nil {
			return jsonscan.Failed
		}
		return end
	})
	return err
}

// structReader reads a JSON object by name. A field that it lacks is NULL, and a key that no field has is an error unless
// its value is null.
func (r Rule) structReader(t column.Type) jsonReader {
	var lexer jsonscan.Lexer
	fields := t.Children()
	readers, values := make([]jsonReader, len(fields)), make([][]byte, len(fields))
	for i, field := range fields {
		readers[i] = r.jsonReader(field.Type)
	}
	return func(dst *column.Vector, row int, object []byte) error {
		clear(values)
		err := eachMember(&lexer, object, '{', func(name, value []byte) error {
			i := r.fieldNamed(fields, string(name))
			if i >= 0 {
				values[i] = value // of a repeated key the last counts
			} else if value[0] != 'n' {
				return noField(string(name))
			}
			return nil
		})
		for i := 0; i < len(fields) && err == nil; i++ {
			if values[i] == nil {
				dst.Children[i].SetNull(row)
			} else {
				err = readers[i](dst.Children[i], row, values[i])
			}
		}
		return err
	}
}

// listReader reads an array as a LIST, or an object as a MAP.
func (r Rule) listReader(t column.Type) jsonReader {
	var lexer jsonscan.Lexer
	var readItem func(items *column.Vector, row int, name, value []byte) error
	bracket, endList := byte('['), enderOf(t)
	if t.Kind == column.KindList {
		read := r.jsonReader(t.Element())
		readItem = func(items *column.Vector, row int, _, value []byte) error { return read(items, row, value) }
	} else {
		entry := t.Element().Children()
		parseKey, read := r.Parser(entry[0].Type), r.jsonReader(entry[1].Type)
		bracket, readItem = '{', func(entries *column.Vector, row int, name, value []byte) error {
			if !parseKey(entries.Children[0], row, name) {
				return errUnlike
			}
			return read(entries.Children[1], row, value)
		}
	}
	return func(dst *column.Vector, row int, container []byte) error {
		items := dst.Children[0]
		start := items.Len
		err := eachMember(&lexer, container, bracket, func(name, value []byte) error {
			items.Resize(items.Len + 1)
			return readItem(items, items.Len-1, name, value)
		})
		return endList(dst, row, start, err)
	}
}
