package function

import (
	"crypto/md5"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
)

// numberTextFunctions defines the ways to write a number other than in decimal digits.
func numberTextFunctions() []definition {
	text, integer, double := column.Varchar, column.BigInt, column.Double
	return []definition{
		{"bin, to_binary", "A string or an integer in binary digits.", "bin(5)", "101", either(ofBytes(appendBits), overloads(
			signature(text, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
				return appendBinary(dst, uint64(c.ints(0)[row]), 1), nil
			}), integer),
			signature(text, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
				n := c.args[0].Wide(int(row))
				if n.Hi == 0 {
					return appendBinary(dst, n.Lo, 1), nil
				}
				return appendBinary(appendBinary(dst, uint64(n.Hi), 1), n.Lo, 64), nil
			}), column.HugeInt)))},
		{"unbin, from_binary", "The bytes that binary digits spell.", "unbin('1100001')", "a", decoding(appendFromBits)},
		{"to_base", "A number that is not negative in a base from 2 to 36, perhaps filled with zeros to a length.", "to_base(255, 16, 4)", "00FF", overloads(
			signature(text, building(appendInBase), integer, integer).fallible(), signature(text, building(appendInBase), integer, integer, integer).fallible())},
		{"format_bytes, formatreadablesize, pg_size_pretty", "A size in powers of 1,024.", "format_bytes(1536)", "1.5 KiB", sizeIn(1024, "KiB", "MiB", "GiB", "TiB", "PiB")},
		{"formatreadabledecimalsize", "A size in powers of 1,000.", "formatReadableDecimalSize(1536)", "1.5 kB", sizeIn(1000, "kB", "MB", "GB", "TB", "PB")},
		{"parse_formatted_bytes", "The bytes in a size with a unit.", "parse_formatted_bytes('1.5 KiB')", "1536", overloads(signature(column.UBigInt, perRow(parseSize), text).fallible())},
		{"bar", "A bar for a number between two others, in a width of 80 or a fourth argument.", "bar(3, 0, 4, 2)", "█▌", overloads(
			signature(text, building(appendBar), double, double, double).fallible(), signature(text, building(appendBar), double, double, double, double).fallible())},
		{"md5_number_upper", "The first half of the MD5 digest, as a number.", "md5_number_upper('a') % 1000", "580", digestHalf(0)},
		{"md5_number_lower", "The second half.", "md5_number_lower('a') % 1000", "937", digestHalf(8)},
	}
}

func appendBits(dst, text []byte) []byte {
	for _, b := range text {
		// The product has a copy of the byte every nine bits, and so each of its bits at the top of a byte.
		dst = binary.LittleEndian.AppendUint64(dst, uint64(b)*0x8040201008040201&topBits>>7|0x3030303030303030)
	}
	return dst
}

func appendBinary(dst []byte, n uint64, leastDigits int) []byte {
	digits := max(bits.Len64(n), leastDigits)
	var word [8]byte
	binary.BigEndian.PutUint64(word[:], n<<(64-digits))
	return appendBits(dst, word[:(digits+7)/8])[:len(dst)+digits]
}

// appendFromBits reads digits as if zeros came first, to fill the first byte.
func appendFromBits(dst, digits []byte) ([]byte, error) {
	var b byte
	for i, digit := range digits {
		if digit|1 != '1' {
			return dst, errors.New("a digit is neither 0 nor 1")
		}
		if b = b<<1 | digit&1; (len(digits)-i)%8 == 1 {
			dst, b = append(dst, b), 0
		}
	}
	return dst, nil
}

func appendInBase(dst []byte, c *call, row uint16) ([]byte, error) {
	n, base, least := c.ints(0)[row], c.ints(1)[row], int64(0)
	if len(c.args) > 2 {
		least = c.ints(2)[row]
	}
	var digits [64]byte
	switch {
	case n < 0:
		return dst, errNegative
	case base < 2 || base > 36:
		return dst, errors.New("the base is not from 2 to 36")
	case least < 0 || least > int64(len(digits)):
		return dst, errors.New("the length is not from 0 to 64")
	}
	at := len(digits)
	for rest := uint64(n); rest > 0 || int64(len(digits)-at) < max(least, 1); rest /= uint64(base) {
		at--
		digits[at] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[rest%uint64(base)]
	}
	return append(dst, digits[at:]...), nil
}

