package function

import (
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/zoneinfo"
)

// timeConstructors defines the functions that make dates, times and intervals, with a to_<unit> for each unit.
func timeConstructors() []definition {
	integer, double := column.BigInt, column.Double
	definitions := []definition{
		{"now, get_current_timestamp, transaction_timestamp", "When the transaction began.", "now() > DATE '2020-01-01'", "true", present(column.TimestampTZ)},
		{"current_date, today", "The day on which the transaction began.", "current_date = now()::DATE", "true", present(column.Date)},
		{"localtimestamp, current_localtimestamp", "When the transaction began, on the session's clock.", "localtimestamp = now()::TIMESTAMP", "true", present(column.Timestamp)},
		{"localtime, current_localtime, current_time", "The time of day at which the transaction began.", "localtime = localtimestamp::TIME", "true", present(column.Time)},
		{"timezone", "AT TIME ZONE: turns a reading of a zone's clocks into an instant, or back. Of an instant alone, the session's offset in seconds.",
			"TIMESTAMPTZ '2024-07-01 12:00:00+00' AT TIME ZONE 'Europe/Berlin'", "2024-07-01 14:00:00", atTimeZone},
		{"make_date", "The date with a year, month and day, or a struct of those; or some days after 1970.", "make_date(2024, 2, 29)", "2024-02-29",
			either(dateFromStruct, overloads(signature(column.Date, perRow(makeDate), integer, integer, integer).fallible(),
				signature(column.Date, tryUnary(func(days int64) (int64, error) {
					return checked(days, column.Date.InfinitySign(days) == 0)
				}), integer).fallible()))},
		{"make_time", "The time with an hour, minute and second.", "make_time(13, 5, 1.5)", "13:05:01.5",
			overloads(signature(column.Time, perRow(makeTime), integer, integer, double).fallible())},
		{"make_timestamp", "The timestamp with six parts, or some microseconds after 1970.", "make_timestamp(2024, 2, 29, 13, 5, 0)", "2024-02-29 13:05:00", overloads(
			signature(column.Timestamp, scaling(1), integer).fallible(),
			signature(column.Timestamp, perRow(makeTimestamp), integer, integer, integer, integer, integer, double).fallible())},
		{"make_timestamp_ms", "The timestamp some milliseconds after 1970.", "make_timestamp_ms(1500)", "1970-01-01 00:00:01.5",
			overloads(signature(column.Timestamp, scaling(1000), integer).fallible())},
		{"make_timestamp_ns", "The timestamp some nanoseconds after 1970.", "make_timestamp_ns(1500)", "1970-01-01 00:00:00.0000015",
			overloads(signature(column.TimestampNS, scaling(1), integer).fallible())},
		{"make_timestamptz", "The instant with six parts on the clocks of the session, or of a zone that follows them; or some microseconds after 1970.",
			"make_timestamptz(2024, 2, 29, 13, 5, 0, 'Asia/Tokyo')", "2024-02-29 04:05:00+00", overloads(
				signature(column.TimestampTZ, scaling(1), integer).fallible(),
				stateful(column.TimestampTZ, makingInstants, integer, integer, integer, integer, integer, double).fallible().readsEnv(),
				stateful(column.TimestampTZ, makingInstants, integer, integer, integer, integer, integer, double, column.Varchar).fallible())},
		{"to_timestamp", "The instant some seconds after 1970.", "to_timestamp(90)", "1970-01-01 00:01:30+00", overloads(
			signature(column.TimestampTZ, scaling(microsPerSecond), integer).fallible(),
			signature(column.TimestampTZ, tryUnary(func(seconds float64) (int64, error) {
				micros, err := toMicros(seconds, microsPerSecond)
				return checked(micros, err == nil && finiteTimestamps.has(micros))
			}), double).fallible())},
	}
	for _, unit := range []struct {
		name, result string
		length       interval
	}{
		{"millennia", "2000 years", interval{Months: 12000}}, {"centuries", "200 years", interval{Months: 1200}},
		{"decades", "20 years", interval{Months: 120}}, {"years", "2 years", interval{Months: 12}},
		{"quarters", "6 months", interval{Months: 3}}, {"months", "2 months", interval{Months: 1}},
		{"weeks", "14 days", interval{Days: 7}}, {"days", "2 days", interval{Days: 1}},
		{"hours", "02:00:00", interval{Micros: microsPerHour}}, {"minutes", "00:02:00", interval{Micros: microsPerMinute}},
		{"seconds", "00:00:02", interval{Micros: microsPerSecond}}, {"milliseconds", "00:00:00.002", interval{Micros: 1000}},
		{"microseconds", "00:00:00.000002", interval{Micros: 1}},
	} {
		name := "to_" + unit.name
		definitions = append(definitions, definition{name, "An interval of that many " + unit.name + ".", name + "(2)", unit.result, intervalsOf(unit.length)})
	}
	return definitions
}

