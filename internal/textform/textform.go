// Package textform reads and writes the text of numbers, dates, times and nested values, as CAST, CSV and display
// spell them. It works on plain Go values; package column applies it to types and vectors.
package textform

import (
	"strings"
	"unsafe"
)

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// Trim drops the ASCII white space around text.
func Trim(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// View views bytes as a string, which must not outlive the call that it is passed to.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// IsWord reports whether text is word, in any letter case.
func IsWord(text []byte, word string) bool {
	return len(text) == len(word) && strings.EqualFold(View(text), word)
}

// ParseBoolean returns 1 for the spellings of true, and 0 for those of false.
func ParseBoolean(text []byte) (int64, bool) {
	for i, word := range [...]string{"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"} {
		if IsWord(text, word) {
			return int64(i & 1), true
		}
	}
	return 0, false
}

// AppendBlob appends bytes, with \xHH for quotes, backslashes and those that do not print.
func AppendBlob(dst, blob []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range blob {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
