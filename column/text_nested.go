package column

import (
	"bytes"
	"slices"
	"time"
)

// itemFormatter serves a part of a nested value: it takes NULLs, and quotes text that could be
// taken for anything else, unless it is to be bare.
func itemFormatter(t Type, zone *time.Location, bare bool) Formatter {
	format := FormatterFor(t, zone)
	return func(dst []byte, v *Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = format(dst, v, row)
		text := dst[start:]
		if bare || t.IsNested() || len(text) > 0 && len(trimText(text)) == len(text) && !spellsWord(text, "null") && !bytes.ContainsAny(text, `"'(),:=[]{}\`) {
			return dst
		}
		return append(dst[:start], appendQuotedItem(dst, text)[len(dst):]...)
	}
}

func appendQuotedItem(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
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
		if formats[i] = itemFormatter(field.Type, zone, false); i > 0 {
			labels[i] = []byte(", ")
		}
		if fields[0].Name == "" {
			brackets = "()"
		} else {
			labels[i] = append(appendQuotedItem(labels[i], []byte(field.Name)), ": "...)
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

// cutItem cuts text at the first separator outside quotes and brackets. It fails if these are left open.
func cutItem(text []byte, separator byte) (item, rest []byte, found, ok bool) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			if depth--; depth < 0 {
				return nil, nil, false, false
			}
		case c == separator && depth == 0:
			return trimText(text[:i]), text[i+1:], true, true
		}
	}
	return trimText(text), nil, false, quote == 0 && depth == 0
}

// eachItem passes on the items between a pair of brackets, until one is refused.
func eachItem(text []byte, brackets string, take func(item []byte) bool) bool {
	if text = trimText(text); len(text) < 2 || text[0] != brackets[0] || text[len(text)-1] != brackets[1] {
		return false
	}
	text = trimText(text[1 : len(text)-1])
	for more := len(text) > 0; more; {
		item, rest, found, ok := cutItem(text, ',')
		if !ok || !take(item) {
			return false
		}
		text, more = rest, found && (brackets != "()" || len(rest) > 0) // (a,) is a row of one value
	}
	return true
}

func unquoteItem(text []byte) []byte {
	if len(text) < 2 || text[0] != '\'' && text[0] != '"' || text[len(text)-1] != text[0] {
		return text
	}
	text = text[1 : len(text)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain = append(plain, text[i])
	}
	return plain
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

// LenientParserFor is [ParserFor] for TRY_CAST: a part of a nested value that cannot be read becomes NULL.
func LenientParserFor(t Type, zone *time.Location) Parser {
	if !t.IsNested() {
		return ParserFor(t, zone)
	}
	return NestedParser(t, func(part Type) Parser {
		parse := LenientParserFor(part, zone)
		return func(dst *Vector, row int, text []byte) bool {
			if !parse(dst, row, text) && (part.Kind != KindJSON || !parse(dst, row, unquoteItem(text))) {
				dst.SetNull(row)
			}
			return true
		}
	})
}

// itemParser undoes itemFormatter.
func itemParser(t Type, parserFor func(Type) Parser) Parser {
	parse := parserFor(t)
	return func(dst *Vector, row int, text []byte) bool {
		switch {
		case t.Kind == KindJSON && parse(dst, row, text):
			return true
		case spellsWord(text, "null"):
			dst.SetNull(row)
			return true
		}
		return parse(dst, row, unquoteItem(text))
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
		key, value, found, _ := cutItem(text, '=')
		return found && parseKey(dst.Children[0], row, key) && parseValue(dst.Children[1], row, trimText(value))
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
		ok := eachItem(text, listBrackets(t), func(item []byte) bool {
			child.Resize(child.Len + 1)
			return parse(child, child.Len-1, item)
		})
		if !ok {
			child.Resize(start)
		}
		Values[Span](dst)[row] = NewSpan(start, child.Len-start)
		return ok
	}
}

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
			return parsers[i](dst.Children[i], row, trimText(value))
		}
		ok := eachItem(text, "()", func(item []byte) bool { return take(next, item) }) ||
			eachItem(text, "{}", func(item []byte) bool {
				name, value, found, _ := cutItem(item, ':')
				name = unquoteItem(name)
				return found && take(slices.IndexFunc(fields, func(f Field) bool { return spellsWord(name, f.Name) }), value)
			})
		for i, child := range dst.Children {
			if !seen[i] {
				child.SetNull(row)
			}
		}
		return ok
	}
}
