package json

import (
	"bytes"
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/column"
)

func appendString(dst, text []byte) []byte {
	if skipPlain(text, 0) == len(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only for invalid UTF-8, which no VARCHAR holds
	return dst
}

// appendOneLine appends valid JSON, in which a line break can only be white space.
func appendOneLine(dst, value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return append(dst, value...)
	}
	for _, c := range value {
		if c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
}

// quoted makes strings of the texts that a formatter writes.
func quoted(format column.Formatter) column.Formatter {
	return func(dst []byte, v *column.Vector, row int) []byte {
		start := len(dst)
		dst = format(append(dst, '"'), v, row)
		if skipPlain(dst, start+1) == len(dst) {
			return append(dst, '"')
		}
		end := len(dst)
		dst = appendString(dst, dst[start+1:end])
		return append(dst[:start], dst[end:]...)
	}
}

func appendValue(dst []byte, encode column.Formatter, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	return encode(dst, v, row)
}

// encoderFor returns what writes the JSON of values that are not NULL.
func encoderFor(t column.Type, zone *time.Location) column.Formatter {
	format := column.FormatterFor(t, zone)
	switch {
	case t.Kind == column.KindVarchar:
		return func(dst []byte, v *column.Vector, row int) []byte { return appendString(dst, v.Bytes(row)) }
	case t.Kind == column.KindJSON:
		return func(dst []byte, v *column.Vector, row int) []byte { return appendOneLine(dst, v.Bytes(row)) }
	case t.Class() == column.ClassFloat:
		word := quoted(format)
		return func(dst []byte, v *column.Vector, row int) []byte {
			if math.Abs(v.Float(row)) <= math.MaxFloat64 {
				return format(dst, v, row)
			}
			return word(dst, v, row)
		}
	case t.IsNumeric(), t.Kind == column.KindBoolean:
		return format
	case t.Kind == column.KindStruct:
		return structEncoder(t, zone)
	case t.Kind == column.KindList:
		element := encoderFor(t.Element(), zone)
		return listEncoder("[]", func(dst []byte, v *column.Vector, row int) []byte { return appendValue(dst, element, v, row) })
	case t.Kind == column.KindMap:
		entry := t.Element().Children()
		key, value := quoted(column.FormatterFor(entry[0].Type, zone)), encoderFor(entry[1].Type, zone)
		return listEncoder("{}", func(dst []byte, v *column.Vector, row int) []byte {
			row = storedRow(v, row)
			return appendValue(append(key(dst, v.Children[0], row), ':'), value, v.Children[1], row)
		})
	}
	return quoted(format)
}

func storedRow(v *column.Vector, row int) int {
	if v.Form == column.Constant {
		return 0
	}
	return row
}

func listEncoder(brackets string, item column.Formatter) column.Formatter {
	return func(dst []byte, v *column.Vector, row int) []byte {
		span := column.Values[column.Span](v)[storedRow(v, row)]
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

// A cell writes one value of a row, after its lead: a comma unless it is the first, and perhaps a key.
type cell struct {
	position int
	lead     []byte
	encode   column.Formatter
}

// cellsFor returns the cells of all fields but the one at omit.
func cellsFor(fields column.Schema, omit int, withKeys bool, zone *time.Location) (cells []cell) {
	for i, field := range fields {
		if i == omit {
			continue
		}
		c := cell{position: i, encode: encoderFor(field.Type, zone)}
		if len(cells) > 0 {
			c.lead = []byte{','}
		}
		if withKeys {
			c.lead = append(appendString(c.lead, []byte(field.Name)), ':')
		}
		cells = append(cells, c)
	}
	return cells
}

func appendCells(dst []byte, cells []cell, vectors []*column.Vector, row int) []byte {
	for _, c := range cells {
		dst = appendValue(append(dst, c.lead...), c.encode, vectors[c.position], row)
	}
	return dst
}

func structEncoder(t column.Type, zone *time.Location) column.Formatter {
	cells := cellsFor(t.Children(), -1, true, zone)
	return func(dst []byte, v *column.Vector, row int) []byte {
		return append(appendCells(append(dst, '{'), cells, v.Children, storedRow(v, row)), '}')
	}
}
