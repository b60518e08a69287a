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

// dayInWeek returns the day with a weekday, or the first if that is negative, in a week of a year. code is that of the
// week: U and W count from the year's first Sunday and Monday, and V from the week of 4 January.
func dayInWeek(code byte, year int, week, weekday int64) (days int64, ok bool) {
	start, first := calendar.DaysFromCivil(year, 1, 1), int64(1)
	switch code {
	case 'U':
		first = 0
	case 'V':
		start -= 3
	}
	days = start + (first-Weekday(start)+7)%7 + 7*(week-1)
	if weekday >= 0 {
		days += (weekday - first + 7) % 7
	} else {
		days = max(days, start) // week 0 begins with the year
	}
	if code == 'V' {
		return days, ISOYear(days) == int64(year)
	}
	return days, Year(days) == int64(year)
}
