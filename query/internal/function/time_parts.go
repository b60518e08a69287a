package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/timefmt"
)

// A datePart is a field of the calendar, if it has ofDay, or else of the clock.
type datePart struct {
	// functions are its names as a function, and spellings the others that date_part takes.
	functions, spellings string
	description, result  string
	ofDay                func(int64) int64
	ofClock              func(micros []int64)
	ofInterval           func(interval) int64
	ascending            bool
}

func monthOf(days int64) int64 {
	_, month, _ := calendar.CivilFromDays(days)
	return int64(month)
}

func dayOf(days int64) int64 {
	_, _, day := calendar.CivilFromDays(days)
	return int64(day)
}

// ordinalOf numbers the centuries or millennia, of which there is no zeroth.
func ordinalOf(years int64) func(int64) int64 {
	return func(days int64) int64 {
		if year := timefmt.Year(days); year <= 0 {
			return year/years - 1
		}
		return (timefmt.Year(days)-1)/years + 1
	}
}

func monthsOver(n int64) func(interval) int64 {
	return func(v interval) int64 { return int64(v.Months) / n }
}

// countWithin replaces microseconds by the units that they have beyond whole periods, if there is a period. It is
// inlined, so that it divides by constants.
func countWithin(micros []int64, period, unit int64) {
	for i, t := range micros {
		if period > 0 {
			t %= period
		}
		micros[i] = t / unit
	}
}

const exampleMoment = "TIMESTAMP '2024-03-10 12:34:56.789'"

var dateParts = [...]datePart{
	{"year", "years y yr yrs", "The year.", "2024", timefmt.Year, nil, monthsOver(12), true},
	{"quarter", "quarters", "The quarter, from 1 to 4.", "1", func(d int64) int64 { return (monthOf(d) + 2) / 3 }, nil,
		func(v interval) int64 { return int64(v.Months%12/3 + 1) }, false},
	{"month", "months mon mons", "The month, from 1 to 12.", "3", monthOf, nil, func(v interval) int64 { return int64(v.Months % 12) }, false},
	{"day, dayofmonth", "days d", "The day of the month.", "10", dayOf, nil, func(v interval) int64 { return int64(v.Days) }, false},
	{"week, weekofyear", "weeks w", "The ISO week.", "10", timefmt.ISOWeek, nil, nil, false},
	{"isoyear", "", "The year of the ISO week.", "2024", timefmt.ISOYear, nil, nil, true},
	{"yearweek", "", "The ISO year and week as one number.", "202410", func(d int64) int64 {
		if timefmt.ISOYear(d) <= 0 {
			return timefmt.ISOYear(d)*100 - timefmt.ISOWeek(d)
		}
		return timefmt.ISOYear(d)*100 + timefmt.ISOWeek(d)
	}, nil, nil, false},
	{"dayofweek, weekday", "dow", "The day of the week, from Sunday, 0.", "0", timefmt.Weekday, nil, nil, false},
	{"isodow", "", "The day of the week, from Monday, 1.", "7", timefmt.ISOWeekday, nil, nil, false},
	{"dayofyear", "doy", "The day of the year.", "70", timefmt.DayOfYear, nil, nil, false},
	{"decade", "decades dec decs", "The year over ten.", "202", func(d int64) int64 { return timefmt.Year(d) / 10 }, nil, monthsOver(120), true},
	{"century", "centuries cent c", "The century.", "21", ordinalOf(100), nil, monthsOver(1200), true},
	{"millennium", "millennia millenniums millenium mil mils", "The millennium.", "3", ordinalOf(1000), nil, monthsOver(12000), true}, //nolint:misspell // DuckDB takes that spelling
	{"era", "", "1 for AD and 0 for BC.", "1", func(d int64) int64 { return min(max(timefmt.Year(d), 0), 1) }, nil, nil, true},
	{"hour", "hours h hr hrs", "The hour.", "12", nil, func(t []int64) { countWithin(t, 0, microsPerHour) }, nil, false},
	{"minute", "minutes m min mins", "The minute.", "34", nil, func(t []int64) { countWithin(t, microsPerHour, microsPerMinute) }, nil, false},
	{"second", "seconds s sec secs", "The second.", "56", nil, func(t []int64) { countWithin(t, microsPerMinute, microsPerSecond) }, nil, false},
	{"millisecond", "milliseconds ms msec msecs", "The milliseconds within the minute.", "56789", nil,
		func(t []int64) { countWithin(t, microsPerMinute, 1000) }, nil, false},
	{"microsecond", "microseconds us usec usecs", "The microseconds within the minute.", "56789000", nil,
		func(t []int64) { countWithin(t, microsPerMinute, 1) }, nil, false},
}

