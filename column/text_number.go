package column

import (
	"bytes"
	"strconv"

	"github.com/cairn/cairn/internal/textform"
)

// ParseDecimal returns a number times ten to the power of scale, exactly, with halves rounded
// away from zero. It takes surrounding spaces, a sign, an exponent and underscores between digits.
func ParseDecimal(text []byte, scale int) (Int128, bool) {
	text = textform.Trim(text)
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	whole, ok := countWholeDigits(text)
	if !ok { // so it may have an exponent
		at := max(bytes.IndexAny(text, "eE"), 0)
		exponent, err := strconv.ParseInt(textform.View(text[min(at+1, len(text)):]), 10, 32)
		text, scale = text[:at], scale+int(exponent)
		if whole, ok = countWholeDigits(text); !ok || err != nil {
			return Int128{}, false
		}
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
	// Digits gather in an int64, and join the sum a chunk at a time, since 128-bit arithmetic is slow.
	const chunkDigits = 18
	chunk, digits := int64(0), 0
	for _, c := range text {
		if c-'0' > 9 {
			continue
		}
		if keep <= 0 {
			if keep == 0 && c >= '5' {
				chunk++
			}
			break
		}
		if digits == chunkDigits {
			if sum, ok = appendDigits(sum, sign*chunk, digits); !ok {
				return Int128{}, false
			}
			chunk, digits = 0, 0
		}
		chunk, digits, keep = 10*chunk+int64(c-'0'), digits+1, keep-1
	}
	if sum, ok = appendDigits(sum, sign*chunk, digits); !ok {
		return Int128{}, false
	}
	if keep <= 0 || sum == (Int128{}) {
		return sum, true
	}
	sum, ok = sum.Mul(Pow10(min(keep, MaxPrecision)))
	return sum, ok && keep <= MaxPrecision
}

func appendDigits(sum Int128, chunk int64, digits int) (_ Int128, ok bool) {
	if sum, ok = sum.Mul(Pow10(digits)); !ok {
		return sum, false
	}
	return sum.Add(Int128From(chunk))
}

// parseRadix reads the hexadecimal and binary spellings of an integer.
func parseRadix(text []byte) (Int128, bool) {
	text = textform.Trim(text)
	if len(text) < 3 || text[0] != '0' || text[1]|0x20 != 'x' && text[1]|0x20 != 'b' || text[2] == '_' {
		return Int128{}, false
	}
	n, err := strconv.ParseUint(textform.View(text), 0, 64)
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
		n, written, ok := textform.ParsePlain(text)
		if missing := scale - written; ok && missing >= 0 && len(text)+missing <= MaxIntPrecision {
			n *= textform.PowersOfTen[missing]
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

func exactFormatter(t Type) Formatter {
	scale := int(t.Scale)
	format := func(dst []byte, v *Vector, row int) []byte { return textform.AppendDecimal(dst, v.Int(row), scale) }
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

func appendWideDecimal(dst []byte, n Int128, scale int) []byte {
	if small, ok := n.Int64(); ok && scale <= MaxIntPrecision {
		return textform.AppendDecimal(dst, small, scale)
	}
	if n.Hi < 0 {
		dst = append(dst, '-')
	}
	dst = appendMagnitude(dst, n, scale+1)
	if scale == 0 {
		return dst
	}
	return textform.InsertPoint(dst, scale)
}

func appendMagnitude(dst []byte, n Int128, width int) []byte {
	if hi, lo := n.magnitude(); hi == 0 {
		return textform.AppendPadded(dst, lo, width)
	}
	upper, lower := n.QuoRem(Pow10(MaxIntPrecision))
	return appendMagnitude(appendMagnitude(dst, upper, width-MaxIntPrecision), lower, MaxIntPrecision)
}
