package function

import (
	"bytes"
	"strings"
)

// The values in this file may run on to the end of their documents.

// containsJSON reports whether value, or one within it, includes part.
func containsJSON(value, part []byte) bool {
	if len(value) == 0 || len(part) == 0 {
		return false
	}
	return includesJSON(value, part) || (value[0] == '[' || value[0] == '{') &&
		membersOf(value, value[0]).any(func(m members) bool { return containsJSON(m.value, part) })
}

// includesJSON reports whether value has all the keys or elements of part, or equals it.
func includesJSON(value, part []byte) bool {
	switch {
	case len(value) == 0:
		return false
	case part[0] == '{':
		return value[0] == '{' && !membersOf(part, '{').any(func(m members) bool {
			return !includesJSON(member(value, string(appendUnquoted(nil, m.key))), m.value)
		})
	case part[0] == '[':
		return value[0] == '[' && !membersOf(part, '[').any(func(wanted members) bool {
			return !membersOf(value, '[').any(func(m members) bool { return includesJSON(m.value, wanted.value) })
		})
	case value[0] == '{' || value[0] == '[' || (value[0] == '"') != (part[0] == '"'):
		return false
	}
	value, part = value[:valueLength(value)], part[:valueLength(part)]
	if bytes.Equal(value, part) {
		return true
	}
	if value[0] == '"' {
		return spells(value, string(appendUnquoted(nil, part)))
	}
	a, b := string(appendMinified(nil, value)), string(appendMinified(nil, part))
	return a == b || strings.TrimPrefix(a, "-") == "0" && strings.TrimPrefix(b, "-") == "0"
}

func (m members) any(test func(members) bool) bool {
	for m.next() {
		if test(m) {
			return true
		}
	}
	return false
}
