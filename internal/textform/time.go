package textform

import (
	"encoding/binary"
	"time"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/zoneinfo"
	"github.com/cairn/cairn/simd"
)

// ParseISODate reads exactly YYYY-MM-DD, as days since 1970.
func ParseISODate(text []byte) (int64, bool) {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	word := binary.LittleEndian.Uint64(text)
	digits := (word&0xffffffff | word>>8&0xffff00000000 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48) ^ simd.EightZeros
	if (digits|(digits+0x0606060606060606))&0xf0f0f0f0f0f0f0f0 != 0 {
		return 0, false
	}
	pairs := digits*10 + digits>>8
	year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff)
	return calendar.DaysFromCivil(year, month, day), calendar.IsDate(year, month, day)
}

// ParseTime reads H:MM, with perhaps seconds and a fraction, as nanoseconds since midnight.
func ParseTime(text []byte) (int64, bool) {
	c := NewCursor(text)
	nanos, ok := c.TimeOfDay()
	return nanos, ok && c.Done()
}

// Date reads a year, a month and a day with the same separator between them, and perhaps (BC). It returns days since 1970.
func (c *Cursor) Date() (int64, bool) {
	if len(c.text) > 10 && (c.text[10] == 'T' || len(c.text) > 11 && c.text[10] == ' ' && c.text[11] != '(') {
		if days, ok := ParseISODate(c.text[:10]); ok {
			c.at = 10
			return days, true
		}
	}
	negative := c.Accept('-')
	year, ok := c.Number(2, 7)
	separator := c.Peek()
	if !ok || separator != '-' && separator != '/' && separator != ' ' && separator != '\\' {
		return 0, false
	}
	c.at++
	month, _ := c.Number(1, 2)
	if !c.Accept(separator) {
		return 0, false
	}
	day, _ := c.Number(1, 2)
	switch {
	case negative:
		year = -year
	case year > 0 && c.acceptWord(" (bc)"):
		year = 1 - year
	}
	return calendar.DaysFromCivil(int(year), int(month), int(day)), calendar.IsDate(int(year), int(month), int(day))
}

// TimeOfDay reads H:MM, with perhaps seconds and a fraction, as nanoseconds since midnight.
func (c *Cursor) TimeOfDay() (int64, bool) {
	hours, ok := c.Number(1, 2)
	nanos, valid := c.MinutesAndSeconds()
	nanos += hours * 3600 * calendar.NanosPerSecond
	return nanos, ok && valid && nanos <= calendar.SecondsPerDay*calendar.NanosPerSecond
}

// MinutesAndSeconds reads what follows the hours of a time, as nanoseconds.
func (c *Cursor) MinutesAndSeconds() (int64, bool) {
	if !c.Accept(':') {
		return 0, false
	}
	minutes, ok := c.Number(1, 2)
	var seconds, fraction int64
	if ok && c.Accept(':') {
		seconds, ok = c.Number(1, 2)
		fraction = c.Fraction()
	}
	return (minutes*60+seconds)*calendar.NanosPerSecond + fraction, ok && minutes < 60 && seconds < 60
}

// Zone reads the rest of the text as a zone, and returns its offset at a reading of its clocks.
func (c *Cursor) Zone(reading int64) (offset int64, ok bool) {
	c.SkipSpace()
	rest, sign := c.text[c.at:], c.Peek()
	switch {
	case IsWord(rest, "z"), IsWord(rest, "utc"):
		return 0, true
	case sign|0x20-'a' < 26 && isSpace(c.text[c.at-1]):
		zone, err := zoneinfo.Load(string(rest))
		return calendar.WallClockOffset(zone, reading), err == nil
	case !c.Accept('+') && !c.Accept('-'):
		return 0, false
	}
	for _, unit := range [...]int64{3600, 60, 1} {
		n, ok := c.Number(2, 2)
		if !ok || n >= 60 {
			return 0, false
		}
		offset += n * unit
		if c.Done() {
			break
		}
		c.Accept(':')
	}
	if sign == '-' {
		offset = -offset
	}
	return offset, c.Done()
}

// AppendDate appends the date that lies that many days after 1970-01-01.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := calendar.CivilFromDays(days)
	dst = AppendPadded(dst, uint64(max(year, 1-year)), 4)
	dst = appendPair(appendPair(dst, '-', uint32(month)), '-', uint32(day))
	if year <= 0 {
		dst = append(dst, " (BC)"...)
	}
	return dst
}

// AppendTime appends microseconds since midnight.
func AppendTime(dst []byte, micros int64) []byte {
	return appendClock(dst, uint64(micros)/calendar.MicrosPerSecond, uint64(micros)%calendar.MicrosPerSecond*1000)
}

func appendClock(dst []byte, seconds, nanos uint64) []byte {
	dst = AppendPadded(dst, seconds/3600, 2)
	dst = appendPair(appendPair(dst, ':', uint32(seconds/60%60)), ':', uint32(seconds%60))
	if nanos == 0 {
		return dst
	}
	dst = AppendPadded(append(dst, '.'), nanos, 9)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendInstant(dst []byte, seconds, nanos int64) []byte {
	days, seconds := calendar.FloorDivide(seconds, calendar.SecondsPerDay)
	return appendClock(append(AppendDate(dst, days), ' '), uint64(seconds), uint64(nanos))
}

// AppendTimestamp appends microseconds since 1970.
func AppendTimestamp(dst []byte, micros int64) []byte {
	seconds, micros := calendar.FloorDivide(micros, calendar.MicrosPerSecond)
	return appendInstant(dst, seconds, micros*1000)
}

func AppendTimestampNS(dst []byte, nanos int64) []byte {
	seconds, nanos := calendar.FloorDivide(nanos, calendar.NanosPerSecond)
	return appendInstant(dst, seconds, nanos)
}

func AppendTimestampTZ(dst []byte, micros int64, zone *time.Location) []byte {
	seconds, micros := calendar.FloorDivide(micros, calendar.MicrosPerSecond)
	offset := calendar.ZoneOffset(zone, seconds)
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

// ParseInfinity reads infinity or inf, in any case and perhaps with a sign. It returns 1 or -1, or 0 for other text.
func ParseInfinity(text []byte) int64 {
	c, sign := NewCursor(text), int64(1)
	if !c.Accept('+') && c.Accept('-') {
		sign = -1
	}
	if word := c.text[c.at:]; IsWord(word, "infinity") || IsWord(word, "inf") {
		return sign
	}
	return 0
}

// AppendInfinity appends the text of the infinity that has a sign.
func AppendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}
