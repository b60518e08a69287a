package textform

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const eightZeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 1e8, one a byte and the first lowest.
// Each step halves all groups of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}

// AppendPadded appends n with at least width digits, and at least one.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	if n < 10 && width <= 1 {
		return append(dst, '0'+byte(n))
	}
	if n >= 1e8 || width > 8 {
		low := eightDigits(n%1e8) | eightZeros
		return binary.LittleEndian.AppendUint64(AppendPadded(dst, n/1e8, width-8), low)
	}
	if n < 100 && width == 2 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if n < 1e4 && width == 4 {
		return append(dst, '0'+byte(n/1000), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	}
	digits := eightDigits(n)
	skipped := min(bits.TrailingZeros64(digits)>>3, 8-width, 7)
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], (digits|eightZeros)>>(8*skipped&63))
	return dst[:len(dst)+8-skipped]
}

// appendPair appends a separator and two digits.
func appendPair(dst []byte, separator byte, n uint32) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}
