package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"github.com/cairn/cairn/column"
)

// textFunctions defines the basic functions on strings. Lengths and positions count code points, except in strlen and
// bit_length.
func textFunctions() []definition {
	text, blob, integer := column.Varchar, column.Blob, column.BigInt
	return []definition{
		{"||", "Joins two strings or two lists.", "'cai' || 'rn'", "cairn", either(listConcatenation(false), concatenation)},
		{"concat", "Joins any values as text, leaving out NULLs.", "concat('a', NULL, 1)", "a1", either(listConcatenation(true), ofTexts(1, joiningTexts(false)))},
		{"concat_ws", "Joins values with a separator, leaving out NULLs.", "concat_ws('-', 'a', NULL, 1)", "a-1", ofTexts(2, joiningTexts(true))},
		{"length, len, char_length, character_length", "The characters in text, or the elements in a list.", "length('naïve')", "5",
			either(listLength, overloads(signature(integer, kernel{compute: countCharacters}, text)))},
		{"strlen, octet_length", "The bytes in a string.", "strlen('naïve')", "6",
			overloads(signature(integer, spanLength, text).readingLengths(), signature(integer, spanLength, blob).readingLengths())},
		{"bit_length", "The bits in a string.", "bit_length('é')", "16", overloads(signature(integer, whole(func(out []int64, in []column.Span) {
			for i, span := range in {
				out[i] = 8 * int64(span.Len())
			}
		}), text).readingLengths())},
		{"lower, lcase", "Text in lower case.", "lower('ÉCOLE')", "école", overloads(signature(text, mapping(appendLower), text))},
		{"upper, ucase", "Text in upper case.", "upper('école')", "ÉCOLE", overloads(signature(text, mapping(appendUpper), text))},
		{"contains", "Whether text contains a string, or a list an element.", "contains('cairn', 'air')", "true", either(listSearch(false), overloads(containsText()))},
		{"instr, strpos, position", "Where a string first occurs, counted from 1, or 0.", "position('v' IN 'naïve')", "4", overloads(signature(integer, kernel{compute: findPositions}, text, text))},
		{"replace", "Replaces every occurrence of a string.", "replace('banana', 'an', 'o')", "booa", overloads(signature(text, building(replace), text, text, text))},
		{"translate", "Replaces each character of one string by its counterpart in another, or drops it.", "translate('cairn', 'cin', 'by')", "bayr",
			overloads(signature(text, building(translate), text, text, text))},
		{"reverse", "The characters in reverse order. Accents and the parts of an emoji stay together.", "reverse('naïve')", "evïan", overloads(signature(text, mapping(appendReversed), text))},
		{"repeat", "A string or a list, that many times.", "repeat('ab', 2)", "abab", either(overloads(
			signature(text, building(repeatText), text, integer).fallible(), signature(blob, building(repeatText), blob, integer).fallible()), listRepetition)},
		{"lpad", "Text cut or filled from the left to a length.", "lpad('7', 3, '0')", "007", overloads(signature(text, padding(true), text, integer, text).fallible())},
		{"rpad", "Text cut or filled from the right to a length.", "rpad('a', 4, 'xy')", "axyx", overloads(signature(text, padding(false), text, integer, text).fallible())},
		{"ascii", "The code point of the first character, or 0.", "ascii('A')", "65", firstCodePoint(0)},
		{"unicode, ord", "The code point of the first character, or -1.", "unicode('é')", "233", firstCodePoint(-1)},
		{"chr", "The character with a code point.", "chr(233)", "é", overloads(signature(text, building(character), integer).fallible())},
		{"encode", "The bytes of text.", "encode('é')", `\xC3\xA9`, overloads(signature(blob, relabel, text))},
		{"decode", "The text in some bytes of UTF-8.", `decode('\xC3\xA9'::BLOB)`, "é", overloads(signature(text, kernel{compute: decode}, blob).fallible())},
		{"hex, to_hex", "A string or an integer in hexadecimal.", "hex(255)", "FF", either(
			ofBytes(appendHex),
			overloads(signature(text, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
				n := uint64(c.ints(0)[row])
				digits := max(bits.Len64(n)+3, 4) / 4
				n <<= 64 - 4*digits
				return appendHexWord(appendHexWord(dst, uint32(n>>32)), uint32(n))[:len(dst)+digits], nil
			}), integer), signature(text, building(appendWideHex), column.HugeInt)))},
		{"unhex, from_hex", "The bytes that hexadecimal text spells.", "unhex('6869')", "hi", decoding(appendUnhex)},
		{"to_base64, base64", "Bytes in Base64.", "to_base64('hi'::BLOB)", "aGk=", ofBytes(base64.StdEncoding.AppendEncode)},
		{"from_base64", "The bytes that Base64 text spells.", "from_base64('aGk=')", "hi", decoding(appendFromBase64)},
		{"md5", "The MD5 digest in hexadecimal.", "left(md5('a'), 8)", "0cc175b9", ofBytes(func(dst, s []byte) []byte {
			sum := md5.Sum(s)
			return hex.AppendEncode(dst, sum[:])
		})},
		{"sha1", "The SHA-1 digest in hexadecimal.", "left(sha1('a'), 8)", "86f7e437", ofBytes(func(dst, s []byte) []byte {
			sum := sha1.Sum(s)
			return hex.AppendEncode(dst, sum[:])
		})},
		{"sha256", "The SHA-256 digest in hexadecimal.", "left(sha256('a'), 8)", "ca978112", ofBytes(func(dst, s []byte) []byte {
			sum := sha256.Sum256(s)
			return hex.AppendEncode(dst, sum[:])
		})},
	}
}

