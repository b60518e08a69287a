package column

import (
	"time"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// A Moment is a date as it was written, with perhaps a time of day and a zone.
type Moment struct {
	Days, Nanos      int64 // since 1970, and since midnight
	Offset           int64 // seconds ahead of UTC
	HasTime, HasZone bool
	// Infinite is 1 for infinity and -1 for -infinity, and then the other fields are zero.
	Infinite int8
}

// As returns the number that a DATE or a kind of timestamp holds for m, and whether it fits.
// Only TIMESTAMPTZ heeds m's zone, and takes the one given where m has none.
func (m Moment) As(kind Kind, zone *time.Location) (int64, bool) {
	t := Type{Kind: kind}
	if m.Infinite != 0 {
		return int64(m.Infinite) * t.Infinity(), true
	}
	if kind == KindDate {
		return m.Days, t.InfinitySign(m.Days) == 0
	}
	seconds, fraction, perSecond := m.Days*calendar.SecondsPerDay+m.Nanos/calendar.NanosPerSecond, m.Nanos%calendar.NanosPerSecond, int64(calendar.NanosPerSecond)
	switch {
	case kind != KindTimestampTZ:
	case m.HasZone:
		seconds -= m.Offset
	default:
		seconds -= calendar.WallClockOffset(zone, seconds)
	}
	if kind != KindTimestampNS {
		fraction, perSecond = fraction/1000, calendar.MicrosPerSecond
	}
	if -9e9 < seconds && seconds < 9e9 {
		return seconds*perSecond + fraction, true
	}
	held, _ := Int128From(seconds).Mul(Int128From(perSecond))
	held, _ = held.Add(Int128From(fraction))
	n, fits := held.Int64()
	lo, hi := t.FiniteRange()
	return n, fits && lo <= n && n <= hi
}

// Set undoes As: it takes apart a DATE or a timestamp, and a TIMESTAMPTZ on the clocks of the zone.
// It works in place, since copying a Moment costs as much as making one.
func (m *Moment) Set(t Type, held int64, zone *time.Location) {
	*m = Moment{}
	var seconds, nanos int64
	switch sign := t.InfinitySign(held); {
	case sign != 0:
		m.Infinite = int8(sign)
		return
	case t.Kind == KindDate:
		m.Days = held
		return
	case t.Kind == KindTimestampNS:
		seconds, nanos = calendar.FloorDivide(held, calendar.NanosPerSecond)
	default:
		seconds, nanos = calendar.FloorDivide(held, calendar.MicrosPerSecond)
		nanos *= 1000
	}
	if t.Kind == KindTimestampTZ {
		m.Offset, m.HasZone = calendar.ZoneOffset(zone, seconds), true
	}
	m.Days, seconds = calendar.FloorDivide(seconds+m.Offset, calendar.SecondsPerDay)
	m.Nanos, m.HasTime = seconds*calendar.NanosPerSecond+nanos, true
}

// parseDate returns the days since 1970 of what ParseMoment reads.
func parseDate(text []byte) (int64, bool) {
	if days, ok := textform.ParseISODate(text); ok {
		return days, true
	}
	m, ok := ParseMoment(text)
	days, fits := m.As(KindDate, nil)
	return days, ok && fits
}

// ParseMoment reads a date with the year first, then perhaps a time after a space or T, then
// perhaps Z, an offset or the name of a zone. It also reads epoch and the infinities.
func ParseMoment(text []byte) (m Moment, ok bool) {
	c := textform.NewCursor(text)
	if m.Days, ok = c.Date(); !ok {
		return ParseNamedMoment(text)
	}
	if c.Done() {
		return m, true
	}
	if !c.Accept('T') && !c.Accept(' ') {
		return m, false
	}
	c.SkipSpace()
	if m.Nanos, m.HasTime = c.TimeOfDay(); !m.HasTime || c.Done() {
		return m, m.HasTime
	}
	m.Offset, m.HasZone = c.Zone(m.Days*calendar.SecondsPerDay + m.Nanos/calendar.NanosPerSecond)
	return m, m.HasZone
}

// ParseNamedMoment reads epoch and the infinities.
func ParseNamedMoment(text []byte) (Moment, bool) {
	if textform.IsWord(textform.Trim(text), "epoch") {
		return Moment{HasZone: true}, true
	}
	sign := textform.ParseInfinity(text)
	return Moment{Infinite: int8(sign)}, sign != 0
}

// parseTimeOfDay serves the cast to TIME, which drops a date or a zone.
func parseTimeOfDay(text []byte) (int64, bool) {
	c := textform.NewCursor(text)
	nanos, ok := c.TimeOfDay()
	if !ok {
		m, ok := ParseMoment(text)
		return m.Nanos / 1000, ok && m.Infinite == 0
	}
	if !c.Done() {
		_, ok = c.Zone(0)
	}
	return nanos / 1000, ok
}

// momentFormatter serves DATE and the timestamps.
func momentFormatter(t Type, zone *time.Location) Formatter {
	infinity := t.Infinity()
	return func(dst []byte, v *Vector, row int) []byte {
		held := v.Int(row)
		switch {
		case held <= -infinity || held >= infinity:
			return textform.AppendInfinity(dst, t.InfinitySign(held))
		case t.Kind == KindDate:
			return textform.AppendDate(dst, held)
		case t.Kind == KindTimestamp:
			return textform.AppendTimestamp(dst, held)
		case t.Kind == KindTimestampNS:
			return textform.AppendTimestampNS(dst, held)
		}
		return textform.AppendTimestampTZ(dst, held, zone)
	}
}
