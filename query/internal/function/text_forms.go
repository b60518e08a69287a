package function

import (
	"bytes"
	"encoding/hex"
	"errors"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/column"
)

func textFormFunctions() []definition {
	text := column.Varchar
	return []definition{
		{"url_encode", "Text with all but letters, digits and -_.~ as %XX.", "url_encode('a b/é')", "a%20b%2F%C3%A9", overloads(signature(text, mapping(appendURLEncoded), text))},
		{"url_decode", "Undoes url_encode. A + stays, as does a % without two digits.", "url_decode('a%20b+%C3%A9')", "a b+é",
			overloads(signature(text, building(appendURLDecoded), text).fallible())},
		{"regexp_escape", "The pattern that matches just that text.", "regexp_escape('a.b')", `a\.b`, overloads(signature(text, mapping(appendRegexpEscaped), text))},
		{"collate", "Text that is compared by a collation.", "'É' COLLATE nocase.noaccent = 'e'", "true", collating},
		{"nfc_normalize", "Text in Unicode's composed form.", "length(nfc_normalize('e' || chr(769)))", "1",
			overloads(signature(text, mapping(beyondASCII(appendComposed)), text))},
		{"strip_accents", "Text without its combining marks.", "strip_accents('crème brûlée')", "creme brulee",
			overloads(signature(text, mapping(beyondASCII(appendUnaccented)), text))},
	}
}

// wordBytes has the ASCII letters and digits, and the underscore.
var wordBytes = func() (is [256]bool) {
	for b := range rune(utf8.RuneSelf) {
		is[b] = unicode.IsLetter(b) || unicode.IsDigit(b) || b == '_'
	}
	return is
}()

func appendURLEncoded(dst, text []byte) []byte {
	for i, b := range text {
		if wordBytes[b] || b == '-' || b == '.' || b == '~' {
			dst = append(dst, b)
		} else {
			dst = appendHex(append(dst, '%'), text[i:i+1])
		}
	}
	return dst
}

func appendURLDecoded(dst []byte, c *call, row uint16) ([]byte, error) {
	start, text := len(dst), c.texts(0).at(row)
	for at := bytes.IndexByte(text, '%'); at >= 0 && at+3 <= len(text); at = bytes.IndexByte(text, '%') {
		dst = append(dst, text[:at]...)
		if decoded, err := hex.AppendDecode(dst, text[at+1:at+3]); err == nil {
			dst, text = decoded, text[at+3:]
		} else {
			dst, text = append(dst, '%'), text[at+1:]
		}
	}
	if !utf8.Valid(dst[start:]) { // the rest is whole characters
		return dst, errors.New("invalid UTF-8")
	}
	return append(dst, text...), nil
}

func appendRegexpEscaped(dst, text []byte) []byte {
	for _, b := range text {
		switch {
		case wordBytes[b] || b >= utf8.RuneSelf:
			dst = append(dst, b)
		case b == 0:
			dst = append(dst, `\x00`...)
		default:
			dst = append(dst, '\\', b)
		}
	}
	return dst
}

// beyondASCII spares a function the text that it would not change.
func beyondASCII(f func(dst, text []byte) []byte) func(dst, text []byte) []byte {
	return func(dst, text []byte) []byte {
		if characters(text) == len(text) {
			return append(dst, text...)
		}
		return f(dst, text)
	}
}

// appendComposed does not use norm's Append, which would compose across the end of dst.
func appendComposed(dst, text []byte) []byte { return append(dst, norm.NFC.Bytes(text)...) }

func appendUnaccented(dst, text []byte) []byte {
	return appendComposed(dst, bytes.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.Bytes(text)))
}
