package convert

import (
	"math"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
)

// A JSONStyle says how values are written as JSON, for files, casts and functions alike.
type JSONStyle struct {
	// Zone is that in which a TIMESTAMPTZ is shown. Nil is UTC.
	Zone *time.Location
	// Document appends a value that has the type JSON.
	Document func(dst, document []byte) []byte
	// rowsAreArrays is for Go values, in which a row stands for a slice of mixed types.
	rowsAreArrays bool
}

// AppendJSON appends a row by a formatter of a JSONStyle, or null.
func AppendJSON(dst []byte, format column.Formatter, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	return format(dst, v, row)
}

// Formatter returns what writes the JSON of a type. NaN, the infinities and the types that JSON lacks are strings.
func (s JSONStyle) Formatter(t column.Type) column.Formatter {
	switch t.Kind {
	case column.KindVarchar:
		return func(dst []byte, v *column.Vector, row int) []byte { return jsonscan.AppendQuoted(dst, v.Bytes(row)) }
	case column.KindJSON:
		return func(dst []byte, v *column.Vector, row int) []byte { return s.Document(dst, v.Bytes(row)) }
	case column.KindStruct:
		return s.structFormatter(t)
	case column.KindList:
		element := s.Formatter(t.Element())
		return listFormatter("[]", func(dst []byte, v *column.Vector, row int) []byte { return AppendJSON(dst, element, v, row) })
	case column.KindMap:
		entry := t.Element().Children()
		key, value := s.KeyFormatter(entry[0].Type), s.Formatter(entry[1].Type)
		return listFormatter("{}", func(dst []byte, v *column.Vector, row int) []byte {
			row = heldAt(v, row)
			return AppendJSON(append(key(dst, v.Children[0], row), ':'), value, v.Children[1], row)
		})
	case column.KindDecimal:
		t.Precision = max(t.Precision, t.Scale+1) // a number needs a digit before its point
	}
	format, word := column.FormatterFor(t, s.Zone), s.KeyFormatter(t)
	switch {
	case t.Class() == column.ClassFloat:
		return func(dst []byte, v *column.Vector, row int) []byte {
			if math.Abs(v.Float(row)) <= math.MaxFloat64 {
				return format(dst, v, row)
			}
			return word(dst, v, row)
		}
	case isExact(t):
		return format
	}
	return word
}

// KeyFormatter returns what writes the text of a type as a string.
func (s JSONStyle) KeyFormatter(t column.Type) column.Formatter {
	format := column.FormatterFor(t, s.Zone)
	return func(dst []byte, v *column.Vector, row int) []byte {
		start := len(dst)
		if dst = format(append(dst, '"'), v, row); jsonscan.IsPlain(dst[start+1:]) {
			return append(dst, '"')
		}
		end := len(dst)
		dst = jsonscan.AppendQuoted(dst, dst[start+1:end])
		return append(dst[:start], dst[end:]...)
	}
}

func listFormatter(brackets string, item column.Formatter) column.Formatter {
	return func(dst []byte, v *column.Vector, row int) []byte {
		span := spanAt(v, row)
		dst = append(dst, brackets[0])
		for i := span.Start(); i < span.End(); i++ {
			if i > span.Start() {
				dst = append(dst, ',')
			}
			dst = item(dst, v.Children[0], i)
		}
		return append(dst, brackets[1])
	}
}

func (s JSONStyle) structFormatter(t column.Type) column.Formatter {
	fields, brackets := t.Children(), "{}"
	leads, formats := make([][]byte, len(fields)), make([]column.Formatter, len(fields))
	for i, field := range fields {
		formats[i] = s.Formatter(field.Type)
		if i > 0 {
			leads[i] = []byte{','}
		}
		if t.IsRow() && s.rowsAreArrays {
			brackets = "[]"
		} else {
			leads[i] = append(jsonscan.AppendQuoted(leads[i], []byte(field.Name)), ':')
		}
	}
	return func(dst []byte, v *column.Vector, row int) []byte {
		dst = append(dst, brackets[0])
		for i, format := range formats {
			dst = AppendJSON(append(dst, leads[i]...), format, v.Children[i], heldAt(v, row))
		}
		return append(dst, brackets[1])
	}
}
