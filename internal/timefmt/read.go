package timefmt

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
)

// The errors are made once, since a file's dates are tried in many formats.
var (
	errMismatch = errors.New("the text does not fit the format")
	errNoSuch   = errors.New("there is no such date or time")
)

// Parse reads all of text but for spaces around it. Every format also takes epoch and the infinities.
// The format must pass CheckReadable.
func (f *Format) Parse(text []byte) (column.Moment, error) {
	m, rest, err := f.ParsePrefix(text)
	if err == nil && len(skipSpace(rest)) == 0 {
		return m, nil
	}
	if m, ok := column.ParseNamedMoment(text); ok {
		return m, nil
	}
	if err == nil {
		err = errMismatch
	}
	return column.Moment{}, err
}

// ParsePrefix reads the start of text, and returns the rest. What the format lacks is taken from 1900-01-01 00:00.
func (f *Format) ParsePrefix(text []byte) (m column.Moment, rest []byte, err error) {
	t := fields{year: 1900, forFiles: f.ForFiles}
	text = skipSpace(text)
	spaced := true // what was read last was the start or a space
	for _, it := range f.items {
		var ok bool
		switch {
		case it.code != 0 && codeDigits[it.code] > 0:
			text, ok = t.readNumber(it.code, text)
		case it.code != 0:
			text, ok = t.readWord(it.code, text)
		case isSpace(it.literal):
			rest := skipSpace(text)
			if !spaced && len(rest) == len(text) && len(text) > 0 {
				return m, nil, errMismatch
			}
			text, spaced = rest, true
			continue
		case len(text) > 0 && text[0] == it.literal:
			text, ok = text[1:], true
		}
		if !ok {
			return m, nil, errMismatch
		}
		spaced = false
	}
	m, err = t.moment()
	return m, text, err
}

// fields collects what a format reads. The month, the day and the day of the year are zero until then.
type fields struct {
	year, month, day, dayOfYear         int
	hour, minute, second, nanos, offset int64
	zone                                []byte
	half                                byte // of the day: 'a', 'p' or zero
	hasTime, hasOffset, outOfRange      bool
	forFiles                            bool
}

func (t *fields) readNumber(code byte, text []byte) (rest []byte, ok bool) {
	width := int(codeDigits[code])
	n, digits, rest := cutNumber(text, width)
	least, most := int64(0), n
	switch code {
	case 'Y':
		t.year = int(n)
		return rest, digits == width || digits > 0 && !t.forFiles
	case 'y':
		t.year = 1969 + int(n+31)%100
		return rest, digits == width || digits > 0 && !t.forFiles
	case 'm':
		t.month, least = int(n), 1
	case 'd':
		t.day, least = int(n), 1
	case 'j':
		t.dayOfYear, least = int(n), 1
	case 'u':
		least, most = 1, 7
	case 'w':
		most = 6
	case 'H':
		t.hour, t.hasTime, most = n, true, 23
	case 'I':
		t.hour, t.hasTime, least, most = n, true, 1, 12
	case 'M':
		t.minute, t.hasTime, most = n, true, 59
	case 'S':
		t.second, t.hasTime, most = n, true, 59
	case 'g', 'f', 'n':
		t.nanos, t.hasTime = n*nanosPerUnit[digits], true
	}
	t.outOfRange = t.outOfRange || n < least || n > most
	return rest, digits > 0
}

func (t *fields) readWord(code byte, text []byte) (rest []byte, ok bool) {
	switch code {
	case 'a', 'A':
		_, rest, ok = t.cutName(code, 7, text)
	case 'b', 'B':
		t.month, rest, ok = t.cutName(code, 12, text)
	case 'p':
		if rest, ok = cutFolded(text, "am"); !ok {
			rest, ok = cutFolded(text, "pm")
		}
		if ok {
			t.half = text[0] | 0x20
		}
	case 'z':
		t.offset, rest, ok = cutOffset(text)
		t.hasOffset = true
	default:
		rest = bytes.TrimLeftFunc(text, inZoneName)
		t.zone = text[:len(text)-len(rest)]
		ok = len(t.zone) > 0
	}
	return rest, ok
}

// cutName reads the name of one of so many weekdays or months, and returns its number.
func (t *fields) cutName(code byte, count int, text []byte) (n int, rest []byte, ok bool) {
	if len(text) < 3 {
		return 0, nil, false
	}
	for n = 1; n <= count; n++ {
		name := nameFor(code&^0x20, n)
		if text[0]|0x20 != name[0]|0x20 || text[1]|0x20 != name[1] || text[2]|0x20 != name[2] {
			continue
		}
		short := code >= 'a'
		if rest, ok = cutFolded(text, name); ok && (!short || t.forFiles) {
			return n, rest, true
		}
		return n, text[3:], short || t.forFiles
	}
	return 0, nil, false
}

func (t *fields) moment() (m column.Moment, err error) {
	month, day := max(t.month, 1), max(t.day, 1)
	if t.outOfRange || !column.IsDate(t.year, month, day) || t.half != 0 && t.hour > 12 {
		return m, errNoSuch
	}
	m.Days = column.DaysFromCivil(t.year, month, day)
	if t.dayOfYear > 0 {
		m.Days = column.DaysFromCivil(t.year, 1, 1) + int64(t.dayOfYear) - 1
		year, month, day := column.CivilFromDays(m.Days)
		if year != t.year || t.month != 0 && t.month != month || t.day != 0 && t.day != day {
			return m, errNoSuch
		}
	}
	switch t.half {
	case 'a':
		t.hour %= 12
	case 'p':
		t.hour = t.hour%12 + 12
	}
	seconds := (t.hour*60+t.minute)*60 + t.second
	m.Nanos, m.HasTime = seconds*1e9+t.nanos, t.hasTime || t.half != 0
	m.Offset, m.HasZone = t.offset, t.hasOffset || t.zone != nil
	if t.zone != nil && !t.hasOffset { // an offset also tells apart the hours that a zone's clocks show twice
		var zone *time.Location
		zone, err = column.LoadZone(string(t.zone))
		m.Offset = column.WallClockOffset(zone, m.Days*86400+seconds)
	}
	return m, err
}

// cutNumber reads up to that many digits.
func cutNumber(text []byte, most int) (n int64, digits int, rest []byte) {
	for ; digits < most && digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(text[digits]-'0')
	}
	return n, digits, text[digits:]
}

// cutOffset reads Z, or a sign and HH, HHMM, HH:MM or HH:MM:SS, as seconds.
func cutOffset(text []byte) (offset int64, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		rest, ok = cutFolded(text, "z")
		return 0, rest, ok
	}
	hours, digits, rest := cutNumber(text[1:], 2)
	offset, ok = hours*3600, digits == 2
	for _, unit := range [...]int64{60, 1} {
		after, colon := bytes.CutPrefix(rest, []byte(":"))
		n, digits, after := cutNumber(after, 2)
		if digits < 2 || unit == 1 && !colon {
			break
		}
		offset, rest, ok = offset+n*unit, after, ok && n < 60
	}
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest, ok
}

func cutFolded(text []byte, prefix string) ([]byte, bool) {
	if len(text) < len(prefix) || !strings.EqualFold(string(text[:len(prefix)]), prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

func inZoneName(r rune) bool {
	return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("/_+-", r)
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func skipSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}
