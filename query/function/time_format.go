package function

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cairn/cairn/column"
)

func timeFormatFunctions() []definition {
	return []definition{
		{"strftime", "Writes a date or timestamp in a constant format, with C's % codes; %f is microseconds and %g milliseconds.",
			"strftime(DATE '2024-03-10', '%a %-d %b %Y')", "Sun 10 Mar 2024", strftime},
		{"strptime", "Reads a timestamp in a constant format. With %z or %Z the result is a TIMESTAMPTZ.",
			"strptime('10/03/2024 1:05 PM', '%d/%m/%Y %I:%M %p')", "2024-03-10 13:05:00", strptime(false)},
		{"try_strptime", "Like strptime, but gives NULL for text that does not fit.", "try_strptime('soon', '%Y')", "NULL", strptime(true)},
	}
}

// A timeFormat is a list of % codes and of single bytes that stand for themselves.
type timeFormat []formatItem

type formatItem struct {
	code, literal byte
	unpadded      bool
}

// codeDigits has the width of each code that is a number.
var codeDigits = [128]uint8{
	'Y': 4, 'G': 4, 'y': 2, 'm': 2, 'd': 2, 'H': 2, 'I': 2, 'M': 2, 'S': 2, 'U': 2, 'V': 2, 'W': 2,
	'j': 3, 'u': 1, 'w': 1, 'g': 3, 'f': 6, 'n': 9,
}

func parseTimeFormat(text string) (format timeFormat, err error) {
	for i := 0; i < len(text); i++ {
		if text[i] != '%' {
			format = append(format, formatItem{literal: text[i]})
			continue
		}
		unpadded := strings.HasPrefix(text[i+1:], "-")
		if i++; unpadded {
			i++
		}
		if i >= len(text) {
			return nil, errors.New("the format ends with %")
		}
		code := text[i]
		switch short := map[byte]string{'c': "%Y-%m-%d %H:%M:%S", 'x': "%Y-%m-%d", 'F': "%Y-%m-%d", 'X': "%H:%M:%S", 'T': "%H:%M:%S", 'h': "%b"}[code]; {
		case short != "":
			items, _ := parseTimeFormat(short)
			format = append(format, items...)
		case code == '%':
			format = append(format, formatItem{literal: code})
		case code < 128 && codeDigits[code] > 0 || strings.IndexByte("aAbBpzZ", code) >= 0:
			format = append(format, formatItem{code: code, unpadded: unpadded})
		default:
			return nil, fmt.Errorf("there is no format code %%%c", code)
		}
	}
	return format, nil
}

func (f timeFormat) has(codes string) bool {
	return slices.ContainsFunc(f, func(item formatItem) bool { return strings.IndexByte(codes, item.code) >= 0 })
}

// A reading is a date and a time on some clock.
type reading struct {
	days, nanos      int64
	year, month, day int
	// offset is the seconds by which the zone is ahead of UTC.
	offset int64
	zone   string
}

func (r *reading) number(code byte) int64 {
	switch code {
	case 'Y':
		return int64(r.year)
	case 'y':
		return floorMod(int64(r.year), 100)
	case 'm':
		return int64(r.month)
	case 'd':
		return int64(r.day)
	case 'H':
		return r.nanos / int64(time.Hour)
	case 'I':
		return (r.nanos/int64(time.Hour)+11)%12 + 1
	case 'M':
		return r.nanos / int64(time.Minute) % 60
	case 'S':
		return r.nanos / 1e9 % 60
	case 'G':
		return isoYearOf(r.days)
	case 'V':
		return isoWeekOf(r.days)
	case 'U':
		return (dayOfYear(r.days) + 6 - weekdayOf(r.days)) / 7
	case 'W':
		return (dayOfYear(r.days) + 7 - isoWeekdayOf(r.days)) / 7
	case 'j':
		return dayOfYear(r.days)
	case 'u':
		return isoWeekdayOf(r.days)
	case 'w':
		return weekdayOf(r.days)
	}
	return r.nanos % 1e9 / int64(column.Pow10(9-int(codeDigits[code])).Lo)
}

