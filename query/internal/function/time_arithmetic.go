package function

import (
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = calendar.MicrosPerDay
)

type interval = column.IntervalValue

func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }
func floorMod(a, b int64) int64 { return a%b + a%b>>63&b }

// toWall returns what the clocks of a zone show at an instant. It fails only within a day of the ends
// of time, some 290,000 years away, which is not enough to make a function count as Fallible.
func toWall(zone *time.Location, instant int64) (int64, error) {
	return finiteSum(instant, calendar.ZoneOffset(zone, floorDiv(instant, microsPerSecond))*microsPerSecond)
}

// fromWall undoes toWall.
func fromWall(zone *time.Location, reading int64) (int64, error) {
	return finiteSum(reading, -calendar.WallClockOffset(zone, floorDiv(reading, microsPerSecond))*microsPerSecond)
}

// finiteSum adds microseconds to a timestamp.
func finiteSum(at, micros int64) (int64, error) {
	at, fits := addInt(at, micros)
	return checked(at, fits && finiteTimestamps.has(at))
}

func temporalSums() []Scalar {
	sums := []Scalar{
		signature(column.Date, exactArithmetic('+'), column.Date, column.BigInt).fallible(),
		signature(column.Timestamp, pairwise(func(days, micros int64) (int64, error) {
			return addToTimestamp(micros, interval{Days: int32(days)})
		}), column.Date, column.Time).fallible(),
		datePlusTimeTZ(),
	}
	sums = append(allAtInfinity(infinityKept, sums...), intervalShifts(1)...)
	for _, f := range slices.Clone(sums) {
		sums = append(sums, commuted(f))
	}
	return append(sums, signature(column.Interval, pairwise(func(a, b interval) (interval, error) {
		return addIntervals(a, b, 1)
	}), column.Interval, column.Interval).fallible())
}

// commuted swaps the two arguments of an overload that has no setup.
func commuted(f Scalar) Scalar {
	compute := f.compute
	f.Params = []column.Type{f.Params[1], f.Params[0]}
	f.compute = func(c *call) error {
		slices.Reverse(c.args)
		return compute(c)
	}
	return f
}

func temporalDifferences() []Scalar {
	elapsed := func(a, b int64) (interval, error) {
		micros, fits := subInt(a, b)
		return checked(interval{Days: int32(micros / microsPerDay), Micros: micros % microsPerDay}, fits)
	}
	return append(intervalShifts(-1),
		signature(column.BigInt, exactArithmetic('-'), column.Date, column.Date).atInfinity(infinityNull),
		signature(column.Date, exactArithmetic('-'), column.Date, column.BigInt).fallible().atInfinity(infinityKept),
		signature(column.Interval, pairwise(elapsed), column.Timestamp, column.Timestamp).fallible().atInfinity(infinityRefused),
		stateful(column.Interval, func(c *call) (kernel, error) {
			return pairwise(func(a, b int64) (interval, error) { return elapsedIn(c.zone(), a, b) }), nil
		}, column.TimestampTZ, column.TimestampTZ).fallible().readsEnv().atInfinity(infinityRefused),
		signature(column.Interval, pairwise(func(a, b interval) (interval, error) {
			return addIntervals(a, b, -1)
		}), column.Interval, column.Interval).fallible(),
		signature(column.Interval, tryUnary(func(a interval) (interval, error) {
			return addIntervals(interval{}, a, -1)
		}), column.Interval).fallible(),
	)
}

// elapsedIn returns a-b as the whole days of a zone's calendar, and the time that is left.
func elapsedIn(zone *time.Location, a, b int64) (interval, error) {
	if a < b {
		span, err := elapsedIn(zone, b, a)
		return interval{Days: -span.Days, Micros: -span.Micros}, err
	}
	var start, end column.Moment
	start.Set(column.TimestampTZ, b, zone)
	end.Set(column.TimestampTZ, a, zone)
	if end.Nanos < start.Nanos {
		end.Days--
	}
	span := interval{Days: int32(max(end.Days-start.Days, 0))}
	b, err := addDaysIn(zone, b, span)
	span.Micros = a - b
	return span, err
}

// addDaysIn adds the months and days of an interval on the calendar of a zone.
func addDaysIn(zone *time.Location, at int64, by interval) (int64, error) {
	if by.Months == 0 && by.Days == 0 {
		return at, nil
	}
	var m column.Moment
	m.Set(column.TimestampTZ, at, zone)
	m.Days, m.HasZone = addToDate(m.Days, by), false
	return checked(m.As(column.KindTimestampTZ, zone))
}

// addToInstant adds an interval on the calendar of a zone.
func addToInstant(zone *time.Location, at int64, by interval) (_ int64, err error) {
	if by.Micros < 0 || by.Days < 0 || by.Months < 0 { // going back, the time comes first, which undoes going forward
		if at, err = finiteSum(at, by.Micros); err != nil {
			return 0, err
		}
		by.Micros = 0
	}
	if at, err = addDaysIn(zone, at, by); err != nil {
		return 0, err
	}
	return finiteSum(at, by.Micros)
}

