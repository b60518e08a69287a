package column

import (
	"bytes"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/textform"
)

// itemFormatter serves a part of a nested value: it takes NULLs, and quotes text that could be
// taken for anything else, unless it is to be bare.
func itemFormatter(t Type, zone *time.Location, bare bool) Formatter {
	format := FormatterFor(t, zone)
	bare = bare || t.IsNested() || t.IsNumeric()
	return func(dst []byte, v *Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = format(dst, v, row)
		text := dst[start:]
		if bare || len(text) > 0 && len(textform.Trim(text)) == len(text) && !textform.IsWord(text, "null") && !bytes.ContainsAny(text, `"'(),:=[]{}\`) {
			return dst
		}
		return append(dst[:start], textform.AppendQuotedItem(dst, text)[len(dst):]...)
	}
}

func listBrackets(t Type) string {
	if t.Kind == KindMap {
		return "{}"
	}
	return "[]"
}

func listFormatter(t Type, zone *time.Location) Formatter {
	var format Formatter
	if t.Kind == KindMap {
		entry := t.Element().Children()
		key, value := itemFormatter(entry[0].Type, zone, false), itemFormatter(entry[1].Type, zone, false)
		format = func(dst []byte, v *Vector, row int) []byte {
			return value(append(key(dst, v.Children[0], v.index(row)), '='), v.Children[1], v.index(row))
		}
	} else {
		format = itemFormatter(t.Element(), zone, t.Element().Kind == KindJSON) // so that the list is JSON too
	}
	brackets := listBrackets(t)
	return func(dst []byte, v *Vector, row int) []byte {
		dst = append(dst, brackets[0])
		span := Values[Span](v)[v.index(row)]
		for i := span.Start(); i < span.End(); i++ {
			if i > span.Start() {
				dst = append(dst, ", "...)
			}
			dst = format(dst, v.Children[0], i)
		}
		return append(dst, brackets[1])
	}
}

func structFormatter(t Type, zone *time.Location) Formatter {
	fields, brackets := t.Children(), "{}"
	labels, formats := make([][]byte, len(fields)), make([]Formatter, len(fields))
	for i, field := range fields {
		formats[i] = itemFormatter(field.Type, zone, false)
		if i > 0 {
			labels[i] = []byte(", ")
		}
		if fields[0].Name == "" {
			brackets = "()"
		} else {
			labels[i] = append(textform.AppendQuotedItem(labels[i], []byte(field.Name)), ": "...)
		}
	}
	return func(dst []byte, v *Vector, row int) []byte {
		dst = append(dst, brackets[0])
		for i, format := range formats {
			dst = format(append(dst, labels[i]...), v.Children[i], v.index(row))
		}
		return append(dst, brackets[1])
	}
}

// NestedParser returns the parser of a LIST, MAP or STRUCT whose parts are read by those of parserFor.
func NestedParser(t Type, parserFor func(Type) Parser) Parser {
	switch t.Kind {
	case KindStruct:
		return structParser(t, parserFor)
	case KindMap:
		return mapParser(t, parserFor)
	}
	return listParser(t, itemParser(t.Element(), parserFor))
}

// itemParser undoes itemFormatter.
func itemParser(t Type, parserFor func(Type) Parser) Parser {
	parse := parserFor(t)
	return func(dst *Vector, row int, text []byte) bool {
		switch {
		case t.Kind == KindJSON && parse(dst, row, text):
			return true
		case textform.IsWord(text, "null"):
			dst.SetNull(row)
			return true
		}
		return parse(dst, row, textform.UnquoteItem(text))
	}
}

// MapKeyChecker returns a test of whether some keys can be those of a map: none is NULL, and no two are equal.
func MapKeyChecker(key Type) func(keys *Vector, span Span) bool {
	compare := RowComparer(key)
	return func(keys *Vector, span Span) bool {
		rows := make([]int, 0, 32)
		for row := span.Start(); row < span.End(); row++ {
			if keys.IsNull(row) {
				return false
			}
			rows = append(rows, row)
		}
		slices.SortFunc(rows, func(a, b int) int { return compare(keys, a, keys, b) })
		return len(slices.CompactFunc(rows, func(a, b int) bool { return compare(keys, a, keys, b) == 0 })) == span.Len()
	}
}

func mapParser(t Type, parserFor func(Type) Parser) Parser {
	entry := t.Element().Children()
	parseKey, parseValue := itemParser(entry[0].Type, parserFor), itemParser(entry[1].Type, parserFor)
	parse := listParser(t, func(dst *Vector, row int, text []byte) bool {
		key, value, found, _ := textform.CutItem(text, '=')
		return found && parseKey(dst.Children[0], row, key) && parseValue(dst.Children[1], row, textform.Trim(value))
	})
	valid := MapKeyChecker(entry[0].Type)
	return func(dst *Vector, row int, text []byte) bool {
		return parse(dst, row, text) && valid(dst.Children[0].Children[0], Values[Span](dst)[row])
	}
}

// listParser reads a LIST or a MAP, given the parser of its elements.
func listParser(t Type, parse Parser) Parser {
	return func(dst *Vector, row int, text []byte) bool {
		child := dst.Children[0]
		start := child.Len
		ok := textform.EachItem(text, listBrackets(t), func(item []byte) bool {
			child.Resize(child.Len + 1)
			return parse(child, child.Len-1, item)
		})
		if ok = ok && t.AllowsLength(child.Len-start); !ok {
			child.Resize(start)
		}
		Values[Span](dst)[row] = NewSpan(start, child.Len-start)
		return ok
	}
}

// structParser reads (a, b) by position, and {'x': a} by name. Fields that the text leaves out are NULL.
func structParser(t Type, parserFor func(Type) Parser) Parser {
	fields := t.Children()
	parsers := make([]Parser, len(fields))
	for i, field := range fields {
		parsers[i] = itemParser(field.Type, parserFor)
	}
	return func(dst *Vector, row int, text []byte) bool {
		seen, next := make([]bool, len(fields)), 0
		take := func(i int, value []byte) bool {
			if i < 0 || i >= len(fields) || seen[i] {
				return false
			}
			seen[i], next = true, i+1
			return parsers[i](dst.Children[i], row, textform.Trim(value))
		}
		ok := textform.EachItem(text, "()", func(item []byte) bool { return take(next, item) }) ||
			textform.EachItem(text, "{}", func(item []byte) bool {
				name, value, found, _ := textform.CutItem(item, ':')
				name = textform.UnquoteItem(name)
				return found && take(slices.IndexFunc(fields, func(f Field) bool { return textform.IsWord(name, f.Name) }), value)
			})
		for i, child := range dst.Children {
			if !seen[i] {
				child.SetNull(row)
			}
		}
		return ok
	}
}
