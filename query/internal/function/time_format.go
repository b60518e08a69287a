package function

import (
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/timefmt"
)

func timeFormatFunctions() []definition {
	return []definition{
		{"strftime", "Writes a date or timestamp in a constant format, with C's % codes; %g is milliseconds, %f microseconds and %n nanoseconds.",
			"strftime(DATE '2024-03-10', '%a %-d %b %Y')", "Sun 10 Mar 2024", strftime},
		{"strptime", "Reads a timestamp in a constant format. With %z or %Z the result is a TIMESTAMPTZ, and else with %n a TIMESTAMP_NS.",
			"strptime('10/03/2024 1:05 PM', '%d/%m/%Y %I:%M %p')", "2024-03-10 13:05:00", strptime(false)},
		{"try_strptime", "Like strptime, but gives NULL for text that does not fit.", "try_strptime('soon', '%Y')", "NULL", strptime(true)},
	}
}

// writingTimes returns the overloads that write the argument at a position. The other, if there is one, is the format.
func writingTimes(format *timefmt.Format, arg, count int) (all []Scalar) {
	for _, t := range momentTypes {
		params := repeated(column.Varchar, count)
		params[arg] = t
		f := stateful(column.Varchar, func(c *call) (kernel, error) {
			write := format.Formatter(t, c.zone())
			return building(func(dst []byte, c *call, row uint16) ([]byte, error) { return write(dst, c.args[arg], int(row)), nil }), nil
		}, params...)
		f.ReadsEnv = t.Kind == column.KindTimestampTZ
		if t.Kind == column.KindTimestamp && !format.HasTime() {
			f = f.byDay(all[0])
		}
		all = append(all, f)
	}
	return all
}

func naming(code string) resolver {
	format, _ := timefmt.Compile(code)
	return overloads(allAtInfinity(infinityNull, writingTimes(format, 0, 1)...)...)
}

// strftime takes its arguments in either order.
func strftime(args []Arg, settings Settings) (Scalar, error) {
	arg := 0
	if len(args) == 2 && args[1].Type.Kind != column.KindVarchar && args[0].Type.Kind == column.KindVarchar {
		arg = 1
	}
	return configured(1-arg, "format", "%Y", func(text string) ([]Scalar, error) {
		format, err := timefmt.Compile(text)
		if err != nil {
			return nil, err
		}
		return allAtInfinity(infinityKept, writingTimes(format, arg, 2)...), nil
	})(args, settings)
}

var errZonedNanos = errors.New("a TIMESTAMPTZ with nanoseconds is not supported")

func strptime(try bool) resolver {
	return configured(1, "format", "%Y", func(text string) ([]Scalar, error) {
		format, err := timefmt.Compile(text)
		if err != nil {
			return nil, err
		}
		result := column.Timestamp
		if format.HasZone() {
			result = column.TimestampTZ
		} else if format.HasNanos() {
			result = column.TimestampNS
		}
		f := signature(result, readingTimes(format, try), column.Varchar, column.Varchar)
		return []Scalar{f.failsIf(!try || format.HasZone() && format.HasNanos())}, format.CheckReadable()
	})
}

func readingTimes(format *timefmt.Format, try bool) kernel {
	return kernel{compute: func(c *call) error {
		out, in, kind := column.Values[int64](c.out), c.texts(0), c.f.Result.Kind
		var m column.Moment
		for _, i := range c.rows {
			err := format.Parse(&m, in.at(i))
			if err == nil {
				out[i], err = checked(m.As(kind, nil))
			}
			switch {
			case err != nil && try:
				c.out.SetNull(int(i))
			case err != nil:
				return c.explain(i, err)
			case kind == column.KindTimestampTZ && m.Nanos%1000 != 0: // the text fits, so NULL would be wrong too
				return c.explain(i, errZonedNanos)
			}
		}
		return nil
	}}
}
