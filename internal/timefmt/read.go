package timefmt

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/zoneinfo"
)

// The errors are made once, since a file's dates are tried in many formats.
var (
	errMismatch = sqlstate.InvalidDatetimeFormat.New("the text does not fit the format")
	errWeeks    = sqlstate.InvalidDatetimeFormat.New("the format mixes ways to name a day; use %G with %V, or %Y with one of %U, %W, %j and %m")
	errNoSuch   = sqlstate.DatetimeFieldOverflow.New("there is no such date or time")
)

// Parse reads all of text, but for spaces around it, into m. Every format also takes epoch and the infinities.
func (f *Format) Parse(m *column.Moment, text []byte) error {
	rest, err := f.ParsePrefix(m, text)
	if err == nil && len(skipSpace(rest)) == 0 {
		return nil
	}
	var named bool
	if *m, named = column.ParseNamedMoment(text); named {
		return nil
	}
	return cmp.Or(err, errMismatch)
}

// ParsePrefix reads the start of text into m, and returns the rest. What the format lacks is taken from 1900-01-01 00:00.
func (f *Format) ParsePrefix(m *column.Moment, text []byte) (rest []byte, err error) {
	if f.mixesWeeks {
		return nil, errWeeks
	}
	t := fields{forFiles: f.ForFiles, weeks: f.weeks}
	t.values[year], t.values[week], t.values[weekday] = 1900, 1, -1
	text = skipSpace(text)
	for i := range f.items {
		ok := false
		switch it := &f.items[i]; {
		case it.digits > 0:
			n, digits, rest := cutNumber(text, int(it.digits))
			if digits == 0 || digits < int(it.digits) && it.field == year && f.ForFiles {
				return nil, errMismatch
			}
			if n < int64(it.least) || n > int64(it.most) {
				return nil, errNoSuch
			}
			if it.field == nanos {
				n *= nanosPerUnit[digits]
			} else if it.code == 'y' {
				n = 1969 + (n+31)%100
			}
			t.values[it.field], text, ok = n, rest, true
		case it.code != 0:
			text, ok = t.readWord(it.code, text)
		case isSpace(it.literal):
			// At either end, and after another, a space has been skipped already.
			rest := skipSpace(text)
			text, ok = rest, len(rest) < len(text) || len(text) == 0 || i == 0 || isSpace(f.items[i-1].literal)
		case len(text) > 0 && text[0] == it.literal:
			text, ok = text[1:], true
		}
		if !ok {
			return nil, errMismatch
		}
	}
	*m = column.Moment{HasTime: f.hasTime, HasZone: f.hasZone}
	return text, t.complete(m)
}

// fields collects what a format reads. The month, the day and the day of the year are zero until then.
type fields struct {
	values              [fieldCount]int64
	offset              int64
	zone                []byte
	half                byte // of the day: 'a', 'p' or zero
	weeks               byte // as in Format
	hasOffset, forFiles bool
}

func (t *fields) readWord(code byte, text []byte) (rest []byte, ok bool) {
	switch code {
	case 'a', 'A':
		t.values[weekday], rest, ok = t.cutName(code, 7, text)
	case 'b', 'B':
		t.values[month], rest, ok = t.cutName(code, 12, text)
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
func (t *fields) cutName(code byte, count int64, text []byte) (n int64, rest []byte, ok bool) {
	if len(text) < 3 {
		return 0, nil, false
	}
	for n = 1; n <= count; n++ {
		name := nameFor(code&^0x20, int(n))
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

// complete checks that the fields agree, and sets the date, time and offset of m.
func (t *fields) complete(m *column.Moment) error {
	v := &t.values
	y, mo, d := int(v[year]), int(max(v[month], 1)), int(max(v[day], 1))
	if !calendar.IsDate(y, mo, d) || t.half != 0 && v[hour] > 12 {
		return errNoSuch
	}
	m.Days = calendar.DaysFromCivil(y, mo, d)
	if v[dayOfYear] > 0 {
		m.Days = calendar.DaysFromCivil(y, 1, 1) + v[dayOfYear] - 1
		if itsYear, itsMonth, itsDay := calendar.CivilFromDays(m.Days); itsYear != y || v[month] != 0 && itsMonth != mo || v[day] != 0 && itsDay != d {
			return errNoSuch
		}
	}
	if t.weeks != 0 {
		var ok bool
		if m.Days, ok = dayInWeek(t.weeks, y, v[week], v[weekday]); !ok {
			return errNoSuch
		}
	}
	switch t.half {
	case 'a':
		v[hour] %= 12
	case 'p':
		v[hour] = v[hour]%12 + 12
	}
	m.Nanos, m.Offset = ((v[hour]*60+v[minute])*60+v[second])*1e9+v[nanos], t.offset
	if t.zone == nil || t.hasOffset { // an offset also tells apart the hours that a zone's clocks show twice
		return nil
	}
	zone, err := zoneinfo.Load(string(t.zone))
	m.Offset = calendar.WallClockOffset(zone, m.Instant())
	return err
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