func appendPadded(dst []byte, n int64, width uint8) []byte {
	switch u := uint64(n); {
	case width == 2 && u < 100:
		return append(dst, '0'+byte(u/10), '0'+byte(u%10))
	case width == 4 && u < 10000:
		return append(dst, '0'+byte(u/1000), '0'+byte(u/100%10), '0'+byte(u/10%10), '0'+byte(u%10))
	}
	for w := int(width) - 1; w > 0 && n >= 0 && n < int64(column.Pow10(w).Lo); w-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// nameFor returns the name of a weekday or month, shortened for a code in lower case.
func nameFor(code byte, n int) string {
	name := time.Weekday(n % 7).String()
	if code|0x20 == 'b' {
		name = time.Month(n).String()
	}
	if code >= 'a' {
		return name[:3]
	}
	return name
}

func (f timeFormat) append(dst []byte, r *reading) []byte {
	for _, item := range f {
		switch item.code {
		case 0:
			dst = append(dst, item.literal)
		case 'a', 'A':
			dst = append(dst, nameFor(item.code, int(weekdayOf(r.days)))...)
		case 'b', 'B':
			dst = append(dst, nameFor(item.code, r.month)...)
		case 'p':
			dst = append(dst, "AP"[r.number('H')/12], 'M')
		case 'Z':
			dst = append(dst, r.zone...)
		case 'z':
			minutes := max(r.offset, -r.offset) / 60
			if dst = appendPadded(append(dst, "+-"[uint64(r.offset)>>63]), minutes/60, 2); minutes%60 != 0 {
				dst = appendPadded(append(dst, ':'), minutes%60, 2)
			}
		default:
			width := codeDigits[item.code]
			if item.unpadded {
				width = 1
			}
			dst = appendPadded(dst, r.number(item.code), width)
		}
	}
	return dst
}

// overloads writes the argument at a position. The other, if there is one, is the format.
func (f timeFormat) overloads(arg, count int) (all []Scalar) {
	for _, t := range []column.Type{column.Date, column.Timestamp, column.TimestampNS, column.TimestampTZ} {
		params, ticks := repeated(column.Varchar, count), ticksPerDay(t)
		params[arg] = t
		nanosPerTick := 1000 * microsPerDay / ticks
		write := signature(column.Varchar, building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			var r reading
			at := c.ints(arg)[row]
			if t.Kind == column.KindTimestampTZ {
				wall := toWall(c.zone(), at)
				at, r.offset, r.zone = wall, (wall-at)/microsPerSecond, c.zone().String()
			}
			r.days, r.nanos = floorDiv(at, ticks), floorMod(at, ticks)*nanosPerTick
			r.year, r.month, r.day = column.CivilFromDays(r.days)
			return f.append(dst, &r), nil
		}), params...)
		write.ReadsEnv = t.Kind == column.KindTimestampTZ
		if t.Kind == column.KindTimestamp && !f.has("HIMSgfnp") {
			write = write.byDay(all[0])
		}
		all = append(all, write)
	}
	return all
}

func naming(code string) []Scalar { return timeFormat{{code: code[1]}}.overloads(0, 1) }

// strftime takes its arguments in either order.
func strftime(args []Arg, settings Settings) (Scalar, error) {
	arg := 0
	if len(args) == 2 && args[1].Type.Kind != column.KindVarchar && args[0].Type.Kind == column.KindVarchar {
		arg = 1
	}
	return configured(1-arg, "format", "", func(text string) ([]Scalar, error) {
		format, err := parseTimeFormat(text)
		return format.overloads(arg, 2), err
	})(args, settings)
}

func strptime(try bool) resolver {
	return configured(1, "format", "", func(text string) ([]Scalar, error) {
		format, err := parseTimeFormat(text)
		if err == nil && format.has("GUVW") {
			err = errors.New("reading week numbers is not supported")
		}
		result := column.Timestamp
		if format.has("zZ") {
			result = column.TimestampTZ
		}
		return []Scalar{signature(result, kernel{compute: func(c *call) error {
			out, in := column.Values[int64](c.out), c.texts(0)
			for _, i := range c.rows {
				var ok bool
				if out[i], ok = format.read(in.at(i)); !ok && try {
					c.out.SetNull(int(i))
				} else if !ok {
					return c.explain(i, errors.New("the text does not fit the format"))
				}
			}
			return nil
		}}, column.Varchar, column.Varchar).failsIf(!try)}, err
	})
}

