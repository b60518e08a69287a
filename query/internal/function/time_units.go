package function

import (
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/timefmt"
	"github.com/cairn/cairn/internal/zoneinfo"
)

func timeUnitFunctions() []definition {
	return []definition{
		{"date_trunc, datetrunc", "The start of the year, month, week, hour or other unit. Of an interval it drops the smaller parts.",
			"date_trunc('week', DATE '2024-03-10')", "2024-03-04 00:00:00", withUnit(truncations)},
		{"time_bucket", "The start of a bucket of some width. A third argument gives an offset, an origin or a time zone.",
			"time_bucket(INTERVAL 15 MINUTE, " + exampleMoment + ")", "2024-03-10 12:30:00", timeBucket},
		{"date_diff, datediff", "The boundaries of a unit that lie between two times.",
			"date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", "1", withUnit(func(g grid) []Scalar { return counting(g, g.boundaries) })},
		{"date_sub, datesub", "The whole units between two times.",
			"date_sub('month', DATE '2024-01-31', DATE '2024-02-01')", "0", withUnit(func(g grid) []Scalar { return counting(g, g.wholeSteps) })},
		{"date_add", "Adds days or an interval.", "date_add(DATE '2024-01-31', INTERVAL 1 MONTH)", "2024-02-29 00:00:00", overloads(temporalSums()...)},
		{"normalized_interval", "An interval with whole days carried out of its time, and months of 30 days out of its days.", "normalized_interval(INTERVAL 745 HOUR)", "1 month 1 day 01:00:00",
			overloads(signature(column.Interval, tryUnary(normalizedInterval), column.Interval).fallible())},
		{"age", "The first time less the second, in years, months and days.", "age(DATE '2024-03-10', DATE '2020-01-31')", "4 years 1 month 10 days",
			overloads(withZone(signature(column.Interval, pairwise(age), column.Timestamp, column.Timestamp).atInfinity(infinityNull))...)},
	}
}

func withZone(f Scalar) []Scalar { return []Scalar{f, readingWall(f)} }

// A grid divides time into steps of some months or some microseconds.
type grid struct {
	months, micros int64
	// isoYears makes the steps of twelve months begin on the Monday of the first ISO week.
	isoYears bool
	// origin is a boundary, in months since year 0 or in microseconds since 1970.
	origin int64
	// offset moves the whole grid.
	offset interval
}

const firstMonday = 4 * microsPerDay

func withUnit(build func(grid) []Scalar) resolver {
	units := map[string]grid{
		"millennium": {months: 12000}, "century": {months: 1200}, "decade": {months: 120}, "year": {months: 12},
		"isoyear": {months: 12, isoYears: true},
		"quarter": {months: 3}, "month": {months: 1}, "week": {micros: 7 * microsPerDay, origin: firstMonday},
		"day": {micros: microsPerDay}, "hour": {micros: microsPerHour}, "minute": {micros: microsPerMinute},
		"second": {micros: microsPerSecond}, "millisecond": {micros: 1000}, "microsecond": {micros: 1},
	}
	return orVarying("hour", column.Null, configured(0, "unit", "day", func(name string) ([]Scalar, error) {
		g, ok := units[unitNamed(name)]
		if !ok {
			return nil, fmt.Errorf("%q is not a unit of time", name)
		}
		return build(g), nil
	}))
}

func monthNumber(at int64) int64 {
	year, month, _ := calendar.CivilFromDays(floorDiv(at, microsPerDay))
	return int64(year)*12 + int64(month-1)
}

// floor returns the last boundary up to a time. Like toWall, it fails only at the start of time.
func (g grid) floor(at int64) (int64, error) {
	start, fits := subInt(at, floorMod(at-g.origin, max(g.micros, 1)))
	if g.isoYears {
		fourth := calendar.DaysFromCivil(int(timefmt.ISOYear(floorDiv(at, microsPerDay))), 1, 4) // always in the first week
		start, fits = mulInt(fourth-timefmt.ISOWeekday(fourth)+1, microsPerDay)
	} else if g.months != 0 {
		month := monthNumber(at)
		month -= floorMod(month-g.origin, g.months)
		start, fits = mulInt(calendar.DaysFromCivil(int(floorDiv(month, 12)), int(floorMod(month, 12))+1, 1), microsPerDay)
	} else if _, near := subInt(at, g.origin); !near {
		start, fits = subInt(at, floorMod(floorMod(at, g.micros)-floorMod(g.origin, g.micros), g.micros))
	}
	return checked(start, fits && finiteTimestamps.has(start))
}

