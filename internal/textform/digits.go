package textform

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/simd"
)

// AppendPadded appends n with at least width digits, and at least one.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	if n < 10 && width <= 1 {
		return append(dst, '0'+byte(n))
	}
	if n >= 1e8 || width > 8 {
		low := simd.EightDigits(n%1e8) | simd.EightZeros
		return binary.LittleEndian.AppendUint64(AppendPadded(dst, n/1e8, width-8), low)
	}
	if n < 100 && width == 2 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if n < 1e4 && width == 4 {
		return append(dst, '0'+byte(n/1000), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	}
	digits := simd.EightDigits(n)
	skipped := min(bits.TrailingZeros64(digits)>>3, 8-width, 7)
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], (digits|simd.EightZeros)>>(8*skipped&63))
	return dst[:len(dst)+8-skipped]
}

// appendPair appends a separator and two digits.
func appendPair(dst []byte, separator byte, n uint32) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}
