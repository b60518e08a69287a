package function

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

func formatFunctions() []definition {
	return []definition{
		{"printf", "Formats values with C's % codes.", "printf('%s: %05.1f', 'x', 2.5)", "x: 002.5", formatting(parsePrintf)},
		{"format", "Formats values in braces: {}, {0}, or with a width, precision and code, as in {:>8.2f} and {:,}.", "format('{}: {:.2f}', 'x', 2.5)", "x: 2.50", formatting(parseBraces)},
	}
}

// formatting resolves printf or format, given the parser of its format string. A format is parsed again only when it
// differs from that of the row before. Decimals are formatted as DOUBLE, and whatever is no number or boolean as text.
func formatting(parse func(string) ([]field, error)) resolver {
	var setup setupFunc = func(*call) (kernel, error) {
		var formats lastParsed[[]field]
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			fields, err := formats.get(c.texts(0).at(row), parse)
			for i := 0; i < len(fields) && err == nil; i++ {
				if dst = append(dst, fields[i].text...); fields[i].arg > 0 {
					dst, err = fields[i].appendArgument(dst, c.args, int(row))
				}
			}
			return dst, err
		}), nil
	}
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) == 0 || implicitCost(args[0], column.Varchar) == impossible {
			return Scalar{}, nil
		}
		params := ownTypes(args)
		for i, t := range params {
			if isDecimal(t) {
				params[i] = column.Double
			} else if !t.IsNumeric() && t.Kind != column.KindBoolean {
				params[i] = column.Varchar
			}
		}
		return stateful(column.Varchar, setup, params...).fallible(), nil
	}
}

// sizedBy returns the field with the width and precision that arguments give. As in C, a negative width aligns left.
func (f field) sizedBy(args []*column.Vector, row int) (*field, error) {
	for i, arg := range [...]int{f.widthArg, f.precisionArg} {
		if arg == 0 {
			continue
		}
		if !args[arg].Type.IsInteger() {
			return nil, errors.New("a width or precision is no integer")
		}
		switch n := int(min(max(saturate(args[arg].Wide(row)), -maxFieldWidth-1), maxFieldWidth+1)); {
		case i == 1:
			f.precision = max(n, -1)
		case n < 0:
			f.width, f.align, f.zeros = -n, '<', false
		default:
			f.width = n
		}
	}
	return &f, nil
}

func (f *field) appendArgument(dst []byte, args []*column.Vector, row int) (_ []byte, err error) {
	if max(f.arg, f.widthArg, f.precisionArg) >= len(args) {
		return dst, errors.New("too few arguments")
	}
	if f.widthArg+f.precisionArg > 0 {
		if f, err = f.sizedBy(args, row); err != nil {
			return dst, err
		}
	}
	if max(f.width, f.precision) > maxFieldWidth {
		return dst, fmt.Errorf("a width or precision is over %d", maxFieldWidth)
	}
	v, start, textual, ok := args[f.arg], len(dst), f.code == 0 || f.code == 's', true
	numeric := false
	switch class := v.Type.Class(); {
	case class == column.ClassBytes:
		dst, ok = append(dst, v.Bytes(row)...), textual
		dst = f.truncated(dst, start)
	case v.Type.Kind == column.KindBoolean && textual:
		dst = f.truncated(strconv.AppendBool(dst, v.Int(row) != 0), start)
	case class == column.ClassFloat:
		dst, ok = f.appendFloat(dst, v.Float(row), v.Type.Kind == column.KindFloat)
		numeric = true
	case f.code == 'c':
		code := saturate(v.Wide(row))
		if code < 0 || code > utf8.MaxRune || !utf8.ValidRune(rune(code)) {
			return dst, errors.New("no character has that code")
		}
		dst = utf8.AppendRune(dst, rune(code))
	default:
		dst, ok = f.appendInteger(dst, v.Wide(row), class == column.ClassWide)
		numeric = true
	}
	if !ok {
		return dst, fmt.Errorf("the code %c does not suit a %s", f.code, v.Type)
	}
	if f.width > 0 {
		dst = f.padded(dst, start, numeric)
	}
	return dst, nil
}

// truncated cuts the text at dst[start:] to as many characters as the precision says.
func (f *field) truncated(dst []byte, start int) []byte {
	if f.precision < 0 {
		return dst
	}
	for range f.precision {
		_, size := utf8.DecodeRune(dst[start:])
		start += size
	}
	return dst[:start]
}

func (f *field) appendSign(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, '-')
	}
	if f.sign != 0 {
		return append(dst, f.sign)
	}
	return dst
}