func (p *datePart) name() string {
	name, _, _ := strings.Cut(p.functions, ",")
	return name
}

func findDatePart(name string) (*datePart, error) {
	for i := range dateParts {
		for _, names := range [...]string{dateParts[i].functions, dateParts[i].spellings} {
			for spelling := range strings.FieldsSeq(names) {
				if strings.EqualFold(strings.TrimSuffix(spelling, ","), name) {
					return &dateParts[i], nil
				}
			}
		}
	}
	return nil, fmt.Errorf("there is no date part %q", name)
}

// datePartFunctions defines date_part, the epoch functions, and a function for each of dateParts.
func datePartFunctions() []definition {
	definitions := []definition{
		{"date_part, datepart, extract", "A part of a date, time or interval: epoch, dow, doy, or one named like a function here. A list of names gives a struct.",
			"extract(month FROM DATE '2024-03-10')", "3", either(datePartList, orVarying("hour", column.Double, configured(0, "date part", "hour", datePartOverloads)))},
		{"epoch", "The seconds since 1970, or in an interval.", "epoch(DATE '1970-01-02')", "86400.0", overloads(epochOverloads()...)},
		{"epoch_ms", "The milliseconds since 1970, or the timestamp that many after it.", "epoch_ms(1500)", "1970-01-01 00:00:01.5",
			overloads(append(epochCounts(1000), signature(column.Timestamp, scaling(1000), column.BigInt).fallible())...)},
		{"epoch_us", "The microseconds since 1970.", "epoch_us(TIMESTAMP '1970-01-01 00:00:01')", "1000000", overloads(epochCounts(1)...)},
		{"epoch_ns", "The nanoseconds since 1970.", "epoch_ns(TIMESTAMP '1970-01-01 00:00:01')", "1000000000", overloads(andTimeTZ(allAtInfinity(infinityNull,
			signature(column.BigInt, relabel, column.TimestampNS).ascending(),
			signature(column.BigInt, scaling(1000), column.Timestamp).fallible(),
			signature(column.BigInt, scaling(1000), column.Time).fallible(),
			signature(column.BigInt, tryUnary(func(v interval) (int64, error) {
				nanos, _ := v.Length().Mul(column.Int128From(1000))
				return checked(nanos.Int64())
			}), column.Interval).fallible(),
			signature(column.BigInt, scaling(1000), column.TimestampTZ).fallible()))...)},
		{"nanosecond", "The nanoseconds within the minute.", "nanosecond(" + exampleMoment + ")", "56789000000", overloads(nanosecondOverloads()...)},
		{"julian", "The Julian day, with the time as a fraction.", "julian(TIMESTAMP '1970-01-01 12:00:00')", "2440588.5", overloads(julianOverloads()...)},
		{"timezone_hour", "The hours of the session's offset from UTC at an instant.", "timezone_hour(now())", "0", overloads(computedParts["timezone_hour"]()...)},
		{"timezone_minute", "The minutes of that offset.", "timezone_minute(now())", "0", overloads(computedParts["timezone_minute"]()...)},
		{"dayname", "The English name of the day of the week.", "dayname(DATE '2024-03-10')", "Sunday", naming("%A")},
		{"monthname", "The English name of the month.", "monthname(DATE '2024-03-10')", "March", naming("%B")},
		{"days_in_month", "The length of the month.", "days_in_month(DATE '2024-02-10')", "29", overloads(ofDays(column.BigInt, func(days int64) int64 {
			year, month, _ := calendar.CivilFromDays(days)
			return int64(calendar.DaysInMonth(year, month))
		}, false, nil)...)},
		{"last_day", "The last day of the month.", "last_day(DATE '2024-02-10')", "2024-02-29", overloads(ofDays(column.Date, func(days int64) int64 {
			year, month, day := calendar.CivilFromDays(days)
			return min(days+int64(calendar.DaysInMonth(year, month)-day), column.Date.Infinity()-1)
		}, true, nil)...)},
	}
	for i := range dateParts {
		p := &dateParts[i]
		resolve := func(args []Arg, _ Settings) (Scalar, error) { return cheapest(args, p.overloads()), nil }
		definitions = append(definitions, definition{p.functions, p.description, p.name() + "(" + exampleMoment + ")", p.result, resolve})
	}
	return definitions
}

