package calendar_test

import (
	"math"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/calendar"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	for days := int64(math.MinInt32); days <= math.MaxInt32; days += 1 + max(days, -days)/20_000 {
		date := time.Unix(days*86400, 0).UTC()
		year, month, day := calendar.CivilFromDays(days)
		if year != date.Year() || month != int(date.Month()) || day != date.Day() || calendar.DaysFromCivil(year, month, day) != days {
			t.Fatalf("day %d is %s, not %d-%d-%d", days, date, year, month, day)
		}
		if want := date.AddDate(0, 0, 1-day).AddDate(0, 1, -1).Day(); calendar.DaysInMonth(year, month) != want {
			t.Fatalf("the month of %s has %d days", date, want)
		}
	}
}
