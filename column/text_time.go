package column

import (
	"encoding/binary"
	"time"
)

const nanosPerSecond = 1_000_000_000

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
	seconds, fraction, perSecond := m.Days*secondsPerDay+m.Nanos/nanosPerSecond, m.Nanos%nanosPerSecond, int64(nanosPerSecond)
	switch {
	case kind != KindTimestampTZ:
	case m.HasZone:
		seconds -= m.Offset
	default:
		seconds -= WallClockOffset(zone, seconds)
	}
	if kind != KindTimestampNS {
		fraction, perSecond = fraction/1000, microsPerSecond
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
		seconds, nanos = floorDivide(held, nanosPerSecond)
	default:
		seconds, nanos = floorDivide(held, microsPerSecond)
		nanos *= 1000
	}
	if t.Kind == KindTimestampTZ {
		m.Offset, m.HasZone = ZoneOffset(zone, seconds), true
	}
	m.Days, seconds = floorDivide(seconds+m.Offset, secondsPerDay)
	m.Nanos, m.HasTime = seconds*nanosPerSecond+nanos, true
}

// ParseISODate reads exactly YYYY-MM-DD, as days since 1970.
func ParseISODate(text []byte) (int64, bool) {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	word := binary.LittleEndian.Uint64(text)
	digits := (word&0xffffffff | word>>8&0xffff00000000 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48) ^ eightZeros
	if (digits|(digits+0x0606060606060606))&0xf0f0f0f0f0f0f0f0 != 0 {
		return 0, false
	}
	pairs := digits*10 + digits>>8
	year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff)
	return DaysFromCivil(year, month, day), IsDate(year, month, day)
}

// IsDate reports whether a day exists.
func IsDate(year, month, day int) bool {
	return uint(month-1) < 12 && (uint(day-1) < 28 || day > 0 && day <= DaysInMonth(year, month))
}

// parseDate returns the days since 1970 of what ParseMoment reads.
func parseDate(text []byte) (int64, bool) {
	if days, ok := ParseISODate(text); ok {
		return days, true
	}
	m, ok := ParseMoment(text)
	days, fits := m.As(KindDate, nil)
	return days, ok && fits
}

// ParseMoment reads a date with the year first, then perhaps a time after a space or T, then
// perhaps Z, an offset or the name of a zone. It also reads epoch and the infinities.
func ParseMoment(text []byte) (m Moment, ok bool) {
	c := textCursor{text: trimText(text)}
	if m.Days, ok = c.date(); !ok {
		return ParseNamedMoment(text)
	}
	if c.done() {
		return m, true
	}
	if !c.accept('T') && !c.accept(' ') {
		return m, false
	}
	c.skipSpace()
	if m.Nanos, m.HasTime = c.timeOfDay(); !m.HasTime || c.done() {
		return m, m.HasTime
	}
	m.Offset, m.HasZone = c.zone(m.Days*secondsPerDay + m.Nanos/nanosPerSecond)
	return m, m.HasZone
}

// ParseNamedMoment reads epoch and the infinities.
func ParseNamedMoment(text []byte) (Moment, bool) {
	if spellsWord(trimText(text), "epoch") {
		return Moment{HasZone: true}, true
	}
	sign := ParseInfinity(text)
	return Moment{Infinite: int8(sign)}, sign != 0
}

// ParseTime reads H:MM, with perhaps seconds and a fraction, as nanoseconds since midnight.
func ParseTime(text []byte) (int64, bool) {
	c := textCursor{text: trimText(text)}
	nanos, ok := c.timeOfDay()
	return nanos, ok && c.done()
}

// parseTimeOfDay serves the cast to TIME, which drops a date or a zone.
func parseTimeOfDay(text []byte) (int64, bool) {
	c := textCursor{text: trimText(text)}
	nanos, ok := c.timeOfDay()
	if !ok {
		m, ok := ParseMoment(text)
		return m.Nanos / 1000, ok && m.Infinite == 0
	}
	if !c.done() {
		_, ok = c.zone(0)
	}
	return nanos / 1000, ok
}

func (c *textCursor) date() (int64, bool) {
	if len(c.text) > 10 && (c.text[10] == 'T' || len(c.text) > 11 && c.text[10] == ' ' && c.text[11] != '(') {
		if days, ok := ParseISODate(c.text[:10]); ok {
			c.at = 10
			return days, true
		}
	}
	negative := c.accept('-')
	year, ok := c.number(2, 7)
	separator := c.peek()
	if !ok || separator != '-' && separator != '/' && separator != ' ' && separator != '\\' {
		return 0, false
	}
	c.at++
	month, _ := c.number(1, 2)
	if !c.accept(separator) {
		return 0, false
	}
	day, _ := c.number(1, 2)
	switch {
	case negative:
		year = -year
	case year > 0 && c.acceptWord(" (bc)"):
		year = 1 - year
	}
	return DaysFromCivil(int(year), int(month), int(day)), IsDate(int(year), int(month), int(day))
}

