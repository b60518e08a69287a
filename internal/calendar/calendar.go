// Package calendar converts between days and civil dates, and finds the offsets of time zones.
package calendar

import "time"

// The calendar is the proleptic Gregorian one, in which year 0 is 1 BC. The conversions count from
// a 1 March far in the past, so that all numbers are unsigned and a leap day ends its year.
const (
	daysPerEra  = 146097
	yearsPerEra = 400
	shiftEras   = 1 << 20
	shiftYears  = shiftEras * yearsPerEra
	shiftDays   = shiftEras*daysPerEra + 719468
)

// The lengths of the units. DaysPerMonth is the length by which intervals are compared.
const (
	NanosPerSecond  = 1_000_000_000
	MicrosPerSecond = 1_000_000
	SecondsPerDay   = 86_400
	MicrosPerDay    = SecondsPerDay * MicrosPerSecond
	DaysPerMonth    = 30
)

// CivilFromDays returns the date that lies that many days after 1970-01-01.
func CivilFromDays(days int64) (year, month, day int) {
	quarterDays := 4*uint64(days+shiftDays) + 3
	century := quarterDays / daysPerEra
	inCentury := uint32(quarterDays%daysPerEra) | 3
	dayOfYear := inCentury % 1461 / 4
	year = int(100*century) + int(inCentury/1461) - shiftYears
	scaled := 2141*dayOfYear + 197913 // months of 30.6 days, in 16-bit fixed point
	month, day = int(scaled>>16), int(scaled&0xffff/2141)+1
	if month > 12 {
		year, month = year+1, month-12
	}
	return year, month, day
}

// DaysFromCivil returns the days from 1970-01-01 to a date. The month is from 1 to 12.
func DaysFromCivil(year, month, day int) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	years := uint64(year + shiftYears)
	century := years / 100
	return int64(1461*years/4-century+century/4) + int64((979*month-2919)>>5+day-1) - shiftDays
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// FloorDivide returns a/b rounded down and what is left, for a positive b.
func FloorDivide(a, b int64) (quotient, rest int64) {
	quotient, rest = a/b, a%b
	if rest < 0 {
		return quotient - 1, rest + b
	}
	return quotient, rest
}

// ZoneOffset returns the seconds by which a zone is ahead of UTC at an instant, given in seconds
// since 1970. A nil zone is UTC.
func ZoneOffset(zone *time.Location, instant int64) int64 {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, offset := time.Unix(instant, 0).In(zone).Zone()
	return int64(offset)
}

// WallClockOffset is ZoneOffset for a reading of the zone's clocks. A reading that occurs twice
// means the later instant, and one that is skipped has the offset from before the change.
func WallClockOffset(zone *time.Location, reading int64) int64 {
	if after := ZoneOffset(zone, reading+SecondsPerDay); ZoneOffset(zone, reading-after) == after {
		return after
	}
	return ZoneOffset(zone, reading-SecondsPerDay)
}

// IsDate reports whether a day exists.
func IsDate(year, month, day int) bool {
	return uint(month-1) < 12 && (uint(day-1) < 28 || day > 0 && day <= DaysInMonth(year, month))
}
