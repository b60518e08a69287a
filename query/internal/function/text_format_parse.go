package function

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file parses the formats of printf and format.

// A field of a format is some text, followed by an argument unless arg is zero.
type field struct {
	text string
	// arg counts from 1, as do widthArg and precisionArg, which are zero unless an argument gives that number.
	arg, widthArg, precisionArg int
	// precision is -1 if there is none.
	width, precision int
	// align is '<', '>' or '^', and sign is '+' or ' '. These, thousands and code are zero for the default.
	align, sign, thousands, code byte
	fill                         string
	zeros, alternate             bool
	// ofPrintf shows a negative integer in two's complement, as C does, for the codes that have no sign.
	ofPrintf bool
}

// maxFieldWidth bounds widths and precisions, so that a format cannot ask for gigabytes.
const maxFieldWidth = 9999

// A formatReader consumes a format.
type formatReader struct {
	rest string
	// taken counts the arguments that were not named by a number.
	taken int
}

// oneOf consumes and returns the next byte if it is in the set, and else returns zero.
func (r *formatReader) oneOf(set string) (b byte) {
	if r.rest != "" && strings.IndexByte(set, r.rest[0]) >= 0 {
		b, r.rest = r.rest[0], r.rest[1:]
	}
	return b
}

// number consumes digits, and returns -1 if there are none. One that is too large comes back as maxFieldWidth + 1.
func (r *formatReader) number() int {
	n := -1
	for digit := r.oneOf("0123456789"); digit != 0; digit = r.oneOf("0123456789") {
		n = min(10*max(n, 0)+int(digit-'0'), maxFieldWidth+1)
	}
	return n
}

func (r *formatReader) nextArg() int {
	r.taken++
	return r.taken
}

// parseFields splits a format at the marks, of which the first opens a field. A doubled mark stands for itself.
func parseFields(format, marks string, read func(*formatReader, *field) bool) (fields []field, _ error) {
	for r := (formatReader{rest: format}); ; {
		at := strings.IndexAny(r.rest, marks)
		if at < 0 {
			return append(fields, field{text: r.rest}), nil
		}
		whole, mark, f := r.rest, r.rest[at:at+1], field{text: r.rest[:at], precision: -1}
		r.rest = r.rest[at+1:]
		if r.oneOf(mark) != 0 {
			f.text = whole[:at+1]
		} else if mark != marks[:1] || !read(&r, &f) {
			return nil, fmt.Errorf("the format has a stray %s at byte %d", mark, len(format)-len(whole)+at+1)
		}
		fields = append(fields, f)
	}
}

const formatCodes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// parsePrintf reads fields of the form %[argument$][flags][width][.precision][length]code.
func parsePrintf(format string) ([]field, error) {
	return parseFields(format, "%", func(r *formatReader, f *field) bool {
		f.align, f.ofPrintf = '>', true
		if ahead := *r; ahead.number() > 0 && ahead.oneOf("$") != 0 {
			f.arg = r.number()
			*r = ahead
		}
		const flags = "-+ #0,_'"
		for flag := r.oneOf(flags); flag != 0; flag = r.oneOf(flags) {
			switch flag {
			case '-':
				f.align = '<'
			case '+', ' ':
				f.sign = max(f.sign, flag)
			case '#':
				f.alternate = true
			case '0':
				f.zeros = true
			default:
				f.thousands = flag
			}
		}
		f.zeros = f.zeros && f.align != '<'
		if r.oneOf("*") != 0 {
			f.widthArg = r.nextArg()
		} else {
			f.width = max(r.number(), 0)
		}
		if r.oneOf(".") != 0 {
			if r.oneOf("*") != 0 {
				f.precisionArg = r.nextArg()
			} else if f.precision = r.number(); f.precision < 0 && strings.HasPrefix(r.rest, "d") {
				f.thousands = '.'
			} else {
				f.precision = max(f.precision, 0)
			}
		}
		r.rest = strings.TrimLeft(r.rest, "hlLjzt") // C's lengths, which the argument's type makes needless
		if f.arg == 0 {
			f.arg = r.nextArg()
		}
		f.code = r.oneOf(formatCodes)
		return f.code != 0
	})
}

// parseBraces reads fields of the form {[argument][:[[fill]align][sign][#][0][width][thousands][.precision][code]]}.
func parseBraces(format string) ([]field, error) {
	return parseFields(format, "{}", func(r *formatReader, f *field) bool {
		if f.arg = r.number() + 1; f.arg == 0 {
			f.arg = r.nextArg()
		}
		if r.oneOf(":") == 0 {
			return r.oneOf("}") != 0
		}
		if _, size := utf8.DecodeRuneInString(r.rest); len(r.rest) > size && r.rest[0] != '}' && strings.IndexByte("<>^", r.rest[size]) >= 0 {
			f.fill, r.rest = r.rest[:size], r.rest[size:]
		}
		f.align = r.oneOf("<>^")
		if f.sign = r.oneOf("+- "); f.sign == '-' {
			f.sign = 0
		}
		f.alternate = r.oneOf("#") != 0
		f.zeros = r.oneOf("0") != 0
		f.width = max(r.number(), 0)
		if f.thousands = r.oneOf(",_'t"); f.thousands == 't' { // any ASCII separator may follow
			if r.rest == "" || r.rest[0] >= utf8.RuneSelf {
				return false
			}
			f.thousands, r.rest = r.rest[0], r.rest[1:]
		}
		if r.oneOf(".") != 0 {
			if f.precision = r.number(); f.precision < 0 {
				return false
			}
		}
		f.code = r.oneOf(formatCodes)
		return r.oneOf("}") != 0
	})
}
