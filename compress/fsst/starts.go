package fsst

import (
	"encoding/binary"
	"unicode/utf8"
)

// StartsRoom returns the bytes that DecodeStarts needs for that many strings.
func StartsRoom(strings, characters int) int {
	return (strings + 1) * (utf8.UTFMax*characters + 2*MaxSymbolLen)
}

// DecodeStarts is DecodeEach for strings that are Whole, and stops in each once it has that many characters of UTF-8.
// It may stop within a later character.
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
		ranges[i] = Range{uint32(start), uint32(out)}
	}
	return out
}
