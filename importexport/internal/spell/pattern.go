package spell

import (
	"bytes"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// A Pattern is a spelling of dates in the manner of strftime.
type Pattern []patternPart

// A patternPart is a literal byte, or the letter of a specifier.
type patternPart struct {
	literal, letter byte
	unpadded        bool
}

const patternLetters = "YymdHIMSfgnpbBaAz"

// The parts of a date, as a pattern reads and writes them.
const (
	year = iota
	month
	day
	hour
	minute
	second
	nanos
	dateParts
)

// numberSpecifiers gives the part that each numeric specifier stands for, and its digits.
var numberSpecifiers = [128]struct{ part, digits int }{
	'Y': {year, 4}, 'y': {year, 2}, 'm': {month, 2}, 'd': {day, 2}, 'H': {hour, 2}, 'I': {hour, 2},
	'M': {minute, 2}, 'S': {second, 2}, 'g': {nanos, 3}, 'f': {nanos, 6}, 'n': {nanos, 9},
}

func compilePattern(text string) (p Pattern, ok bool) {
	text = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(text)
	for text != "" {
		rest, specifier := strings.CutPrefix(text, "%")
		if !specifier || strings.HasPrefix(rest, "%") {
			p, text = append(p, patternPart{literal: rest[0]}), rest[1:]
			continue
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" || strings.IndexByte(patternLetters, rest[0]) < 0 {
			return nil, false
		}
		p, text = append(p, patternPart{letter: rest[0], unpadded: unpadded}), rest[1:]
	}
	return p, true
}

func patterns(texts ...string) []Pattern {
	compiled := make([]Pattern, len(texts))
	for i, text := range texts {
		compiled[i], _ = compilePattern(text)
	}
	return compiled
}

// PatternOption returns the pattern that an option gives, or nil.
func PatternOption(o *format.Options, names ...string) Pattern {
	p, ok := compilePattern(o.Text("", names...))
	if !ok {
		o.Fail(names[0], "takes only the specifiers %%F, %%T, %%%s", strings.Join(strings.Split(patternLetters, ""), ", %"))
	}
	return p
}

// parse reads the start of text, and returns the rest.
func (p Pattern) parse(text []byte) (m column.Moment, rest []byte, ok bool) {
	parts, half := [dateParts]int{year: 1900, month: 1, day: 1}, -1
	for _, part := range p {
		switch part.letter {
		case 0:
			if ok = len(text) > 0 && text[0] == part.literal; ok {
				text = text[1:]
			}
		case 'b', 'B':
			parts[month], text, ok = cutName(text, 1, 12, func(i int) string { return time.Month(i).String() })
		case 'a', 'A':
			_, text, ok = cutName(text, 0, 6, func(i int) string { return time.Weekday(i).String() })
		case 'p':
			half, text, ok = cutName(text, 0, 1, func(i int) string { return [...]string{"AM", "PM"}[i] })
		case 'z':
			m.Offset, text, ok = cutOffset(text)
			m.HasZone = true
		default:
			index := numberSpecifiers[part.letter].part
			parts[index], text, ok = cutNumber(text, part.letter)
			m.HasTime = m.HasTime || index >= hour
		}
		if !ok {
			return m, nil, false
		}
	}
	if half >= 0 {
		ok, parts[hour] = parts[hour] <= 12, parts[hour]%12+12*half
	}
	if !ok || !column.IsDate(parts[year], parts[month], parts[day]) || parts[hour] > 23 || parts[minute] > 59 || parts[second] > 59 {
		return m, nil, false
	}
	m.Days = column.DaysFromCivil(parts[year], parts[month], parts[day])
	m.Nanos = int64((parts[hour]*60+parts[minute])*60+parts[second])*1e9 + int64(parts[nanos])
	return m, text, true
}

func cutDigits(text []byte, most int) (n, digits int) {
	for ; digits < min(most, len(text)) && IsDigit(text[digits]); digits++ {
		n = n*10 + int(text[digits]-'0')
	}
	return n, digits
}

func cutNumber(text []byte, letter byte) (int, []byte, bool) {
	specifier := numberSpecifiers[letter]
	n, digits := cutDigits(text, specifier.digits)
	switch {
	case specifier.part == nanos:
		n *= int(column.Pow10(9 - digits).Lo)
	case letter == 'y' && n < 69:
		n += 2000
	case letter == 'y':
		n += 1900
	}
	return n, text[digits:], digits == specifier.digits || digits > 0 && specifier.part != year
}

// cutName reads a name, whole or as its first three letters, and returns its number.
func cutName(text []byte, first, last int, nameOf func(int) string) (int, []byte, bool) {
	letters := 0
	for letters < len(text) && IsLetter(text[letters]) {
		letters++
	}
	for i := first; i <= last && letters > 1; i++ {
		if name := nameOf(i); (letters == len(name) || letters == 3 && len(name) > 3) && bytes.EqualFold(text[:letters], []byte(name[:letters])) {
			return i, text[letters:], true
		}
	}
	return 0, nil, false
}

func cutOffset(text []byte) (int64, []byte, bool) {
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		rest, ok := bytes.CutPrefix(text, []byte("Z"))
		return 0, rest, ok
	}
	hours, digits := cutDigits(text[1:], 2)
	rest := bytes.TrimPrefix(text[1+digits:], []byte(":"))
	minutes, more := cutDigits(rest, 2)
	offset := int64(hours*3600 + minutes*60)
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest[more:], digits == 2 && more != 1
}

// Formatter returns what writes a DATE or a timestamp in the pattern.
func (p Pattern) Formatter(t column.Type, zone *time.Location) column.Formatter {
	if zone == nil || t.Kind != column.KindTimestampTZ {
		zone = time.UTC
	}
	return func(dst []byte, v *column.Vector, row int) []byte {
		instant := time.UnixMicro(v.Int(row))
		switch t.Kind {
		case column.KindDate:
			instant = time.Unix(v.Int(row)*86400, 0)
		case column.KindTimestampNS:
			instant = time.Unix(0, v.Int(row))
		}
		return p.append(dst, instant.In(zone))
	}
}

var goLayouts = [128]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'H': "15", 'I': "03", 'M': "04", 'S': "05", 'g': ".000", 'f': ".000000",
	'n': ".000000000", 'p': "PM", 'b': "Jan", 'B': "January", 'a': "Mon", 'A': "Monday", 'z': "-07:00",
}

func (p Pattern) append(dst []byte, instant time.Time) []byte {
	for _, part := range p {
		if part.letter == 0 {
			dst = append(dst, part.literal)
			continue
		}
		start := len(dst)
		dst = instant.AppendFormat(dst, goLayouts[part.letter])
		if dst[start] == '.' || part.unpadded && dst[start] == '0' {
			dst = append(dst[:start], dst[start+1:]...)
		}
	}
	return dst
}