// timeFields collects what a format reads.
type timeFields struct {
	year, month, day, dayOfYear, hour, minute, second, nanos, offset int64
	half                                                             byte // of the day: 'a', 'p' or zero
	zone                                                             *time.Location
}

// read returns the microseconds since 1970 that text spells.
func (f timeFormat) read(text []byte) (int64, bool) {
	fields, ok := timeFields{year: 1900, month: 1, day: 1}, true
	text = bytes.TrimSpace(text)
	for _, item := range f {
		if width := codeDigits[item.code%128]; width > 0 {
			n, count, rest := cutNumber(text, int(width))
			fields.set(item.code, n, count)
			text, ok = rest, count > 0
		} else if item.code == 0 && item.literal != ' ' && len(text) > 0 {
			text, ok = text[1:], text[0] == item.literal
		} else {
			text, ok = fields.read(item, text)
		}
		if !ok {
			return 0, false
		}
	}
	days, err := civilDate(fields.year, fields.month, fields.day)
	if fields.dayOfYear > 0 && !f.has("dmbB") {
		days += fields.dayOfYear - 1
	}
	if fields.half != 0 {
		if ok, fields.hour = fields.hour <= 12, fields.hour%12; fields.half == 'p' {
			fields.hour += 12
		}
	}
	seconds := fields.hour*3600 + fields.minute*60 + fields.second - fields.offset
	at := fromWall(fields.zone, days*microsPerDay+seconds*microsPerSecond+(fields.nanos+500)/1000)
	return at, ok && err == nil && len(text) == 0 && fields.hour < 24 && fields.minute < 60 && fields.second < 60 && fields.dayOfYear <= 366
}

// cutNumber reads up to that many digits.
func cutNumber(text []byte, most int) (n int64, count int, rest []byte) {
	for ; count < most && count < len(text) && text[count]-'0' < 10; count++ {
		n = n*10 + int64(text[count]-'0')
	}
	return n, count, text[count:]
}

func cutFolded(text []byte, prefix string) ([]byte, bool) {
	if len(text) < len(prefix) || !strings.EqualFold(string(text[:len(prefix)]), prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

// read takes a space, or a code that is no number.
func (t *timeFields) read(item formatItem, text []byte) (rest []byte, ok bool) {
	switch item.code {
	case 'a', 'A', 'b', 'B':
		for n := 1; n <= 12; n++ {
			if rest, ok = cutFolded(text, nameFor(item.code, n)); ok {
				if item.code|0x20 == 'b' {
					t.month = int64(n)
				}
				break
			}
		}
		return rest, ok
	case 'p':
		if rest, ok = cutFolded(text, "am"); ok {
			t.half = 'a'
			return rest, true
		}
		t.half = 'p'
		return cutFolded(text, "pm")
	case 'z':
		return t.readOffset(text)
	case 'Z':
		rest = bytes.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
		zone, err := column.LoadZone(string(text[:len(text)-len(rest)]))
		t.zone = zone
		return rest, err == nil
	}
	for len(text) > 0 && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	return text, item.literal == ' '
}

func (t *timeFields) set(code byte, n int64, digits int) {
	switch code {
	case 'Y':
		t.year = n
	case 'y':
		t.year = 1969 + (n+31)%100
	case 'm':
		t.month = n
	case 'd':
		t.day = n
	case 'j':
		t.dayOfYear = n
	case 'H', 'I':
		t.hour = n
	case 'M':
		t.minute = n
	case 'S':
		t.second = n
	case 'g', 'f', 'n':
		t.nanos = n * int64(column.Pow10(9-digits).Lo)
	}
}

func (t *timeFields) readOffset(text []byte) (rest []byte, ok bool) {
	if rest, ok = cutFolded(text, "z"); ok || len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return rest, ok
	}
	hours, count, rest := cutNumber(text[1:], 2)
	minutes, _, rest := cutNumber(bytes.TrimPrefix(rest, []byte(":")), 2)
	if t.offset = hours*3600 + minutes*60; text[0] == '-' {
		t.offset = -t.offset
	}
	return rest, count == 2
}
