package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const everyByte = 0x0101010101010101

// PlainEnd passes the printable ASCII of a string, eight bytes at a time. It stops at a quote, a backslash or any
// other byte, and may stop early near the end of the text.
func PlainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := stops(binary.LittleEndian.Uint64(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

// stops sets the top bit of the first of eight bytes that is not plain, and of none before it.
func stops(w uint64) uint64 {
	// Flipping bit 1 puts the quote next to the control characters.
	return (w | ((w ^ 2*everyByte) - 0x21*everyByte) | ((w ^ '\\'*everyByte) - everyByte)) & (0x80 * everyByte)
}

// PlainBytes is PlainEnd for 32 bytes. It branches once, where PlainEnd would be mispredicted for each word.
func PlainBytes(text *[32]byte) int {
	const gather = 0x0002040810204081 // multiplies the high bits of all bytes into the top one
	le := binary.LittleEndian
	found := stops(le.Uint64(text[:]))*gather>>56 | stops(le.Uint64(text[8:]))*gather>>56<<8
	if found == 0 {
		found = stops(le.Uint64(text[16:]))*gather>>56<<16 | stops(le.Uint64(text[24:]))*gather>>56<<24
	}
	return bits.TrailingZeros32(uint32(found))
}

// IsPlain reports whether text can stand between quotes as it is, and is ASCII.
func IsPlain(text []byte) bool {
	at := PlainEnd(text, 0)
	for at < len(text) && text[at]-' ' < utf8.RuneSelf-' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at == len(text)
}

// StringEnd checks and passes the rest of the string that a position lies in.
func StringEnd(text []byte, at int) int {
	for uint(at) < uint(len(text)) {
		switch b := text[at]; {
		case b == '"':
			return at + 1
		case b >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[at:])
			at += size
			if size == 1 {
				return Failed
			}
		case b < ' ':
			return Failed
		case b != '\\':
			at = PlainEnd(text, at+1)
		case strings.IndexByte(`"\/bfnrt`, Peek(text, at+1)) >= 0:
			at += 2
		default:
			at = escapedRuneEnd(text, at)
		}
	}
	return Failed
}

const escapeBytes = len(`\u0000`)

// escapedRuneEnd passes one \u escape, or the two of a surrogate pair.
func escapedRuneEnd(text []byte, at int) int {
	switch first := escapedUnit(text[at:]); {
	case first < 0:
		return Failed
	case !utf16.IsSurrogate(first):
		return at + escapeBytes
	case utf16.DecodeRune(first, escapedUnit(text[at+escapeBytes:])) == utf8.RuneError:
		return Failed
	}
	return at + 2*escapeBytes
}

// escapedUnit returns the number of the \u escape that text begins with, or -1.
func escapedUnit(text []byte) rune {
	if len(text) < escapeBytes || string(text[:2]) != `\u` {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:escapeBytes]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// ClosingQuote returns where the string that opens at a position closes, or the length of the text. It checks nothing.
func ClosingQuote(text []byte, at int) int {
	for at = PlainEnd(text, at+1); at < len(text); at = PlainEnd(text, at+1) {
		switch text[at] {
		case '"':
			return at
		case '\\':
			at++
		}
	}
	return len(text)
}

// AppendQuoted appends text as a string. What is not UTF-8 becomes U+FFFD.
func AppendQuoted(dst, text []byte) []byte {
	if IsPlain(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only to report that replacement
	return dst
}