func present(t column.Type) resolver {
	return overloads(stateful(t, func(c *call) (kernel, error) {
		v, err := CastValue(column.NewInt(column.TimestampTZ, c.now().UnixMicro()), t, c.env)
		return giving(func(*call) column.Value { return v }), err
	}).readsEnv())
}

func toMicros(count float64, unit int64) (int64, error) {
	micros := math.RoundToEven(count * float64(unit))
	return checked(int64(micros), math.Abs(micros) < 1<<63)
}

func intervalsOf(length interval) resolver {
	exact := signature(column.Interval, tryUnary(func(n int64) (interval, error) { return multiplyInterval(length, n) }), column.BigInt).fallible()
	if length.Micros == 0 {
		return overloads(exact)
	}
	return overloads(exact, signature(column.Interval, tryUnary(func(count float64) (interval, error) {
		micros, err := toMicros(count, length.Micros)
		return interval{Micros: micros}, err
	}), column.Double).fallible())
}

// civilDate returns the days since 1970 of a date, if there is one.
func civilDate(year, month, day int64) (int64, error) {
	const mostYears = 6_000_000
	if year < -mostYears || year > mostYears || month < 1 || month > 12 || day < 1 || day > int64(calendar.DaysInMonth(int(year), int(month))) {
		return 0, errInvalid
	}
	days := calendar.DaysFromCivil(int(year), int(month), int(day))
	return checked(days, column.Date.InfinitySign(days) == 0)
}

func makeDate(c *call, row uint16) (int64, error) {
	return civilDate(c.ints(0)[row], c.ints(1)[row], c.ints(2)[row])
}

var dateFromStruct = ofKind(column.KindStruct, func(t column.Type) Scalar {
	fields := column.Schema{{Name: "year", Type: column.BigInt}, {Name: "month", Type: column.BigInt}, {Name: "day", Type: column.BigInt}}
	if len(t.Children()) != len(fields) || slices.ContainsFunc(fields, func(f column.Field) bool { return t.Children().Index(f.Name) < 0 }) {
		return Scalar{}
	}
	return signature(column.Date, perRow(func(c *call, row uint16) (int64, error) {
		parts, at := c.args[0].Children, int(row)
		if parts[0].IsNull(at) || parts[1].IsNull(at) || parts[2].IsNull(at) {
			c.out.SetNull(at)
			return 0, nil
		}
		return civilDate(parts[0].Int(at), parts[1].Int(at), parts[2].Int(at))
	}), column.Struct(fields...)).fallible()
})

// makeTime reads the three arguments that follow those of a date, if there are any.
func makeTime(c *call, row uint16) (int64, error) {
	first := min(len(c.args)-3, 3)
	hour, minute, second := c.ints(first)[row], c.ints(first + 1)[row], c.floats(first + 2)[row]
	micros := hour*microsPerHour + minute*microsPerMinute + int64(math.Round(second*microsPerSecond))
	if uint64(hour) > 24 || uint64(minute) > 59 || !(0 <= second && second <= 60) || micros > microsPerDay {
		return 0, errInvalid
	}
	return micros, nil
}

func makeTimestamp(c *call, row uint16) (int64, error) {
	days, err := makeDate(c, row)
	if err != nil {
		return 0, err
	}
	micros, err := makeTime(c, row)
	if err != nil {
		return 0, err
	}
	return addToTimestamp(micros, interval{Days: int32(days)})
}

func makingInstants(*call) (kernel, error) {
	var zones lastParsed[*time.Location]
	return perRow(func(c *call, row uint16) (int64, error) {
		reading, err := makeTimestamp(c, row)
		zone := c.zone()
		if err == nil && c.last().Type.Kind == column.KindVarchar {
			zone, err = zones.get(c.texts(len(c.args)-1).at(row), zoneinfo.Load)
		}
		if err != nil {
			return 0, err
		}
		return fromWall(zone, reading)
	}), nil
}

func atTimeZone(args []Arg, _ Settings) (Scalar, error) {
	converting := func(from, to column.Type, convert func(*time.Location, int64) (int64, error)) Scalar {
		return stateful(to, func(*call) (kernel, error) {
			var zones lastParsed[*time.Location]
			return perRow(func(c *call, row uint16) (int64, error) {
				zone, err := zones.get(c.texts(0).at(row), zoneinfo.Load)
				if err != nil {
					return 0, err
				}
				return convert(zone, c.ints(1)[row])
			}), nil
		}, column.Varchar, from).fallible().atInfinity(infinityKept)
	}
	if len(args) == 1 {
		return cheapest(args, computedParts["timezone"]()), nil
	}
	f := cheapest(args, append([]Scalar{converting(column.Timestamp, column.TimestampTZ, fromWall), converting(column.TimestampTZ, column.Timestamp, toWall)}, timeTZInZone()...))
	if !f.found() {
		return f, nil
	}
	var err error
	if name, ok := args[0].known(); ok && f.Params[0].Kind == column.KindVarchar {
		_, err = zoneinfo.Load(name.Text())
		f.Fallible = false
	}
	return f, err
}
