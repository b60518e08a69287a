package textform

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// maxExactDigits is how many decimal digits always fit in the 53 bits of a float64.
const maxExactDigits = 15

// maxInt64Digits is how many decimal digits always fit in an int64.
const maxInt64Digits = 18

// PowersOfTen has those that fit in an int64, by exponent.
var PowersOfTen = func() (powers [maxInt64Digits + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// ParsePlain reads the commonest spelling of a number: perhaps a minus, and up to 18 digits with
// perhaps a point among them. The number is digits over ten to the power of scale.
func ParsePlain(text []byte) (digits int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	count := len(text)
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && count == len(text):
			count--
			scale = count - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, scale, 0 < count && count <= maxInt64Digits
}

// ParseFloat returns the nearest DOUBLE. It takes what column.ParseDecimal does, and nan, inf and infinity.
func ParseFloat(text []byte) (float64, bool) {
	// Both operands are exact, so the one rounding of the division is the right one.
	if digits, scale, ok := ParsePlain(text); ok && -1<<53 < digits && digits < 1<<53 {
		if digits == 0 && text[0] == '-' {
			return math.Copysign(0, -1), true
		}
		return float64(digits) / float64(PowersOfTen[scale]), true
	}
	return ParseAnyFloat(text, 64)
}

// ParseAnyFloat is ParseFloat for 32 or 64 bits, with no fast path.
func ParseAnyFloat(text []byte, bits int) (float64, bool) {
	text = Trim(text)
	if len(text) == 0 || bytes.IndexByte(text, 'x') >= 0 || bytes.IndexByte(text, 'X') >= 0 {
		return 0, false
	}
	if (text[0] == '-' || text[0] == '+') && IsWord(text[1:], "nan") {
		text = text[1:]
	}
	f, err := strconv.ParseFloat(View(text), bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// AppendDecimal appends n over ten to the power of scale, which is at most 18.
func AppendDecimal(dst []byte, n int64, scale int) []byte {
	magnitude := uint64(n)
	if n < 0 {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	if scale == 0 {
		return AppendPadded(dst, magnitude, 1)
	}
	return InsertPoint(AppendPadded(dst, magnitude, scale+1), scale)
}

// InsertPoint puts a decimal point before the last scale digits.
func InsertPoint(dst []byte, scale int) []byte {
	dst = append(dst, 0)
	point := len(dst) - 1
	for ; scale > 0; scale, point = scale-1, point-1 {
		dst[point] = dst[point-1]
	}
	dst[point] = '.'
	return dst
}

// AppendFloat appends the shortest text that reads back as f, which has 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	size := math.Abs(f)
	switch {
	case f != f:
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case bits == 32 && float32(size) == 1e-4:
	case size != 0 && size < 1e-4 || size >= 1e16:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	// Most stored floats were once short decimals, which integer arithmetic prints faster.
	const places = 4
	if scaled := int64(math.Round(f * 1e4)); bits == 64 && f != 0 && size < float64(PowersOfTen[maxExactDigits-places]) && float64(scaled)/1e4 == f {
		dst = AppendDecimal(dst, scaled, places)
		for dst[len(dst)-1] == '0' && dst[len(dst)-2] != '.' {
			dst = dst[:len(dst)-1]
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
	if f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}
