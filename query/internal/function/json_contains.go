package function

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/internal/jsonscan"
)

// containsJSON reports whether doc, or a value within it, includes part.
func containsJSON(doc, part []byte) bool {
	if len(part) == 0 {
		return false
	}
	if part[0] != '{' && part[0] != '[' {
		return containsScalar(doc, part[:valueLength(part)])
	}
	for i := 0; i < len(doc); i++ {
		if doc[i] == '"' {
			i += stringLength(doc[i:]) - 1
		} else if doc[i] == part[0] && includesJSON(doc[i:], part) {
			return true
		}
	}
	return false
}

func containsScalar(doc, scalar []byte) bool {
	for len(doc) > 0 {
		if jsonscan.IsMark(doc[0]) && doc[0] != '"' {
			doc = doc[1:]
			continue
		}
		value := doc[:valueLength(doc)]
		doc = skipSpace(doc[len(value):])
		if isKey := len(doc) > 0 && doc[0] == ':'; !isKey && sameScalar(value, scalar) {
			return true
		}
	}
	return false
}

// includesJSON reports whether value has all the keys or elements of part, or equals it.
// Both may run on to the end of their documents.
func includesJSON(value, part []byte) bool {
	switch {
	case len(value) == 0:
		return false
	case part[0] == '{':
		return value[0] == '{' && !membersOf(part, '{').any(func(m members) bool {
			return !includesJSON(jsonscan.Member(value, unquoted(m.key)), m.value)
		})
	case part[0] == '[':
		return value[0] == '[' && !membersOf(part, '[').any(func(wanted members) bool {
			return !membersOf(value, '[').any(func(m members) bool { return includesJSON(m.value, wanted.value) })
		})
	case value[0] == '{' || value[0] == '[':
		return false
	}
	return sameScalar(value[:valueLength(value)], part[:valueLength(part)])
}

// sameScalar compares two values that have no members, however each is spelled.
func sameScalar(a, b []byte) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case len(a) == 0 || len(b) == 0 || (a[0] == '"') != (b[0] == '"'):
		return false
	case a[0] == '"':
		return jsonscan.Spells(a, unquoted(b))
	case slices.ContainsFunc(b, marksFraction):
		return slices.ContainsFunc(a, marksFraction) && bytes.Equal(appendMinified(nil, a), appendMinified(nil, b))
	}
	return string(a) == "0" && string(b) == "-0" || string(a) == "-0" && string(b) == "0"
}

// unquoted shares the bytes of a string that has no escapes.
func unquoted(quoted []byte) string {
	if len(quoted) >= 2 && bytes.IndexByte(quoted, '\\') < 0 {
		return unsafe.String(&quoted[1], len(quoted)-2)
	}
	return string(appendUnquoted(nil, quoted))
}

func (m members) any(test func(members) bool) bool {
	for m.next() {
		if test(m) {
			return true
		}
	}
	return false
}
