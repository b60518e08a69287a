package timefmt

import (
	"strconv"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// Formatter returns what writes a DATE or a timestamp in the format. The zone, nil for UTC, serves TIMESTAMPTZ.
func (f *Format) Formatter(t column.Type, zone *time.Location) column.Formatter {
	zoneName := ""
	if t.Kind == column.KindTimestampTZ {
		zoneName = zone.String()
	}
	return func(dst []byte, v *column.Vector, row int) []byte {
		r := reading{zone: zoneName}
		r.Set(t, v.Int(row), zone)
		if r.Infinite != 0 {
			return textform.AppendInfinity(dst, int64(r.Infinite))
		}
		r.year, r.month, r.day = calendar.CivilFromDays(r.Days)
		return f.append(dst, &r)
	}
}

// A reading is a date and a time on some clock.
type reading struct {
	column.Moment
	year, month, day int
	zone             string
}

func (f *Format) append(dst []byte, r *reading) []byte {
	for i := range f.items {
		it := &f.items[i]
		switch it.code {
		case 0:
			dst = append(dst, it.literal)
		case 'a', 'A':
			dst = append(dst, nameFor(it.code, int(Weekday(r.Days)))...)
		case 'b', 'B':
			dst = append(dst, nameFor(it.code, r.month)...)
		case 'p':
			dst = append(dst, "AP"[r.number('H')/12], 'M')
		case 'Z':
			dst = append(dst, r.zone...)
		case 'z':
			dst = textform.AppendOffset(dst, r.Offset)
		default:
			n, width := r.number(it.code), it.digits
			if it.field == nanos {
				n /= nanosPerUnit[width]
			}
			if it.unpadded {
				width = 1
			}
			if u := uint64(n); width == 2 && u < 100 { // most are such, and spared a call
				dst = append(dst, '0'+byte(u/10), '0'+byte(u%10))
			} else {
				dst = appendPadded(dst, n, width)
			}
		}
	}
	return dst
}

// number returns the value of a numeric strftime code.
func (r *reading) number(code byte) int64 {
	switch code {
	case 'Y':
		return int64(r.year)
	case 'y':
		return int64(max(r.year, -r.year) % 100)
	case 'm':
		return int64(r.month)
	case 'd':
		return int64(r.day)
	case 'H':
		return r.Nanos / int64(time.Hour)
	case 'I':
		return (r.Nanos/int64(time.Hour)+11)%12 + 1
	case 'M':
		return r.Nanos / int64(time.Minute) % 60
	case 'S':
		return r.Nanos / 1e9 % 60
	case 'G':
		return ISOYear(r.Days)
	case 'V':
		return ISOWeek(r.Days)
	case 'U':
		return (DayOfYear(r.Days) + 6 - Weekday(r.Days)) / 7
	case 'W':
		return (DayOfYear(r.Days) + 7 - ISOWeekday(r.Days)) / 7
	case 'j':
		return DayOfYear(r.Days)
	case 'u':
		return ISOWeekday(r.Days)
	case 'w':
		return Weekday(r.Days)
	}
	return r.Nanos % 1e9
}

func appendPadded(dst []byte, n int64, width uint8) []byte {
	if u := uint64(n); width == 4 && u < 10000 {
		return append(dst, '0'+byte(u/1000), '0'+byte(u/100%10), '0'+byte(u/10%10), '0'+byte(u%10))
	}
	for w := int(width) - 1; w > 0 && n >= 0 && n < int64(column.Pow10(w).Lo); w-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