// spanLength is the kernel that gives the bytes of a string or the elements of a list. Its short cut gives
// 32-bit lanes.
var spanLength = kernel{compute: func(c *call) error {
	out := column.Values[int64](c.out)
	for i, span := range column.Values[column.Span](c.args[0]) {
		out[i] = int64(span.Len())
	}
	return nil
}, direct: func(c *call, args []*column.Vector) bool {
	const fewEntries = 1 << 10 // for which the memo gives narrower lanes
	if v := args[0]; v.Form == column.Constant || v.Form == column.Coded && v.Dict.Entries().Len <= fewEntries {
		return false
	}
	c.out.ResetNarrow(c.f.Result, c.len, column.Lane32, 0, column.MaxValueBytes)
	out := column.Values[uint32](c.out)
	if v := args[0]; v.Form == column.Coded {
		column.ConvertOffsets(out, v, uint32(v.Base))
		spans := column.Values[column.Span](v.Dict.Entries())
		for i, code := range out {
			out[i] = uint32(spans[code].Len())
		}
		return true
	}
	for i, span := range column.Values[column.Span](args[0]) {
		out[i] = uint32(span.Len())
	}
	return true
}}

// allASCII reports whether one pass over the heap shows some rows to be ASCII.
func (t texts) allASCII(rows []uint16) bool {
	end, dense := denseEnd(t, rows)
	if !dense {
		return false
	}
	var seen uint64
	text := t.heap[t.spans[rows[0]].Start():end]
	for ; len(text) >= 16 && seen&topBits == 0; text = text[16:] {
		seen |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:])
	}
	return seen&topBits == 0 && !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

func countCharacters(c *call) error {
	out, in := column.Values[int64](c.out), c.texts(0)
	ascii := in.allASCII(c.rows)
	for _, i := range c.rows {
		out[i] = int64(in.spans[i].Len())
		if !ascii {
			out[i] = int64(characters(in.at(i)))
		}
	}
	return nil
}

func findPositions(c *call) error {
	out, in, parts := column.Values[int64](c.out), c.texts(0), c.texts(1)
	ascii := in.allASCII(c.rows)
	for _, i := range c.rows {
		// Searching on past the end of short text spares branches on its length.
		span, part := in.spans[i], parts.at(i)
		text := in.heap[span.Start():min(len(in.heap), span.Start()+max(span.Len(), 32))]
		at := bytes.Index(text, part)
		at |= (span.Len() - len(part) - at) >> 63
		if !ascii && at > 0 {
			at = characters(text[:at])
		}
		out[i] = int64(at + 1)
	}
	return nil
}