// sizeIn resolves a function that writes a size with one digit after the point, rounded down.
func sizeIn(step uint64, units ...string) resolver {
	return overloads(signature(column.Varchar, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
		n := c.ints(0)[row]
		size, rest, unit := uint64(max(n, -n)), uint64(0), -1
		if n < 0 {
			dst = append(dst, '-')
		}
		for ; size >= step && unit < len(units)-1; unit++ {
			size, rest = size/step, size%step
		}
		switch dst = strconv.AppendUint(dst, size, 10); {
		case unit >= 0:
			return append(append(dst, '.', byte('0'+rest*10/step), ' '), units[unit]...), nil
		case size == 1:
			return append(dst, " byte"...), nil
		}
		return append(dst, " bytes"...), nil
	}), column.BigInt))
}

var sizeUnits = map[string]float64{
	"b": 1, "byte": 1, "bytes": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "pib": 1 << 50,
	"k": 1e3, "kb": 1e3, "kilobyte": 1e3, "kilobytes": 1e3, "m": 1e6, "mb": 1e6, "megabyte": 1e6, "megabytes": 1e6,
	"g": 1e9, "gb": 1e9, "gigabyte": 1e9, "gigabytes": 1e9, "t": 1e12, "tb": 1e12, "terabyte": 1e12, "terabytes": 1e12, "pb": 1e15,
}

func parseSize(c *call, row uint16) (column.Int128, error) {
	text := strings.TrimSpace(string(c.texts(0).at(row)))
	split := strings.LastIndexAny(text, "0123456789.") + 1
	count, err := strconv.ParseFloat(text[:split], 64)
	switch unit := sizeUnits[strings.ToLower(strings.TrimSpace(text[split:]))]; {
	case err != nil || unit == 0:
		return column.Int128{}, errors.New("a size is a number and a unit, such as 1.5 GB or 2 MiB,")
	case count < 0:
		return column.Int128{}, errNegative
	default:
		return checked(column.Int128{Lo: uint64(count * unit)}, count*unit < 1<<64)
	}
}

// appendBar draws in eighths of a character, and fills the width with spaces.
func appendBar(dst []byte, c *call, row uint16) ([]byte, error) {
	const blockBytes = len("█")
	x, lo, hi, width := c.floats(0)[row], c.floats(1)[row], c.floats(2)[row], 80.0
	if len(c.args) > 3 {
		width = c.floats(3)[row]
	}
	length := width * (x - lo) / (hi - lo)
	switch {
	case !(width >= 1 && width <= 1000):
		return dst, errors.New("the width is not from 1 to 1000")
	case math.IsNaN(x) || math.IsNaN(lo) || math.IsNaN(hi) || x <= lo:
		length = 0
	case x >= hi:
		length = width
	case !(length <= width):
		return dst, errOverflow
	}
	eighths := int(length * 8)
	dst, err := c.appendRepeated(dst, []byte("█"), int64(eighths/8))
	if part := eighths % 8; part > 0 {
		dst = append(dst, "▏▎▍▌▋▊▉"[(part-1)*blockBytes:][:blockBytes]...)
	}
	if err != nil {
		return dst, err
	}
	return c.appendRepeated(dst, []byte(" "), int64(int(width)-(eighths+7)/8))
}

func digestHalf(start int) resolver {
	k := perRow(func(c *call, row uint16) (column.Int128, error) {
		sum := md5.Sum(c.texts(0).at(row))
		return column.Int128{Lo: binary.LittleEndian.Uint64(sum[start:])}, nil
	})
	return overloads(signature(column.UBigInt, k, column.Varchar), signature(column.UBigInt, k, column.Blob))
}