// floorIn is floor on the clocks of a zone. Within a day it keeps the offset, so that an hour
// which the clocks show twice makes two buckets.
func (g grid) floorIn(zone *time.Location, at int64) (int64, error) {
	wall, err := toWall(zone, at)
	if err != nil {
		return 0, err
	}
	start, err := g.floor(wall)
	switch {
	case err != nil:
		return 0, err
	case g.months == 0 && g.micros < microsPerDay:
		return finiteSum(at, start-wall)
	}
	return fromWall(zone, start)
}

// kernel floors a timestamp argument. Neighbouring rows often share their step.
func (g grid) kernel(arg int) kernel {
	return kernel{compute: func(c *call) (err error) {
		out, in := column.Values[int64](c.out), c.ints(arg)
		safe := g.micros + g.months*28*microsPerDay // no step is shorter
		start := column.Timestamp.Infinity()
		for _, i := range c.rows {
			if at := in[i]; at < start || uint64(at-start) >= uint64(safe) {
				if start, err = g.floor(at); err != nil {
					return c.explain(i, err)
				}
			}
			out[i] = start
		}
		return nil
	}}
}

func truncations(g grid) []Scalar {
	plain := signature(column.Timestamp, g.kernel(1), column.Varchar, column.Timestamp).ascending()
	inZone := stateful(column.TimestampTZ, func(c *call) (kernel, error) {
		return tryUnary(func(at int64) (int64, error) { return g.floorIn(c.zone(), at) }), nil
	}, column.Varchar, column.TimestampTZ).readsEnv()
	inZone.inUTC = &plain
	ofDate := signature(column.Timestamp, tryUnary(func(days int64) (int64, error) {
		at, fits := mulInt(days, microsPerDay)
		if !fits {
			return 0, errOverflow
		}
		return g.floor(at)
	}), column.Varchar, column.Date).fallible()
	if g.months > 0 {
		plain = plain.byDay(ofDate)
	}
	return allAtInfinity(infinityKept, plain, inZone, ofDate, truncatedInterval(g))
}

func timeBucket(args []Arg, _ Settings) (Scalar, error) {
	if len(args) < 2 || len(args) > 3 || implicitCost(args[0], column.Interval) == impossible {
		return Scalar{}, nil
	}
	t := args[1].Type
	if t.Kind != column.KindDate && t.Kind != column.KindTimestampTZ && t.Kind != column.KindTime {
		t = column.Timestamp
	}
	var signatures []Scalar
	for _, more := range [][]column.Type{nil, {column.Interval}, {t}, {column.Varchar}} {
		if len(more) == 0 || more[0].Kind != column.KindVarchar || t.Kind == column.KindTimestampTZ {
			signatures = append(signatures, stateful(t, setUpBucket, append([]column.Type{column.Interval, t}, more...)...).fallible())
		}
	}
	f := cheapest(args, signatures).atInfinity(infinityKept)
	constant, isKnown := args[0].known()
	if width, err := CastValue(constant, column.Interval, nil); isKnown && err == nil && len(args) == 2 && t.IsTimestamp() {
		_, err = bucketGrid(width.Interval())
		f.Fallible, f.Ascending = err != nil, true
	}
	return f, nil
}

func bucketGrid(width interval) (grid, error) {
	const monday, january = 10959 * microsPerDay, 2000 * 12 // both at the start of 2000
	switch micros, fits := width.Length().Int64(); {
	case width.Months > 0 && width.Days == 0 && width.Micros == 0 && fits:
		return grid{months: int64(width.Months), origin: january}, nil
	case width.Months == 0 && micros > 0 && fits:
		return grid{micros: micros, origin: monday}, nil
	}
	return grid{}, errors.New("the width of a time bucket must be positive, and either months or days and time")
}

// setUpBucket makes the kernel of time_bucket. It lays out the grid again where the width or the third argument changes.
func setUpBucket(c *call) (kernel, error) {
	t := c.f.Result
	if width, fixed := c.constant(0); fixed && len(c.given) == 2 && t.IsTimestamp() {
		g, err := bucketGrid(width.Interval())
		return g.kernel(1), err
	}
	if len(c.given) == 2 && t.IsTimestamp() {
		return pairwise(func(width interval, at int64) (int64, error) {
			g, err := bucketGrid(width)
			if err != nil {
				return 0, err
			}
			return g.floor(at)
		}), nil
	}
	varies := !c.fixed.has(0) || len(c.given) > 2 && !c.fixed.has(2)
	var laidOut [2]column.Value
	var bucket func(int64) (int64, error)
	return perRow(func(c *call, row uint16) (_ int64, err error) {
		if bucket == nil || varies {
			wanted := [2]column.Value{c.args[0].Value(int(row))}
			if len(c.args) > 2 {
				wanted[1] = c.args[2].Value(int(row))
			}
			if bucket == nil || wanted[0].Interval() != laidOut[0].Interval() || !wanted[1].Identical(laidOut[1]) || wanted[1].Interval() != laidOut[1].Interval() {
				if bucket, err = bucketing(t, wanted[0].Interval(), wanted[1]); err != nil {
					return 0, err
				}
				laidOut = wanted
			}
		}
		return bucket(c.ints(1)[row])
	}), nil
}

