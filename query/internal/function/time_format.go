package function

import (
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/timefmt"
)

func timeFormatFunctions() []definition {
	return []definition{
		{"strftime", "Writes a date or timestamp in a constant format, with C's % codes; %g is milliseconds, %f microseconds and %n nanoseconds.",
			"strftime(DATE '2024-03-10', '%a %-d %b %Y')", "Sun 10 Mar 2024", strftime},
		{"strptime", "Reads a timestamp in a constant format, or the first of a list that fits. With %z or %Z the result is a TIMESTAMPTZ, and else with %n a TIMESTAMP_NS.",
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

// strptime takes a constant format, or a list of them to try in turn.
func strptime(try bool) resolver {
	overload := func(texts []string, given column.Type) ([]Scalar, error) {
		var formats []*timefmt.Format
		for _, text := range texts {
			format, err := timefmt.Compile(text)
			if err != nil {
				return nil, err
			}
			formats = append(formats, format)
		}
		result, zoned, nanos := column.Timestamp, slices.ContainsFunc(formats, (*timefmt.Format).HasZone), slices.ContainsFunc(formats, (*timefmt.Format).HasNanos)
		if zoned {
			result = column.TimestampTZ
		} else if nanos {
			result = column.TimestampNS
		}
		f := signature(result, readingTimes(formats, try), column.Varchar, given).failsIf(!try || zoned && nanos)
		f.ReadsEnv = zoned && len(formats) > 1
		return []Scalar{f}, nil
	}
	ofList := func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 2 || args[1].Type.Kind != column.KindList {
			return Scalar{}, nil
		}
		list, _ := args[1].known()
		var texts []string
		for _, item := range list.Items() {
			texts = append(texts, item.Text())
		}
		if texts == nil || slices.Contains(texts, "") {
			return Scalar{}, errors.New("the formats must be a constant list of some that are not empty")
		}
		signatures, err := overload(texts, column.List(column.Varchar))
		return cheapest(args, signatures), err
	}
	return either(ofList, configured(1, "format", "%Y", func(text string) ([]Scalar, error) { return overload([]string{text}, column.Varchar) }))
}

func readingTimes(formats []*timefmt.Format, try bool) kernel {
	return kernel{compute: func(c *call) error {
		out, in, kind := column.Values[int64](c.out), c.texts(0), c.f.Result.Kind
		var m column.Moment
		var zone *time.Location
		if c.f.ReadsEnv { // for the formats of a list that have none
			zone = c.zone()
		}
		for _, i := range c.rows {
			err := formats[0].Parse(&m, in.at(i))
			for next := 1; err != nil && next < len(formats); next++ {
				err = formats[next].Parse(&m, in.at(i))
			}
			if err == nil {
				out[i], err = checked(m.As(kind, zone))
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
