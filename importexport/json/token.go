package json

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/spell"
)

// The functions of this file take the position at which a token begins, and return the one after
// it, or failed. They accept what RFC 8259 does, and Python's NaN and Infinity.

const (
	failed = -1
	// maxDepth is the most arrays and objects that may enclose a value.
	maxDepth  = 1000
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// peek returns zero at the end, and for failed.
func peek(data []byte, at int) byte {
	if uint(at) < uint(len(data)) {
		return data[at]
	}
	return 0
}

func skipWord(data []byte, at int, word string) int {
	if end := at + len(word); end <= len(data) && string(data[at:end]) == word {
		return end
	}
	return failed
}

// unusualBytes marks, with its lowest bit set at the first, the bytes that are a quote, a backslash,
// a control character or not ASCII.
func unusualBytes(word uint64) uint64 {
	return (word | (word - ' '*everyByte) | ((word ^ '"'*everyByte) - everyByte) | ((word ^ '\\'*everyByte) - everyByte)) & highBits
}

// skipPlain returns the position of the first unusual byte from at on.
func skipPlain(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		if found := unusualBytes(binary.LittleEndian.Uint64(data[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(data) && unusualBytes(uint64(data[at]))&0x80 == 0 {
		at++
	}
	return at
}

// plainBytes is skipPlain for 32 bytes. It branches once, where skipPlain would be mispredicted for each word.
func plainBytes(text *[32]byte) int {
	const gather = 0x0002040810204081 // multiplies the high bits of all bytes into the top one
	le := binary.LittleEndian
	found := unusualBytes(le.Uint64(text[:]))*gather>>56 | unusualBytes(le.Uint64(text[8:]))*gather>>56<<8
	if found == 0 {
		found = unusualBytes(le.Uint64(text[16:]))*gather>>56<<16 | unusualBytes(le.Uint64(text[24:]))*gather>>56<<24
	}
	return bits.TrailingZeros32(uint32(found))
}

// A lexer has the memory for strings with escapes.
type lexer struct{ unescaped []byte }

// text reads a string, which is valid until the next call.
func (l *lexer) text(data []byte, at int) (text []byte, end int) {
	end = skipPlain(data, at+1)
	if peek(data, end) == '"' {
		return data[at+1 : end], end + 1
	}
	escaped := false
	for ; end < len(data) && data[end] != '"'; end = skipPlain(data, end) {
		switch c := data[end]; {
		case c < ' ':
			return nil, failed
		case c == '\\':
			escaped, end = true, end+2
		default:
			end++
		}
	}
	if end >= len(data) {
		return nil, failed
	}
	if text = data[at+1 : end]; !escaped && utf8.Valid(text) {
		return text, end + 1
	}
	var err error
	if l.unescaped, err = jsontext.AppendUnquote(l.unescaped[:0], data[at:end+1]); err != nil {
		return nil, failed
	}
	return l.unescaped, end + 1
}

// key reads a member's name and colon, and returns where its value begins.
func (l *lexer) key(data []byte, at int) (name []byte, value int) {
	if peek(data, at) != '"' {
		return nil, failed
	}
	name, at = l.text(data, at)
	if at == failed {
		return nil, failed
	}
	if at = column.JSONSpaceEnd(data, at); peek(data, at) != ':' {
		return nil, failed
	}
	return name, column.JSONSpaceEnd(data, at+1)
}

// nextItem passes the bracket that opens an array or object, or else the comma after an item. It
// returns where the next item begins or, if there is no more, where the array or object ends.
func nextItem(data []byte, at int, first bool, closer byte) (_ int, more bool) {
	if at == failed {
		return failed, false
	}
	if first {
		at++
	}
	switch at = column.JSONSpaceEnd(data, at); {
	case peek(data, at) == closer:
		return at + 1, false
	case first:
		return at, true
	case peek(data, at) == ',':
		return column.JSONSpaceEnd(data, at+1), true
	}
	return failed, false
}

func skipDigits(data []byte, at int) int {
	if digits := spell.CountDigits(data[at:]); digits > 0 {
		return at + digits
	}
	return failed
}

func skipNumber(data []byte, at int) int {
	if peek(data, at) == '-' {
		at++
	}
	switch peek(data, at) {
	case 'N':
		return skipWord(data, at, "NaN")
	case 'I':
		return skipWord(data, at, "Infinity")
	case '0':
		at++
	default:
		at = skipDigits(data, at)
	}
	if peek(data, at) == '.' {
		at = skipDigits(data, at+1)
	}
	if peek(data, at)|0x20 != 'e' {
		return at
	}
	if at++; peek(data, at) == '+' || peek(data, at) == '-' {
		at++
	}
	return skipDigits(data, at)
}

// plainNumber reads a number of at most 18 digits without an exponent, as digits over ten to the
// power of scale. It fails for any other, and for a minus zero.
func plainNumber(data []byte, at int) (digits int64, scale, end int) {
	negative := peek(data, at) == '-'
	if negative {
		at++
	}
	for end = at; end < len(data) && data[end]-'0' <= 9; end++ {
		digits = digits*10 + int64(data[end]-'0')
	}
	if end == at || data[at] == '0' && end > at+1 {
		return 0, 0, failed
	}
	if peek(data, end) == '.' {
		for end++; end < len(data) && data[end]-'0' <= 9; end++ {
			digits, scale = digits*10+int64(data[end]-'0'), scale+1
		}
		if scale == 0 {
			return 0, 0, failed
		}
	}
	if end-at > 18 || peek(data, end)|0x20 == 'e' || negative && digits == 0 {
		return 0, 0, failed
	}
	if negative {
		digits = -digits
	}
	return digits, scale, end
}

// skip checks and passes any value.
func (l *lexer) skip(data []byte, at, depth int) int {
	switch c := peek(data, at); c {
	case 0:
		return failed
	case '"':
		_, at = l.text(data, at)
		return at
	case 't':
		return skipWord(data, at, "true")
	case 'f':
		return skipWord(data, at, "false")
	case 'n':
		return skipWord(data, at, "null")
	case '{', '[':
		if depth == maxDepth {
			return failed
		}
		return l.items(data, at, func(_ []byte, at int) int { return l.skip(data, at, depth+1) })
	}
	return skipNumber(data, at)
}

// items passes an array or object, leaving each value to visit. The name is valid until l is used again.
func (l *lexer) items(data []byte, at int, visit func(name []byte, at int) int) int {
	const toCloser = '}' - '{' // and likewise for square brackets
	closer := data[at] + toCloser
	at, more := nextItem(data, at, true, closer)
	for more {
		var name []byte
		if closer == '}' {
			if name, at = l.key(data, at); at == failed {
				return failed
			}
		}
		at, more = nextItem(data, visit(name, at), false, closer)
	}
	return at
}

// extent finds the end of a value by its quotes and brackets alone. It fails if data ends first.
func extent(data []byte, at int) int {
	if c := peek(data, at); c != '{' && c != '[' && c != '"' {
		for at++; at < len(data); at++ {
			if c := data[at]; column.IsJSONSpace(c) || c == ',' || c == ']' {
				return at
			}
		}
		return failed
	}
	for depth := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			for at = skipPlain(data, at+1); at < len(data) && data[at] != '"'; at = skipPlain(data, at+1) {
				if data[at] == '\\' {
					at++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 && at < len(data) {
			return at + 1
		}
	}
	return failed
}
