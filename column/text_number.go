package column

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// maxExactDigits is how many decimal digits always fit in the 53 bits of a float64.
const maxExactDigits = 15

var smallPowers = func() (powers [MaxIntPrecision + 1]int64) {
	for i := range powers {
		powers[i] = int64(Pow10(i).Lo)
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
	return digits, scale, 0 < count && count <= MaxIntPrecision
}

// ParseDecimal returns a number times ten to the power of scale, exactly, with halves rounded
// away from zero. It takes surrounding spaces, a sign, an exponent and underscores between digits.
func ParseDecimal(text []byte, scale int) (Int128, bool) {
	text = trimText(text)
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(textView(text[at+1:]), 10, 32)
		if err != nil {
			return Int128{}, false
		}
		text, scale = text[:at], scale+int(exponent)
	}
	whole, ok := countWholeDigits(text)
	if !ok {
		return Int128{}, false
	}
	return sumDigits(text, whole+scale, negative)
}

// countWholeDigits checks a mantissa and returns the number of digits before its point.
func countWholeDigits(text []byte) (whole int, ok bool) {
	digits, point := 0, false
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits++
		case c == '.' && !point:
			whole, point = digits, true
		case !separatesDigits(text, i):
			return 0, false
		}
	}
	if !point {
		whole = digits
	}
	return whole, digits > 0
}

func separatesDigits(text []byte, i int) bool {
	return text[i] == '_' && 0 < i && i+1 < len(text) && text[i-1]-'0' <= 9 && text[i+1]-'0' <= 9
}

// sumDigits returns the number made of the first keep digits, padded with zeros and rounded.
func sumDigits(text []byte, keep int, negative bool) (sum Int128, ok bool) {
	sign := int64(1)
	if negative {
		sign = -1
	}
	for _, c := range text {
		if c-'0' > 9 {
			continue
		}
		if keep <= 0 {
			if keep == 0 && c >= '5' {
				return sum.Add(Int128From(sign))
			}
			return sum, true
		}
		keep--
		if sum, ok = sum.Mul(Pow10(1)); ok {
			sum, ok = sum.Add(Int128From(sign * int64(c-'0')))
		}
		if !ok {
			return Int128{}, false
		}
	}
	if keep <= 0 || sum == (Int128{}) {
		return sum, true
	}
	sum, ok = sum.Mul(Pow10(min(keep, MaxPrecision)))
	return sum, ok && keep <= MaxPrecision
}

// parseRadix reads the hexadecimal and binary spellings of an integer.
func parseRadix(text []byte) (Int128, bool) {
	text = trimText(text)
	if len(text) < 3 || text[0] != '0' || text[1]|0x20 != 'x' && text[1]|0x20 != 'b' || text[2] == '_' {
		return Int128{}, false
	}
	n, err := strconv.ParseUint(textView(text), 0, 64)
	return Int128{Lo: n}, err == nil
}

// exactParser serves the integers and decimals.
func exactParser(t Type) Parser {
	lo, hi := t.Range()
	scale := int(t.Scale)
	general := func(text []byte) (Int128, bool) {
		n, ok := ParseDecimal(text, scale)
		if !ok && t.IsInteger() {
			n, ok = parseRadix(text)
		}
		return n, ok && n.Compare(lo) >= 0 && n.Compare(hi) <= 0
	}
	if t.Class() == ClassWide {
		return parserOf(general)
	}
	return func(dst *Vector, row int, text []byte) bool {
		n, written, ok := ParsePlain(text)
		if missing := scale - written; ok && missing >= 0 && len(text)+missing <= MaxIntPrecision {
			n *= smallPowers[missing]
			ok = int64(lo.Lo) <= n && n <= int64(hi.Lo)
		} else {
			var wide Int128
			wide, ok = general(text)
			n = int64(wide.Lo)
		}
		Values[int64](dst)[row] = n
		return ok
	}
}

// ParseFloat returns the nearest DOUBLE. It takes what ParseDecimal does, and nan, inf and infinity.
func ParseFloat(text []byte) (float64, bool) {
	// Both operands are exact, so the one rounding of the division is the right one.
	if digits, scale, ok := ParsePlain(text); ok && -1<<53 < digits && digits < 1<<53 {
		if digits == 0 && text[0] == '-' {
			return math.Copysign(0, -1), true
		}
		return float64(digits) / float64(smallPowers[scale]), true
	}
	return parseAnyFloat(text, 64)
}

func parseAnyFloat(text []byte, bits int) (float64, bool) {
	text = trimText(text)
	if len(text) == 0 || bytes.IndexByte(text, 'x') >= 0 || bytes.IndexByte(text, 'X') >= 0 {
		return 0, false
	}
	if (text[0] == '-' || text[0] == '+') && spellsWord(text[1:], "nan") {
		text = text[1:]
	}
	f, err := strconv.ParseFloat(textView(text), bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func exactFormatter(t Type) Formatter {
	scale := int(t.Scale)
	format := func(dst []byte, v *Vector, row int) []byte { return appendDecimal(dst, v.Int(row), scale) }
	if t.Class() == ClassWide {
		format = func(dst []byte, v *Vector, row int) []byte { return appendWideDecimal(dst, v.Wide(row), scale) }
	}
	if scale == 0 || t.Scale < t.Precision {
		return format
	}
	// A type with no room for whole digits shows none.
	return func(dst []byte, v *Vector, row int) []byte {
		dst = format(dst, v, row)
		point := len(dst) - scale - 1
		return append(dst[:point-1], dst[point:]...)
	}
}

// appendDecimal appends n over ten to the power of scale, which is at most 18.
func appendDecimal(dst []byte, n int64, scale int) []byte {
	magnitude := uint64(n)
	if n < 0 {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	if scale == 0 {
		return appendPadded(dst, magnitude, 1)
	}
	return insertPoint(appendPadded(dst, magnitude, scale+1), scale)
}

func insertPoint(dst []byte, scale int) []byte {
	dst = append(dst, 0)
	point := len(dst) - 1
	for ; scale > 0; scale, point = scale-1, point-1 {
		dst[point] = dst[point-1]
	}
	dst[point] = '.'
	return dst
}

func appendWideDecimal(dst []byte, n Int128, scale int) []byte {
	if small, ok := n.Int64(); ok && scale <= MaxIntPrecision {
		return appendDecimal(dst, small, scale)
	}
	if n.Hi < 0 {
		dst = append(dst, '-')
	}
	dst = appendMagnitude(dst, n, scale+1)
	if scale == 0 {
		return dst
	}
	return insertPoint(dst, scale)
}

func appendMagnitude(dst []byte, n Int128, width int) []byte {
	if hi, lo := n.magnitude(); hi == 0 {
		return appendPadded(dst, lo, width)
	}
	upper, lower := n.QuoRem(Pow10(MaxIntPrecision))
	return appendMagnitude(appendMagnitude(dst, upper, width-MaxIntPrecision), lower, MaxIntPrecision)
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
	if scaled := int64(math.Round(f * 1e4)); bits == 64 && f != 0 && size < float64(smallPowers[maxExactDigits-places]) && float64(scaled)/1e4 == f {
		dst = appendDecimal(dst, scaled, places)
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