// intervalShifts returns the overloads that add an interval, times a sign, to a point in time.
func intervalShifts(sign int64) []Scalar {
	shifting := func(add func(c *call, at int64, by interval) (int64, error)) kernel {
		return kernel{compute: func(c *call) error {
			return pairwise(func(at int64, by interval) (_ int64, err error) {
				if sign < 0 {
					if by, err = addIntervals(interval{}, by, sign); err != nil {
						return 0, err
					}
				}
				return add(c, at, by)
			}).compute(c)
		}}
	}
	plain := shifting(func(_ *call, at int64, by interval) (int64, error) { return addToTimestamp(at, by) })
	plain.direct = func(c *call, args []*column.Vector) bool { return shiftLanes(c, args[0], args[1], sign) }
	return []Scalar{
		signature(column.Timestamp, plain, column.Timestamp, column.Interval).fallible().atInfinity(infinityKept),
		signature(column.TimestampTZ, shifting(func(c *call, at int64, by interval) (int64, error) {
			return addToInstant(c.zone(), at, by)
		}), column.TimestampTZ, column.Interval).fallible().readsEnv().atInfinity(infinityKept),
		signature(column.Time, pairwise(func(at int64, by interval) (int64, error) {
			return floorMod(at+sign*(by.Micros%microsPerDay), microsPerDay), nil
		}), column.Time, column.Interval),
		shiftedTimeTZ(sign),
	}
}

// shiftLanes adds a constant interval of fixed length to timestamps.
func shiftLanes(c *call, at, by *column.Vector, sign int64) bool {
	if by.Form != column.Constant || by.Type.Kind != column.KindInterval || by.Interval(0).Months != 0 {
		return false
	}
	micros, fits := by.Interval(0).Length().Int64()
	if !fits || micros == math.MinInt64 {
		return false
	}
	c.temp(1).ResetConstant(column.NewInt(column.BigInt, sign*micros), c.len)
	return combineLanes(c, '+', at, c.temp(1))
}

// addToDate adds the months and days of an interval.
func addToDate(days int64, by interval) int64 {
	if by.Months != 0 {
		year, month, day := calendar.CivilFromDays(days)
		months := int64(year)*12 + int64(month-1) + int64(by.Months)
		year, month = int(floorDiv(months, 12)), int(floorMod(months, 12))+1
		days = calendar.DaysFromCivil(year, month, min(day, calendar.DaysInMonth(year, month)))
	}
	return days + int64(by.Days)
}

func addToTimestamp(at int64, by interval) (int64, error) {
	midnight, dayFits := mulInt(addToDate(floorDiv(at, microsPerDay), by), microsPerDay)
	at, timeFits := addInt(midnight, floorMod(at, microsPerDay))
	at, fits := addInt(at, by.Micros)
	return checked(at, dayFits && timeFits && fits && finiteTimestamps.has(at))
}

func makeInterval(months, days, micros int64, fits bool) (interval, error) {
	v := interval{Months: int32(months), Days: int32(days), Micros: micros}
	return checked(v, fits && int64(v.Months) == months && int64(v.Days) == days)
}

func addIntervals(a, b interval, sign int64) (interval, error) {
	micros, signFits := mulInt(b.Micros, sign)
	micros, fits := addInt(a.Micros, micros)
	return makeInterval(int64(a.Months)+sign*int64(b.Months), int64(a.Days)+sign*int64(b.Days), micros, signFits && fits)
}

func multiplyInterval(v interval, n int64) (interval, error) {
	months, monthsFit := mulInt(int64(v.Months), n)
	days, daysFit := mulInt(int64(v.Days), n)
	micros, fits := mulInt(v.Micros, n)
	return makeInterval(months, days, micros, monthsFit && daysFit && fits)
}

func intervalProducts() []Scalar {
	exact := signature(column.Interval, pairwise(multiplyInterval), column.Interval, column.BigInt).fallible()
	fractional := signature(column.Interval, pairwise(func(v interval, factor float64) (interval, error) {
		return scaleInterval(v, func(part float64) float64 { return part * factor })
	}), column.Interval, column.Double).fallible()
	return []Scalar{exact, commuted(exact), fractional, commuted(fractional)}
}

func intervalQuotient() Scalar {
	return signature(column.Interval, pairwise(func(v interval, divisor float64) (interval, error) {
		if divisor == 0 {
			return v, errDivisionByZero
		}
		return scaleInterval(v, func(part float64) float64 { return part / divisor })
	}), column.Interval, column.Double).fallible()
}

// scaleInterval carries fractions of months into days, and of days into the time.
func scaleInterval(v interval, scale func(float64) float64) (interval, error) {
	toMillionths := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthPart := math.Modf(scale(float64(v.Months)))
	days, dayPart := math.Modf(scale(float64(v.Days)))
	carried, carriedPart := math.Modf(toMillionths(monthPart * calendar.DaysPerMonth))
	seconds := toMillionths((dayPart + carriedPart) * (microsPerDay / microsPerSecond))
	extra := math.Trunc(seconds / (microsPerDay / microsPerSecond))
	micros := math.RoundToEven(scale(float64(v.Micros)) + seconds*microsPerSecond - extra*microsPerDay)
	days += carried + extra
	return makeInterval(int64(months), int64(days), int64(micros), max(math.Abs(months), math.Abs(days), math.Abs(micros)) < 1<<63)
}