func replace(dst []byte, c *call, row uint16) ([]byte, error) {
	text, old, with := c.texts(0).at(row), c.texts(1).at(row), c.texts(2).at(row)
	for limit := len(dst) + column.MaxValueBytes; len(old) > 0 && len(dst) <= limit; {
		at := bytes.Index(text, old)
		if at < 0 {
			break
		}
		dst, text = append(append(dst, text[:at]...), with...), text[at+len(old):]
		if err := c.reserve(len(dst)); err != nil {
			return dst, err
		}
	}
	return append(dst, text...), nil
}

func translate(dst []byte, c *call, row uint16) ([]byte, error) {
	from, to := c.texts(1).at(row), c.texts(2).at(row)
	for text := c.texts(0).at(row); len(text) > 0; {
		character := text[:offsetOf(text, 1)]
		text = text[len(character):]
		if at := bytes.Index(from, character); at >= 0 {
			character = to[offsetOf(to, int64(characters(from[:at]))):]
			character = character[:offsetOf(character, 1)]
		}
		dst = append(dst, character...)
	}
	return dst, nil
}

func appendReversed(dst, text []byte) []byte {
	if characters(text) == len(text) {
		dst = append(dst, text...)
		slices.Reverse(dst[len(dst)-len(text):])
		return dst
	}
	dst = append(dst, text...)
	end := len(dst)
	for clusters := graphemes.FromBytes(text); clusters.Next(); {
		end -= copy(dst[end-len(clusters.Value()):], clusters.Value())
	}
	return dst
}

// appendRepeated refuses a result that is too long before it takes the memory.
func (c *call) appendRepeated(dst, text []byte, times int64) ([]byte, error) {
	if len(text) == 0 || times <= 0 {
		return dst, nil
	}
	if times > column.MaxValueBytes/int64(len(text)) {
		return dst, errTooLong
	}
	start, end := len(dst), len(dst)+len(text)*int(times)
	if err := c.reserve(end); err != nil {
		return dst, err
	}
	dst = append(slices.Grow(dst, end-start), text...)
	for len(dst) < end {
		dst = append(dst, dst[start:min(len(dst), start+end-len(dst))]...)
	}
	return dst, nil
}

func repeatText(dst []byte, c *call, row uint16) ([]byte, error) {
	return c.appendRepeated(dst, c.texts(0).at(row), c.ints(1)[row])
}

func padding(left bool) kernel {
	return building(func(dst []byte, c *call, row uint16) (_ []byte, err error) {
		text, length, fill := c.texts(0).at(row), max(c.ints(1)[row], 0), c.texts(2).at(row)
		missing, each := length-int64(characters(text)), int64(characters(fill))
		switch {
		case missing <= 0:
			return append(dst, text[:offsetOf(text, length)]...), nil
		case each == 0:
			return dst, errors.New("there is nothing to pad with")
		case !left:
			dst, text = append(dst, text...), nil
		}
		dst, err = c.appendRepeated(dst, fill, missing/each)
		return append(append(dst, fill[:offsetOf(fill, missing%each)]...), text...), err
	})
}

func firstCodePoint(ifEmpty int64) resolver {
	return overloads(signature(column.Integer, perRow(func(c *call, row uint16) (int64, error) {
		if r, size := utf8.DecodeRune(c.texts(0).at(row)); size > 0 {
			return int64(r), nil
		}
		return ifEmpty, nil
	}), column.Varchar))
}

func character(dst []byte, c *call, row uint16) ([]byte, error) {
	if n := c.ints(0)[row]; n == int64(rune(n)) && utf8.ValidRune(rune(n)) {
		return utf8.AppendRune(dst, rune(n)), nil
	}
	return dst, errInvalid
}