func datePartOverloads(name string) ([]Scalar, error) {
	if part := computedParts[strings.ToLower(name)]; part != nil {
		return part(column.Varchar), nil
	}
	p, err := findDatePart(name)
	if err != nil {
		return nil, err
	}
	return p.overloads(column.Varchar), nil
}

// then returns a copy of some leading parameter types, followed by t.
func then(leading []column.Type, t column.Type) []column.Type { return append(slices.Clip(leading), t) }

// ofDays returns the overloads of a function of the day of its last argument.
func ofDays(result column.Type, f func(days int64) int64, ascending bool, leading []column.Type) []Scalar {
	ofDate := signature(result, unary(f), then(leading, column.Date)...)
	ofTimestamp := signature(result, kernel{compute: func(c *call) error {
		out, in := column.Values[int64](c.out), column.Values[int64](c.last())
		for _, i := range c.rows {
			out[i] = f(floorDiv(in[i], microsPerDay))
		}
		return nil
	}}, then(leading, column.Timestamp)...)
	ofDate.Ascending, ofTimestamp.Ascending = ascending, ascending
	return allAtInfinity(infinityNull, ofDate, ofTimestamp.byDay(ofDate), readingWall(ofTimestamp.byDay(ofDate)))
}

// overloads returns the part's functions of dates, timestamps, times and intervals, as far as it applies to them.
// leading has the types of earlier parameters, such as the name that date_part takes.
func (p *datePart) overloads(leading ...column.Type) []Scalar {
	if p.ofDay != nil {
		all := ofDays(column.BigInt, p.ofDay, p.ascending, leading)
		if p.ofInterval != nil {
			all = append(all, signature(column.BigInt, unary(p.ofInterval), then(leading, column.Interval)...))
		}
		return all
	}
	ofTimestamp := signature(column.BigInt, whole(func(out, in []int64) {
		for i, at := range in {
			out[i] = floorMod(at, microsPerDay)
		}
		p.ofClock(out)
	}), then(leading, column.Timestamp)...).atInfinity(infinityNull)
	return andTimeTZ([]Scalar{
		ofTimestamp, readingWall(ofTimestamp),
		signature(column.BigInt, whole(func(out, in []int64) { p.ofClock(out[:copy(out, in)]) }), then(leading, column.Time)...),
		signature(column.BigInt, whole(func(out []int64, in []interval) {
			for i, v := range in {
				out[i] = v.Micros
			}
			p.ofClock(out)
		}), then(leading, column.Interval)...),
	})
}

// zoned returns a list of types with TIMESTAMPTZ for each TIMESTAMP.
func zoned(params []column.Type) []column.Type {
	params = slices.Clone(params)
	for i, t := range params {
		if t.Kind == column.KindTimestamp {
			params[i] = column.TimestampTZ
		}
	}
	return params
}

