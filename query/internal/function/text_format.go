package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cairn/cairn/column"
)

func formatFunctions() []definition {
	return []definition{
		{"printf", "Formats values with C's % codes.", "printf('%s: %05.1f', 'x', 2.5)", "x: 002.5", formatting(parsePrintf)},
		{"format", "Formats values in braces: {}, {0}, or with a width, precision and code, as in {:>8.2f} and {:,}.", "format('{}: {:.2f}', 'x', 2.5)", "x: 2.50", formatting(parseBraces)},
	}
}

// A field of a format is some text, followed by an argument unless arg is zero.
type field struct {
	text string
	arg  int
	// flags are those of package fmt, and precision includes its point.
	flags, precision string
	width            int
	// align is '<', '>', '^', or zero for the default. code is zero to suit the value.
	align, code byte
	fill        string
	thousands   bool
	// unsigned shows a negative integer in two's complement, as C does.
	unsigned bool
}

var (
	printfField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`%%|%(?:(\d{1,3})\$)?([-+ #0,]*)(\d{0,4})(\.\d{1,3})?l*([a-zA-Z])|%`)
	})
	braceField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\{|\}\}|\{(\d{0,3})(?::(?:(.)?([<>^]))?([+ ]?#?0?)(\d{0,4})(,?)(\.\d{1,3})?([a-zA-Z]?))?\}|[{}]`)
	})
)

// parseFields splits a format at the matches of a pattern. A doubled character stands for itself.
func parseFields(format string, pattern *regexp.Regexp, read func(groups []string, next int) field) (fields []field, err error) {
	for next := 1; ; {
		at := pattern.FindStringIndex(format)
		if at == nil {
			return append(fields, field{text: format}), nil
		}
		f, match := field{}, format[at[0]:at[1]]
		switch {
		case len(match) == 1:
			return nil, fmt.Errorf("the format has a stray %s", match)
		case match[0] == match[1]:
			f.text = format[:at[0]+1]
		default:
			f = read(pattern.FindStringSubmatch(match), next)
			f.text, next = format[:at[0]], next+1
		}
		fields, format = append(fields, f), format[at[1]:]
	}
}

func numberOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

func firstByte(s string) byte { return (s + "\x00")[0] }

func parsePrintf(format string) ([]field, error) {
	return parseFields(format, printfField(), func(groups []string, next int) field {
		f := field{arg: max(numberOr(groups[1], next), 1), width: numberOr(groups[3], 0), precision: groups[4], code: groups[5][0], align: '>'}
		f.flags, f.thousands = strings.ReplaceAll(groups[2], ",", ""), strings.Contains(groups[2], ",")
		f.unsigned = strings.IndexByte("uxXob", f.code) >= 0
		if strings.Contains(f.flags, "-") {
			f.align = '<'
		}
		return f
	})
}

func parseBraces(format string) ([]field, error) {
	return parseFields(format, braceField(), func(groups []string, next int) field {
		return field{
			arg: numberOr(groups[1], next-1) + 1, fill: groups[2], align: firstByte(groups[3]), flags: groups[4],
			width: numberOr(groups[5], 0), thousands: groups[6] != "", precision: groups[7], code: firstByte(groups[8]),
		}
	})
}

// formatting resolves printf or format, given the parser of its format string. A format is parsed again only when it
// differs from that of the row before. Decimals are formatted as DOUBLE, and whatever is no number as text.
func formatting(parse func(string) ([]field, error)) resolver {
	var setup setupFunc = func(*call) (kernel, error) {
		var formats lastParsed[[]field]
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			fields, err := formats.get(c.texts(0).at(row), parse)
			for i := range fields {
				f := &fields[i]
				dst = append(dst, f.text...)
				if f.arg >= len(c.args) {
					return dst, errors.New("too few arguments")
				}
				if f.arg == 0 {
					continue
				}
				if plain, ok := f.appendPlain(dst, c.args[f.arg], int(row)); ok {
					dst = plain
					continue
				}
				v := c.args[f.arg].Value(int(row))
				text, ok := f.format(v)
				if !ok {
					return dst, fmt.Errorf("the code %c does not suit a %s", f.code, v.Type)
				}
				dst = f.pad(dst, text, v.Type.IsNumeric())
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
			} else if !t.IsNumeric() {
				params[i] = column.Varchar
			}
		}
		return stateful(column.Varchar, setup, params...).fallible(), nil
	}
}

