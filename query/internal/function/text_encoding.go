package function

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
)

// appendHexWord appends eight digits, which it works out side by side.
func appendHexWord(dst []byte, n uint32) []byte {
	const ones = 0x0101010101010101
	w := (uint64(n)<<16 | uint64(n)) & 0x0000ffff0000ffff
	w = (w<<8 | w) & 0x00ff00ff00ff00ff
	w = (w<<4 | w) & (0x0f * ones)
	return binary.BigEndian.AppendUint64(dst, w+'0'*ones+(w+6*ones)>>4&ones*('A'-'9'-1))
}

func appendHex(dst, text []byte) []byte {
	for ; len(text) >= 4; text = text[4:] {
		dst = appendHexWord(dst, binary.BigEndian.Uint32(text))
	}
	for _, b := range text {
		dst = append(dst, "0123456789ABCDEF"[b>>4], "0123456789ABCDEF"[b&15])
	}
	return dst
}

func appendWideHex(dst []byte, c *call, row uint16) ([]byte, error) {
	n := c.args[0].Wide(int(row))
	if n.Hi == 0 {
		return fmt.Appendf(dst, "%X", n.Lo), nil
	}
	return fmt.Appendf(dst, "%X%016X", uint64(n.Hi), n.Lo), nil
}

// appendUnhex reads an odd number of digits as if a zero came first.
func appendUnhex(dst, digits []byte) ([]byte, error) {
	if len(digits)%2 == 1 {
		digits = append([]byte{'0'}, digits...)
	}
	return hex.AppendDecode(dst, digits)
}

// appendFromBase64 leaves spare room, without which the decoder takes short text a quantum at a time.
func appendFromBase64(dst, text []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(text)+8)
	n, err := base64.StdEncoding.Decode(dst[len(dst):cap(dst)], text)
	return dst[:len(dst)+n], err
}

func ofBytes(f func(dst, text []byte) []byte) resolver {
	return overloads(signature(column.Varchar, mapping(f), column.Varchar), signature(column.Varchar, mapping(f), column.Blob))
}

func decoding(f func(dst, text []byte) ([]byte, error)) resolver {
	return overloads(signature(column.Blob, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
		return f(dst, c.texts(0).at(row))
	}), column.Varchar).fallible())
}

func decode(c *call) error {
	out, in := column.Values[column.Span](c.out), c.texts(0)
	ascii := in.allASCII(c.rows)
	for _, i := range c.rows {
		out[i] = in.spans[i]
		if !ascii && !utf8.Valid(in.at(i)) {
			return c.explain(i, errors.New("invalid UTF-8"))
		}
	}
	c.out.Heap = in.heap
	return nil
}
