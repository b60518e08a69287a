package function

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

func appendLower(dst, text []byte) []byte { return appendCased(dst, text, 'A', unicode.ToLower) }

func appendUpper(dst, text []byte) []byte {
	return appendCased(dst, text, 'a', func(r rune) rune {
		if r == 'ß' {
			return 'ẞ'
		}
		return unicode.ToUpper(r)
	})
}

// appendCased changes the case of text. It takes ASCII eight bytes at a time, and flips the 26 letters from first on.
func appendCased(dst, text []byte, first byte, change func(rune) rune) []byte {
	const ones = 0x0101010101010101
	for len(text) > 0 {
		if len(text) >= 8 {
			if word := binary.LittleEndian.Uint64(text); word&topBits == 0 {
				letters := (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-26-first)) & topBits
				dst, text = binary.LittleEndian.AppendUint64(dst, word^letters>>2), text[8:]
				continue
			}
		}
		if b := text[0]; b < utf8.RuneSelf {
			if b-first < 26 {
				b ^= 0x20
			}
			dst, text = append(dst, b), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, change(r)), text[size:]
	}
	return dst
}