func (c *textCursor) timeOfDay() (int64, bool) {
	hours, ok := c.number(1, 2)
	nanos, valid := c.minutesAndSeconds()
	nanos += hours * 3600 * nanosPerSecond
	return nanos, ok && valid && nanos <= secondsPerDay*nanosPerSecond
}

// minutesAndSeconds reads what follows the hours of a time, as nanoseconds.
func (c *textCursor) minutesAndSeconds() (int64, bool) {
	if !c.accept(':') {
		return 0, false
	}
	minutes, ok := c.number(1, 2)
	var seconds, fraction int64
	if ok && c.accept(':') {
		seconds, ok = c.number(1, 2)
		fraction = c.fraction()
	}
	return (minutes*60+seconds)*nanosPerSecond + fraction, ok && minutes < 60 && seconds < 60
}

// zone reads the rest of the text as a zone, and returns its offset at a reading of its clocks.
func (c *textCursor) zone(reading int64) (offset int64, ok bool) {
	c.skipSpace()
	rest, sign := c.text[c.at:], c.peek()
	switch {
	case spellsWord(rest, "z"), spellsWord(rest, "utc"):
		return 0, true
	case sign|0x20-'a' < 26 && isTextSpace(c.text[c.at-1]):
		zone, err := LoadZone(string(rest))
		return WallClockOffset(zone, reading), err == nil
	case !c.accept('+') && !c.accept('-'):
		return 0, false
	}
	for _, unit := range [...]int64{3600, 60, 1} {
		n, ok := c.number(2, 2)
		if !ok || n >= 60 {
			return 0, false
		}
		if offset += n * unit; c.done() {
			break
		}
		c.accept(':')
	}
	if sign == '-' {
		offset = -offset
	}
	return offset, c.done()
}

// momentFormatter serves DATE and the timestamps.
func momentFormatter(t Type, zone *time.Location) Formatter {
	return func(dst []byte, v *Vector, row int) []byte {
		held := v.Int(row)
		switch sign := t.InfinitySign(held); {
		case sign != 0:
			return AppendInfinity(dst, sign)
		case t.Kind == KindDate:
			return appendDate(dst, held)
		case t.Kind == KindTimestamp:
			return appendTimestamp(dst, held)
		case t.Kind == KindTimestampNS:
			return appendTimestampNS(dst, held)
		}
		return appendTimestampTZ(dst, held, zone)
	}
}

// appendDate appends the date that lies that many days after 1970-01-01.
func appendDate(dst []byte, days int64) []byte {
	year, month, day := CivilFromDays(days)
	dst = appendPadded(dst, uint64(max(year, 1-year)), 4)
	dst = appendPair(appendPair(dst, '-', uint32(month)), '-', uint32(day))
	if year <= 0 {
		dst = append(dst, " (BC)"...)
	}
	return dst
}

// appendTime appends microseconds since midnight.
func appendTime(dst []byte, micros int64) []byte {
	return appendClock(dst, uint64(micros)/microsPerSecond, uint64(micros)%microsPerSecond*1000)
}

func appendClock(dst []byte, seconds, nanos uint64) []byte {
	dst = appendPadded(dst, seconds/3600, 2)
	dst = appendPair(appendPair(dst, ':', uint32(seconds/60%60)), ':', uint32(seconds%60))
	if nanos == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), nanos, 9)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendInstant(dst []byte, seconds, nanos int64) []byte {
	days, seconds := floorDivide(seconds, secondsPerDay)
	return appendClock(append(appendDate(dst, days), ' '), uint64(seconds), uint64(nanos))
}

// appendTimestamp appends microseconds since 1970.
func appendTimestamp(dst []byte, micros int64) []byte {
	seconds, micros := floorDivide(micros, microsPerSecond)
	return appendInstant(dst, seconds, micros*1000)
}

func appendTimestampNS(dst []byte, nanos int64) []byte {
	seconds, nanos := floorDivide(nanos, nanosPerSecond)
	return appendInstant(dst, seconds, nanos)
}

func appendTimestampTZ(dst []byte, micros int64, zone *time.Location) []byte {
	seconds, micros := floorDivide(micros, microsPerSecond)
	offset := ZoneOffset(zone, seconds)
	return AppendOffset(appendInstant(dst, seconds+offset, micros*1000), offset)
}

// AppendOffset appends the seconds by which a zone is ahead of UTC, as +HH, with :MM and :SS where needed.
func AppendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		offset, sign = -offset, '-'
	}
	dst = appendPair(dst, sign, uint32(offset/3600))
	if offset%3600 != 0 {
		dst = appendPair(dst, ':', uint32(offset/60%60))
	}
	if offset%60 != 0 {
		dst = appendPair(dst, ':', uint32(offset%60))
	}
	return dst
}
