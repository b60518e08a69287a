package function

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// This file walks documents that were checked when they became JSON values, so it only has to find
// where things end. On other text it gives up without harm.

func skipSpace(doc []byte) []byte { return doc[jsonscan.SpaceEnd(doc, 0):] }

// stringLength returns the length of the string that doc starts with, quotes included.
func stringLength(doc []byte) int { return min(jsonscan.ClosingQuote(doc, 0)+1, len(doc)) }

// valueLength returns the length of the value that doc starts with.
func valueLength(doc []byte) int {
	length, _ := jsonscan.Extent(doc, 0)
	return length
}

// members steps through an object or an array. A loop holds it by pointer, since Go copies a loop's variable at every turn.
type members struct {
	rest   []byte
	object bool
	// key is quoted. value runs on to the end of the document.
	key, value []byte
	length     int // of the value, once it is known
}

// membersOf starts on a value that opens with a bracket. Any other has no members.
func membersOf(doc []byte, bracket byte) members {
	if len(doc) == 0 || doc[0] != bracket {
		return members{}
	}
	return members{rest: doc, object: bracket == '{'}
}

func (m *members) next() bool {
	if m.value != nil {
		m.rest = skipSpace(m.value[len(m.whole()):])
		m.length = 0
	}
	if len(m.rest) == 0 || m.value != nil && m.rest[0] != ',' {
		return false
	}
	m.value = skipSpace(m.rest[1:])
	if m.object && len(m.value) > 0 && m.value[0] == '"' {
		m.key = m.value[:stringLength(m.value)]
		m.value = jsonscan.AfterColon(m.value[len(m.key):])
	}
	return len(m.value) > 0 && m.value[0] != ']' && m.value[0] != '}'
}

func (m members) count() (n int) {
	for m.next() {
		n++
	}
	return n
}

func appendUnquoted(dst, quoted []byte) []byte {
	if len(quoted) >= 2 && bytes.IndexByte(quoted, '\\') < 0 {
		return append(dst, quoted[1:len(quoted)-1]...)
	}
	dst, _ = jsontext.AppendUnquote(dst, quoted) // what is invalid becomes U+FFFD
	return dst
}

// A pathStep selects members of an object by key, of an array by index, or either.
type pathStep struct {
	key            string
	index          int // from the end if negative
	byKey, byIndex bool
	all            bool
	// atEnd marks the place after an array's last element, where there is no value but one can be added.
	atEnd bool
}

// follow returns the first member that the step selects, running on to the end of the document, or nil.
func (s *pathStep) follow(doc []byte) []byte {
	if s.byKey && len(doc) > 0 && doc[0] == '{' {
		return jsonscan.Member(doc, s.key)
	}
	m, index := membersOf(doc, '['), s.index
	if index < 0 {
		index += m.count()
	}
	for ; s.byIndex && index >= 0 && m.next(); index-- {
		if index == 0 {
			return m.value
		}
	}
	return nil
}

type jsonPath []pathStep

// find returns the value at a path without wildcards in a whole document, or nil.
func (p jsonPath) find(doc []byte) []byte {
	doc = skipSpace(doc)
	for i := range p {
		doc = p[i].follow(doc)
	}
	switch {
	case len(doc) == 0:
		return nil
	case len(p) == 0 && doc[len(doc)-1] > ' ':
		return doc
	}
	return doc[:valueLength(doc)]
}

// each visits every value that the path leads to.
func (p jsonPath) each(doc []byte, visit func(value []byte)) {
	for i, step := range p {
		if !step.all {
			continue
		}
		bracket := byte('[')
		if step.byKey {
			bracket = '{'
		}
		for m := new(membersOf(p[:i].find(doc), bracket)); m.next(); {
			p[i+1:].each(m.value[:valueLength(m.value)], visit)
		}
		return
	}
	if value := p.find(doc); value != nil {
		visit(value)
	}
}

// parseJSONPath reads $.a[0], the pointer /a/0, or a bare key.
func parseJSONPath(text string) (path jsonPath, err error) {
	if pointer, ok := strings.CutPrefix(text, "/"); ok {
		for part := range strings.SplitSeq(pointer, "/") {
			index, err := strconv.Atoi(part)
			key := strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~")
			path = append(path, pathStep{key: key, index: index, byKey: true, byIndex: err == nil && index >= 0, atEnd: part == "-"})
		}
		return path, nil
	}
	rest, ok := strings.CutPrefix(text, "$")
	if !ok && text != "" {
		return jsonPath{{key: text, byKey: true}}, nil
	}
	for rest != "" {
		var step pathStep
		if step, rest, ok = cutStep(rest); !ok {
			return nil, fmt.Errorf("the JSON path %q is invalid", text)
		}
		path = append(path, step)
	}
	return path, nil
}

var keyEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func cutStep(text string) (step pathStep, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, `."`):
		end := stringLength([]byte(text[1:]))
		step = pathStep{key: keyEscapes.Replace(text[2:max(end, 2)]), byKey: true}
		rest, ok = text[1+end:], end > 2 && text[end] == '"'
	case text[0] == '.':
		end := 1 + strings.IndexAny(text[1:]+".", ".[")
		key := text[1:end]
		return pathStep{key: key, byKey: true, all: key == "*"}, text[end:], key != "" && key != "**"
	case text[0] == '[':
		var inside string
		inside, rest, ok = strings.Cut(text[1:], "]")
		index, err := strconv.Atoi(strings.TrimPrefix(inside, "#"))
		step = pathStep{index: index, byIndex: true, all: inside == "*"}
		if inside == "#" || inside == "#-0" {
			step = pathStep{atEnd: true}
		}
		ok = ok && (err == nil || step.all || step.atEnd)
	}
	return step, rest, ok
}

// appendMinified appends a value without spaces, and with its fractions in their shortest form.
func appendMinified(dst, value []byte) []byte {
	copied := 0
	for at := 0; at < len(value); {
		switch b := value[at]; {
		case b == '"':
			at = jsonscan.ClosingQuote(value, at) + 1
		case b <= ' ':
			dst = append(dst, value[copied:at]...)
			at = jsonscan.SpaceEnd(value, at+1)
			copied = at
		case b == '-' || b-'0' < 10:
			start := at
			for at++; at < len(value) && value[at]-'0' < 10; {
				at++
			}
			if at == len(value) || !marksFraction(value[at]) {
				continue
			}
			at = start + valueLength(value[start:])
			if f, err := strconv.ParseFloat(string(value[start:at]), 64); err == nil {
				dst, copied = textform.AppendFloat(append(dst, value[copied:start]...), f, 64), at
			}
		default:
			at++
		}
	}
	return append(dst, value[copied:]...)
}

func marksFraction(b byte) bool { return b == '.' || b|0x20 == 'e' }

// jsonKind names the type of a value.
func jsonKind(value []byte) string {
	switch value[0] {
	case '{':
		return "OBJECT"
	case '[':
		return "ARRAY"
	case '"':
		return "VARCHAR"
	case 't', 'f':
		return "BOOLEAN"
	case 'n':
		return "NULL"
	}
	switch {
	case bytes.ContainsAny(value, ".eEIN"):
		return "DOUBLE"
	case value[0] == '-':
		return "BIGINT"
	}
	return "UBIGINT"
}