// bucketing returns the function that gives the start of a value's bucket. The third argument changes the grid: an interval
// shifts it, a date or timestamp is its origin, and a zone lays it on that zone's clocks. Each value is shifted back by the
// offset, floored to the grid, and shifted forward again. A TIME is taken to be on the first day of 1970.
func bucketing(t column.Type, width interval, third column.Value) (func(int64) (int64, error), error) {
	g, err := bucketGrid(width)
	if err != nil {
		return nil, err
	}
	unit := microsPerDay / ticksPerDay(t)
	var zone *time.Location
	switch {
	case third.IsNull():
	case third.Type.Kind == column.KindInterval:
		g.offset = third.Interval()
	case third.Type.Kind == column.KindVarchar:
		if zone, err = zoneinfo.Load(third.Text()); err != nil {
			return nil, err
		}
		if g.months == 0 && width.Days == 0 {
			g.origin, _ = fromWall(zone, g.origin) // it is in the year 2000
			zone = nil
		}
	case g.months != 0:
		g.origin = monthNumber(third.Int() * unit)
	default:
		g.origin = third.Int() * unit
	}
	back, err := addIntervals(interval{}, g.offset, -1)
	if err != nil {
		return nil, err
	}
	return func(held int64) (int64, error) {
		at, fits := mulInt(held, unit)
		at, err := addToTimestamp(at, back)
		switch {
		case err != nil || !fits:
			return 0, errOverflow
		case zone != nil:
			at, err = g.floorIn(zone, at)
		default:
			at, err = g.floor(at)
		}
		if err == nil {
			at, err = addToTimestamp(at, g.offset)
		}
		if t.Kind == column.KindTime {
			return floorMod(at, microsPerDay), err
		}
		return floorDiv(at, unit), err
	}, nil
}

// counting returns the overloads of a function that counts steps from one time to another.
func counting(g grid, count func(from, to int64) (int64, error)) []Scalar {
	between := func(t column.Type) Scalar {
		return signature(column.BigInt, pairwise(count), column.Varchar, t, t).fallible()
	}
	plain, inZone := between(column.Timestamp), between(column.TimestampTZ)
	if g.months != 0 || g.micros >= microsPerDay {
		inZone = readingWall(plain)
	}
	all := []Scalar{plain, inZone, between(column.Time)}
	if g.micros == microsPerDay {
		k := pairwise(func(from, to int64) (int64, error) { return to - from, nil })
		k.direct = func(c *call, args []*column.Vector) bool { return combineLanes(c, '-', args[2], args[1]) }
		all = append(all, signature(column.BigInt, k, column.Varchar, column.Date, column.Date))
	}
	return allAtInfinity(infinityNull, all...)
}

func (g grid) boundaries(from, to int64) (int64, error) {
	switch {
	case g.isoYears:
		return timefmt.ISOYear(floorDiv(to, microsPerDay)) - timefmt.ISOYear(floorDiv(from, microsPerDay)), nil
	case g.months != 0:
		return floorDiv(monthNumber(to), g.months) - floorDiv(monthNumber(from), g.months), nil
	case g.origin == firstMonday: // weeks count as seven days
		return (floorDiv(to, microsPerDay) - floorDiv(from, microsPerDay)) / 7, nil
	}
	return checked(subInt(floorDiv(to, g.micros), floorDiv(from, g.micros)))
}

func (g grid) wholeSteps(from, to int64) (int64, error) {
	if g.months == 0 {
		micros, fits := subInt(to, from)
		return checked(micros/g.micros, fits)
	}
	if from > to {
		steps, err := g.wholeSteps(to, from)
		return -steps, err
	}
	months := monthNumber(to) - monthNumber(from)
	reached, err := addToTimestamp(from, interval{Months: int32(months)})
	if reached > to {
		months--
	}
	return months / g.months, err
}

func age(a, b int64) (interval, error) {
	if a < b {
		v, err := age(b, a)
		return interval{Months: -v.Months, Days: -v.Days, Micros: -v.Micros}, err
	}
	year, month, day := calendar.CivilFromDays(floorDiv(b, microsPerDay))
	months, days := monthNumber(a)-monthNumber(b), dayOf(floorDiv(a, microsPerDay))-int64(day)
	micros := floorMod(a, microsPerDay) - floorMod(b, microsPerDay)
	if micros < 0 {
		days, micros = days-1, micros+microsPerDay
	}
	if days < 0 {
		months, days = months-1, days+int64(calendar.DaysInMonth(year, month))
	}
	return makeInterval(months, days, micros, true)
}