// appendPlain is a short cut for spell and pad that allocates nothing, for the commonest fields.
func (f *field) appendPlain(dst []byte, v *column.Vector, row int) (_ []byte, ok bool) {
	start, zeros := len(dst), f.flags == "0"
	switch class := v.Type.Class(); {
	case f.thousands || f.flags != "" && !zeros || f.width > 0 && !zeros:
		return dst, false
	case class == column.ClassBytes && f.precision == "" && !zeros && (f.code == 0 || f.code == 's'):
		return append(dst, v.Bytes(row)...), true
	case class == column.ClassInt && f.precision == "" && (f.code == 0 || f.code == 'd'):
		dst = strconv.AppendInt(dst, v.Int(row), 10)
	case class == column.ClassFloat && f.precision != "" && f.code == 'f' && math.Abs(v.Float(row)) <= math.MaxFloat64:
		dst = strconv.AppendFloat(dst, v.Float(row), 'f', numberOr(f.precision[1:], 0), 64)
	default:
		return dst, false
	}
	digits := start
	if dst[start] == '-' {
		digits++
	}
	for len(dst)-start < f.width {
		dst = slices.Insert(dst, digits, '0')
	}
	return dst, true
}

// format returns a value's text before padding, mostly by translating the field into a verb of package fmt. It reports
// false if the field's code does not suit the value's type.
func (f *field) format(v column.Value) (text string, ok bool) {
	verb := "%" + f.flags
	if strings.Contains(f.flags, "0") && f.width > 0 {
		verb += strconv.Itoa(f.width)
	}
	verb += f.precision
	switch {
	case v.Type.IsInteger() && strings.IndexByte("\x00diu", f.code) >= 0:
		text = fmt.Sprintf(verb+"d", f.integer(v))
	case v.Type.IsInteger() && strings.IndexByte("xXob", f.code) >= 0:
		text = fmt.Sprintf(verb+string(f.code), f.integer(v))
	case v.Type.IsInteger():
		return "", false
	case isFloat(v.Type) && !(math.Abs(v.Float()) <= math.MaxFloat64):
		if text = v.String(); text[0] != '-' && strings.Contains(f.flags, "+") {
			text = "+" + text
		}
		if 'A' <= f.code && f.code <= 'Z' {
			text = strings.ToUpper(text)
		}
	case isFloat(v.Type) && f.code == 0 && f.precision == "":
		text = v.String()
	case isFloat(v.Type) && strings.IndexByte("\x00gG", f.code) >= 0:
		if f.precision == "" {
			verb += ".6"
		}
		text = fmt.Sprintf(verb+strings.Replace(string(f.code), "\x00", "g", 1), v.Float())
	case isFloat(v.Type) && strings.IndexByte("feE", f.code) >= 0:
		text = fmt.Sprintf(verb+string(f.code), v.Float())
	case !v.Type.IsNumeric() && (f.code == 0 || f.code == 's'):
		return fmt.Sprintf("%"+f.precision+"s", v.Text()), true
	default:
		return "", false
	}
	if f.thousands {
		text = groupThousands(text)
	}
	return text, true
}

func (f *field) integer(v column.Value) *big.Int {
	n := v.Wide().Big()
	switch {
	case !f.unsigned || n.Sign() >= 0:
		return n
	case v.Type.Class() == column.ClassInt:
		return n.SetUint64(uint64(v.Int()))
	}
	return n.Add(n, new(big.Int).Lsh(big.NewInt(1), 128))
}

func groupThousands(number string) string {
	start := len(number) - len(strings.TrimLeft(number, "+- "))
	for at := len(number) - len(strings.TrimLeft(number[start:], "0123456789")) - 3; at > start; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

func (f *field) pad(dst []byte, text string, numeric bool) []byte {
	missing, before, fill := max(f.width-characters([]byte(text)), 0), 0, f.fill
	if f.align == '^' {
		before = missing / 2
	} else if f.align == '>' || f.align == 0 && numeric {
		before = missing
	}
	if fill == "" {
		fill = " "
	}
	return append(dst, strings.Repeat(fill, before)+text+strings.Repeat(fill, missing-before)...)
}
