package fsst

import (
	"encoding/binary"
	"unicode/utf8"
)

// StartsRoom returns the bytes that DecodeStarts needs for that many strings.
func StartsRoom(strings, characters int) int {
	return (strings + 1) * (utf8.UTFMax*characters + 2*MaxSymbolLen)
}

// DecodeStarts is DecodeEach for strings that are Whole, and gives only that many characters of the UTF-8 of each.
func (t *Table) DecodeStarts(dst, src []byte, ranges []Range, characters int) (out int) {
	const highs = 0x8080808080808080
	for i, r := range ranges {
		start, enough := out, out+characters
		for in := r.Start; in < r.End && out < enough; in++ {
			code := src[in]
			value, length := t.values[code], t.lengths[code]
			if code == escape {
				in++
				value, length = uint64(src[in]), 1
			}
			if value&highs != 0 {
				enough = start + utf8.UTFMax*characters
			}
			binary.LittleEndian.PutUint64(dst[out:out+8], value)
			out += int(length)
		}
		if enough == start+characters {
			out = min(out, enough)
		} else {
			out = start + bytesOf(dst[start:min(out, enough)], characters)
		}
		ranges[i] = Range{uint32(start), uint32(out)}
	}
	return out
}

// bytesOf returns the length of the first characters of a text.
func bytesOf(text []byte, characters int) int {
	for at, b := range text {
		if characters -= int(bit(utf8.RuneStart(b))); characters < 0 {
			return at
		}
	}
	return len(text)
}