// readingWall adapts an overload on TIMESTAMPs, which must have no setup, to TIMESTAMPTZs: it converts each instant to
// wall-clock time in the session's zone first.
func readingWall(utc Scalar) Scalar {
	f := signature(utc.Result, kernel{compute: func(c *call) (err error) {
		for arg, t := range c.f.Params {
			if t.Kind != column.KindTimestampTZ {
				continue
			}
			wall, instants := c.temp(arg), c.ints(arg)
			wall.Reset(column.Timestamp, c.len)
			readings := column.Values[int64](wall)
			for _, i := range c.rows {
				if readings[i], err = toWall(c.zone(), instants[i]); err == nil {
					continue
				}
				if err := c.reject(i, err); err != nil {
					return err
				}
			}
			c.args[arg] = wall
		}
		return utc.compute(c)
	}}, zoned(utc.Params)...).failsIf(utc.Fallible).readsEnv().atInfinity(utc.infinity)
	f.inUTC = &utc
	return f
}

func epochOverloads(leading ...column.Type) []Scalar {
	const secondsPerDay = microsPerDay / microsPerSecond
	seconds := whole(func(out []float64, in []int64) {
		for i, micros := range in {
			out[i] = float64(micros) / microsPerSecond
		}
	})
	return andTimeTZ(allAtInfinity(infinityNull,
		signature(column.Double, seconds, then(leading, column.Timestamp)...).ascending(),
		signature(column.Double, seconds, then(leading, column.TimestampTZ)...).ascending(),
		signature(column.Double, seconds, then(leading, column.Time)...).ascending(),
		signature(column.Double, unary(func(days int64) float64 { return float64(days * secondsPerDay) }), then(leading, column.Date)...).ascending(),
		signature(column.Double, unary(func(v interval) float64 {
			days := float64(v.Months/12)*365.25 + float64(v.Months%12*calendar.DaysPerMonth) + float64(v.Days)
			return days*secondsPerDay + float64(v.Micros)/microsPerSecond
		}), then(leading, column.Interval)...),
	))
}

// epochCounts returns the overloads that count units of some microseconds.
func epochCounts(unit int64) []Scalar {
	count := unary(func(micros int64) int64 { return micros/unit + 2*(micros%unit)/unit }) // halves go away from zero
	if unit == 1 {
		count = relabel
	}
	return andTimeTZ(allAtInfinity(infinityNull,
		signature(column.BigInt, count, column.Timestamp).ascending(),
		signature(column.BigInt, count, column.TimestampTZ).ascending(),
		signature(column.BigInt, unary(func(micros int64) int64 { return micros / unit }), column.Time).ascending(),
		signature(column.BigInt, tryUnary(func(v interval) (int64, error) {
			count, _ := quoRem(v.Length(), column.Int128From(unit))
			return checked(count.Int64())
		}), column.Interval).fallible(),
	))
}

// scaling is the kernel that multiplies the held number by a factor.
func scaling(factor int64) kernel {
	return kernel{
		direct: func(c *call, args []*column.Vector) bool { return scaleLanes(c, args[0], factor) },
		compute: func(c *call) error {
			limits := resultLimits(c.f.Result)
			return tryUnary(func(v int64) (int64, error) {
				v, fits := mulInt(v, factor)
				return checked(v, fits && limits.has(v))
			}).compute(c)
		},
	}
}

// finiteTests returns the overloads of isfinite, or else of isinf, for dates and timestamps.
func finiteTests(finite bool) (all []Scalar) {
	k := kernel{test: func(c *call, keep bitmap.Mask) error {
		greatest := c.args[0].Type.Infinity() - 1
		c.args[0].KeepRange(keep, -greatest, greatest, finite)
		return nil
	}}
	for _, t := range momentTypes {
		all = append(all, signature(column.Boolean, k, t))
	}
	return all
}

var momentTypes = []column.Type{column.Date, column.Timestamp, column.TimestampNS, column.TimestampTZ}
