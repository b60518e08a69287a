package spell

import (
	"encoding/binary"
	"math/bits"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

const (
	everyByte = 0x0101010101010101
	// NoPoint is the scale of a number that is written without one.
	NoPoint = -1
)

// The powers of ten that the scale of a short number needs.
var (
	IntPowers   = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}
	FloatPowers = [...]float64{1, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15} // by scale+1
)

// ShortNumber reads a field of at most 15 digits, with perhaps a minus and a point, and with no
// needless zero in front. data must have a word of capacity after the field.
func ShortNumber(data []byte, span column.Span) (digits int64, scale int, ok bool) {
	start, length := span.Start(), span.Len()
	word := binary.LittleEndian.Uint64(data[start : start+8])
	if uint(length-1) >= 8 || byte(word) == '-' {
		return signedOrLongNumber(data, span)
	}
	word ^= '0' * everyByte
	if byte(word) == 0 && length > 1 && byte(word>>8) != '.'^'0' {
		return 0, 0, false
	}
	// With the last digit in the top byte, the bytes shifted in are leading zeros.
	word <<= (64 - 8*length) & 63
	scale = NoPoint
	if others := (word | (word + 6*everyByte)) & (0xf0 * everyByte); others != 0 {
		point := bits.TrailingZeros64(others) & 56
		if byte(word>>point) != '.'^'0' || others>>point>>8 != 0 || length == 1 {
			return 0, 0, false
		}
		before := uint64(1)<<point - 1
		word = word&before<<8 | word&(^before<<8)
		scale = 7 - point>>3
	}
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), scale, true
}

func signedOrLongNumber(data []byte, span column.Span) (digits int64, scale int, ok bool) {
	text := span.In(data)
	if len(text) > 1 && text[0] == '-' && text[1] != '-' {
		digits, scale, ok = ShortNumber(data, column.NewSpan(span.Start()+1, len(text)-1))
		return -digits, scale, ok && digits != 0 // a minus zero is a DOUBLE's own
	}
	if len(text) < 2 || len(text) > safeDigits || text[0] == '-' || text[0] == '0' && text[1] != '.' {
		return 0, 0, false
	}
	if digits, scale, ok = textform.ParsePlain(text); scale == 0 && text[len(text)-1] != '.' {
		scale = NoPoint
	}
	return digits, scale, ok
}
