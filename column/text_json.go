package column

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// validJSON reports whether text is one JSON value, nested at most 10,000 deep. Names may repeat.
func validJSON(text []byte) bool {
	return plainJSON(text) || jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

// plainJSON is a quick test that passes most valid documents, and no others. It leaves out those that are nested 64
// deep or that escape surrogates.
func plainJSON(text []byte) bool {
	// open has a 1 above a bit for each open bracket, which is set for an object.
	open, at, name := uint64(1), 0, false
	for at < len(text) {
		switch b := text[at]; {
		case b == '"':
			if at = JSONPlainEnd(text, at+1); at < len(text) && text[at] == '"' {
				at++
			} else if at = jsonStringEnd(text, at); at < 0 {
				return false
			}
			if name {
				if at = JSONSpaceEnd(text, at); at == len(text) || text[at] != ':' {
					return false
				}
				at, name = at+1, false
				continue
			}
		case IsJSONSpace(b):
			at++
			continue
		case name:
			return false
		case b|0x20 == '{':
			if at = JSONSpaceEnd(text, at+1); at < len(text) && text[at] == b+2 {
				at++
				break
			}
			if open>>63 != 0 {
				return false
			}
			open, name = open<<1|uint64(b>>5&1), b == '{'
			continue
		default:
			if at = jsonScalarEnd(text, at); at < 0 {
				return false
			}
		}
		// A value has ended: close brackets up to the next comma.
		for ; at < len(text) && text[at] != ','; at++ {
			if text[at] == ']'|byte(open&1)<<5 && open > 1 {
				open >>= 1
			} else if !IsJSONSpace(text[at]) {
				return false
			}
		}
		if at == len(text) || open == 1 {
			return at == len(text) && open == 1
		}
		at, name = at+1, open&1 != 0
	}
	return false
}

// IsJSONSpace reports whether a byte is white space in JSON.
func IsJSONSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\t' || b == '\r') }

// JSONSpaceEnd skips white space.
func JSONSpaceEnd(text []byte, at int) int {
	for at < len(text) && IsJSONSpace(text[at]) {
		at++
	}
	return at
}

// JSONPlainEnd skips the printable ASCII of a JSON string, eight bytes at a time. It stops at a quote, a backslash or any
// other byte, and may stop early near the end of the text.
func JSONPlainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if stops := jsonStops(binary.LittleEndian.Uint64(text[at:])); stops != 0 {
			return at + bits.TrailingZeros64(stops)>>3
		}
	}
	return at
}

// jsonStops sets the top bit of the first of eight bytes that is not plain, and of none before it.
func jsonStops(w uint64) uint64 {
	const ones = 0x0101010101010101
	// Flipping bit 1 puts the quote next to the control characters.
	return (w | ((w ^ 2*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones)) & (0x80 * ones)
}

// jsonStringEnd returns the offset after the string that at lies in, or -1.
func jsonStringEnd(text []byte, at int) int {
	for at < len(text) {
		switch b := text[at]; {
		case b == '"':
			return at + 1
		case b >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[at:])
			if at += size; size == 1 {
				return -1
			}
		case b < ' ':
			return -1
		case b != '\\':
			at = JSONPlainEnd(text, at+1)
		case at+1 < len(text) && strings.IndexByte(`"\/bfnrt`, text[at+1]) >= 0:
			at += 2
		case at+6 > len(text) || text[at+1] != 'u':
			return -1
		default:
			r, err := strconv.ParseUint(string(text[at+2:at+6]), 16, 16)
			if at += 6; err != nil || utf16.IsSurrogate(rune(r)) {
				return -1
			}
		}
	}
	return -1
}

// jsonScalarEnd returns the offset after a number, true, false or null, or -1.
func jsonScalarEnd(text []byte, at int) int {
	if rest := text[at:]; rest[0] > '9' {
		for _, word := range [...]string{"true", "false", "null"} {
			if len(rest) >= len(word) && string(rest[:len(word)]) == word {
				return at + len(word)
			}
		}
		return -1
	}
	if text[at] == '-' {
		at++
	}
	if at < len(text) && text[at] == '0' {
		at++
	} else {
		at = jsonDigitsEnd(text, at)
	}
	if uint(at) < uint(len(text)) && text[at] == '.' {
		at = jsonDigitsEnd(text, at+1)
	}
	if uint(at) < uint(len(text)) && text[at]|0x20 == 'e' {
		if at++; at < len(text) && (text[at] == '+' || text[at] == '-') {
			at++
		}
		at = jsonDigitsEnd(text, at)
	}
	return at
}

// jsonDigitsEnd returns the offset after one digit or more, or -1.
func jsonDigitsEnd(text []byte, start int) int {
	at := start
	for at < len(text) && text[at]-'0' < 10 {
		at++
	}
	if at == start {
		return -1
	}
	return at
}
