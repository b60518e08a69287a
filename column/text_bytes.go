package column

import (
	"encoding/hex"
	"unicode/utf8"
)

func parseBlob(dst *Vector, row int, text []byte) bool {
	heap := dst.Heap
	for len(text) > 0 {
		switch {
		case text[0] >= utf8.RuneSelf:
			return false
		case text[0] != '\\':
			heap, text = append(heap, text[0]), text[1:]
		case len(text) < 4 || text[1] != 'x':
			return false
		default:
			var err error
			if heap, err = hex.AppendDecode(heap, text[2:4]); err != nil {
				return false
			}
			text = text[4:]
		}
	}
	if len(heap)-len(dst.Heap) > MaxValueBytes {
		return false
	}
	dst.SetAppended(row, heap)
	return true
}

func appendUUID(dst []byte, n Int128) []byte {
	id, start := n.UUID(), 0
	for _, end := range [...]int{4, 6, 8, 10} {
		dst, start = append(hex.AppendEncode(dst, id[start:end]), '-'), end
	}
	return hex.AppendEncode(dst, id[start:])
}

func parseUUID(text []byte) (Int128, bool) {
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		text = text[1 : len(text)-1]
	}
	var id [16]byte
	digits := make([]byte, 0, 2*len(id))
	for _, c := range text {
		if c != '-' {
			digits = append(digits, c)
		}
	}
	if len(digits) != 2*len(id) {
		return Int128{}, false
	}
	_, err := hex.Decode(id[:], digits)
	return Int128FromUUID(id), err == nil
}