// appendInteger reports false if the field's code is not one for integers. wide says that the type has 128 bits.
func (f *field) appendInteger(dst []byte, n column.Int128, wide bool) (_ []byte, ok bool) {
	base, prefix := 10, ""
	switch f.code {
	case 0, 'd', 'i', 'u', 'n', 'L':
	case 'x':
		base, prefix = 16, "0x"
	case 'X':
		base, prefix = 16, "0X"
	case 'o':
		base, prefix = 8, "0"
	case 'b':
		base, prefix = 2, "0b"
	default:
		return dst, false
	}
	start, negative := len(dst), n.Hi < 0
	switch {
	case f.ofPrintf && (base != 10 || f.code == 'u'):
		if negative = false; !wide {
			n.Hi = 0
		}
	case negative:
		n = n.Neg() // the least number stays as it is, which is its magnitude when read without a sign
	}
	dst = f.appendSign(dst, negative)
	if f.alternate && (n != column.Int128{} || base != 8 && !f.ofPrintf) {
		dst = append(dst, prefix...)
	}
	digits := len(dst)
	switch {
	case n.Hi != 0:
		magnitude := new(big.Int).SetUint64(uint64(n.Hi))
		dst = magnitude.Lsh(magnitude, 64).Or(magnitude, new(big.Int).SetUint64(n.Lo)).Append(dst, base)
	case base == 10:
		dst = textform.AppendPadded(dst, n.Lo, 1)
	default:
		dst = strconv.AppendUint(dst, n.Lo, base)
	}
	if f.code == 'X' {
		capitalize(dst[digits:])
	}
	dst = insertRepeated(dst, digits, "0", f.precision-(len(dst)-digits))
	return f.spread(dst, start, digits, len(dst)), true
}

// appendFloat reports false if the field's code is not one for floats. single says that x is a FLOAT.
func (f *field) appendFloat(dst []byte, x float64, single bool) (_ []byte, ok bool) {
	if strings.IndexByte("\x00fFeEgG", f.code) < 0 {
		return dst, false
	}
	start, code, precision, finite := len(dst), f.code|0x20, f.precision, math.Abs(x) <= math.MaxFloat64
	if precision < 0 {
		precision = 6
	}
	dst, x = f.appendSign(dst, math.Signbit(x) && !math.IsNaN(x)), math.Abs(x)
	digits := len(dst)
	switch shortest := !finite || f.code == 0 && f.precision < 0; {
	case shortest && single:
		dst = textform.AppendFloat(dst, x, 32)
	case shortest:
		dst = textform.AppendFloat(dst, x, 64)
	case code == 'f':
		dst = appendFixed(dst, x, precision)
	case code == 'e':
		dst = strconv.AppendFloat(dst, x, 'e', precision, 64)
	case f.alternate:
		dst = fmt.Appendf(dst, "%#.*g", max(precision, 1), x)
	default:
		dst = strconv.AppendFloat(dst, x, 'g', max(precision, 1), 64)
	}
	if f.code != 0 && f.code != code {
		capitalize(dst[digits:])
	}
	if !finite {
		return dst, true
	}
	end := digits
	for end < len(dst) && '0' <= dst[end] && dst[end] <= '9' {
		end++
	}
	if f.alternate && bytes.IndexByte(dst[end:], '.') < 0 {
		dst = insertRepeated(dst, end, ".", 1)
	}
	return f.spread(dst, start, digits, end), true
}

// appendFixed appends x, which is not negative, with so many digits after the point. x is an integer over a power of
// two, so where the digits fit in a word they follow exactly from one multiplication and a shift. Ties go to even.
func appendFixed(dst []byte, x float64, places int) []byte {
	const fractionBits, maxPlaces = 52, 18
	word := math.Float64bits(x)
	shift := 1023 + fractionBits - int(word>>fractionBits)
	if places > maxPlaces || shift < 1 || shift > 63 {
		return strconv.AppendFloat(dst, x, 'f', places, 64)
	}
	hi, lo := bits.Mul64(word&(1<<fractionBits-1)|1<<fractionBits, column.Pow10(places).Lo)
	scaled, rest, half := hi<<(64-shift)|lo>>shift, lo&(1<<shift-1), uint64(1)<<(shift-1)
	if hi>>shift != 0 || scaled >= math.MaxInt64 {
		return strconv.AppendFloat(dst, x, 'f', places, 64)
	}
	if rest > half || rest == half && scaled%2 == 1 {
		scaled++
	}
	return textform.AppendDecimal(dst, int64(scaled), places)
}

func capitalize(ascii []byte) {
	for i, b := range ascii {
		if 'a' <= b && b <= 'z' {
			ascii[i] = b - 'a' + 'A'
		}
	}
}

// spread adds separators and leading zeros to the number at dst[start:], whose whole part is dst[digits:end].
func (f *field) spread(dst []byte, start, digits, end int) []byte {
	for at := end - 3; f.thousands != 0 && at > digits; at -= 3 {
		dst = append(dst, 0)
		copy(dst[at+1:], dst[at:])
		dst[at] = f.thousands
	}
	if f.zeros {
		dst = insertRepeated(dst, digits, "0", f.width-(len(dst)-start))
	}
	return dst
}

// padded fills dst[start:] to the field's width.
func (f *field) padded(dst []byte, start int, numeric bool) []byte {
	missing, before, fill := max(f.width-characters(dst[start:]), 0), 0, f.fill
	if f.align == '^' {
		before = missing / 2
	} else if f.align == '>' || f.align == 0 && numeric {
		before = missing
	}
	if fill == "" {
		fill = " "
	}
	dst = insertRepeated(dst, start, fill, before)
	return insertRepeated(dst, len(dst), fill, missing-before)
}

// insertRepeated inserts some text that many times, if that is positive.
func insertRepeated(dst []byte, at int, text string, times int) []byte {
	if times <= 0 {
		return dst
	}
	size := times * len(text)
	dst = append(dst, make([]byte, size)...)
	copy(dst[at+size:], dst[at:])
	for end := at + size; at < end; {
		at += copy(dst[at:], text)
	}
	return dst
}
