package timefmt

import (
	"github.com/cairn/cairn/internal/calendar"
)

// The functions of this file take days since 1970-01-01, which was a Thursday.

// Year returns the year, in which 0 is 1 BC.
func Year(days int64) int64 {
	y, _, _ := calendar.CivilFromDays(days)
	return int64(y)
}

// Weekday counts from Sunday, 0.
func Weekday(days int64) int64 { return (days%7 + 11) % 7 }

// ISOWeekday counts from Monday, 1.
func ISOWeekday(days int64) int64 { return (days%7+10)%7 + 1 }

// DayOfYear counts from 1.
func DayOfYear(days int64) int64 { return days - calendar.DaysFromCivil(int(Year(days)), 1, 1) + 1 }

// ISOYear returns the year of the ISO week, which is that of its Thursday.
func ISOYear(days int64) int64 { return Year(days + 4 - ISOWeekday(days)) }

// ISOWeek counts from 1.
func ISOWeek(days int64) int64 { return (DayOfYear(days+4-ISOWeekday(days)) + 6) / 7 }
