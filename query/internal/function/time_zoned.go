package function

import (
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/zoneinfo"
)

// This file has the casts and overloads for TIMETZ. Where they need the offset of a zone and have no date, they take the
// one in force when the transaction began.

func (c *call) presentOffset(zone *time.Location) int64 {
	return calendar.ZoneOffset(zone, c.now().Unix())
}

func clockOf(held int64) int64 {
	micros, _ := column.UnpackTimeTZ(held)
	return micros
}

func castTimeTZ(from, to column.Type) Scalar {
	switch {
	case to.Kind == column.KindTime:
		return casting(unary(clockOf))
	case from.Kind == column.KindTime:
		return stateful(to, func(c *call) (kernel, error) {
			offset := c.presentOffset(c.zone())
			return unary(func(micros int64) int64 { return column.PackTimeTZ(micros, offset) }), nil
		}).readsEnv()
	case from.Kind == column.KindTimestamp:
		return casting(whole(func(out, in []int64) {
			for i, at := range in {
				out[i] = column.PackTimeTZ(floorMod(at, microsPerDay), 0)
			}
		})).fallible().atInfinity(infinityRefused)
	case from.IsTimestamp():
		f := casting(perRow(func(c *call, row uint16) (int64, error) {
			var m column.Moment
			m.Set(from, c.ints(0)[row], c.zone())
			return column.PackTimeTZ(m.Nanos/1000, m.Offset), nil
		})).fallible().atInfinity(infinityRefused)
		f.ReadsEnv = hasZone(from)
		return f
	}
	return Scalar{}
}

// andTimeTZ adds to some overloads, for the one whose last parameter is a TIME, one that reads the clock of a TIMETZ.
func andTimeTZ(all []Scalar) []Scalar {
	for _, f := range all {
		last := len(f.Params) - 1
		if f.Params[last].Kind != column.KindTime {
			continue
		}
		return append(all, signature(f.Result, kernel{compute: func(c *call) error {
			clocks := c.temp(last)
			clocks.Reset(column.Time, c.len)
			out := column.Values[int64](clocks)
			for i, held := range c.ints(last) {
				out[i] = clockOf(held)
			}
			c.args[last] = clocks
			return f.compute(c)
		}}, then(f.Params[:last], column.TimeTZ)...).failsIf(f.Fallible))
	}
	return all
}

func shiftedTimeTZ(sign int64) Scalar {
	return signature(column.TimeTZ, pairwise(func(held int64, by interval) (int64, error) {
		micros, offset := column.UnpackTimeTZ(held)
		return column.PackTimeTZ(floorMod(micros+sign*(by.Micros%microsPerDay), microsPerDay), offset), nil
	}), column.TimeTZ, column.Interval)
}

func datePlusTimeTZ() Scalar {
	return signature(column.TimestampTZ, pairwise(func(days, held int64) (int64, error) {
		micros, offset := column.UnpackTimeTZ(held)
		return addToTimestamp(micros-offset*microsPerSecond, interval{Days: int32(days)})
	}), column.Date, column.TimeTZ).fallible()
}

// timeTZInZone returns the overloads of AT TIME ZONE that show a TIMETZ on the clocks of a zone, or at an offset.
func timeTZInZone() []Scalar {
	at := func(held, wanted int64) (int64, error) {
		micros, offset := column.UnpackTimeTZ(held)
		return checked(column.PackTimeTZ(floorMod(micros+(wanted-offset)*microsPerSecond, microsPerDay), wanted), max(wanted, -wanted) <= column.MaxTimeOffset)
	}
	return []Scalar{
		stateful(column.TimeTZ, func(*call) (kernel, error) {
			var offsets lastParsed[int64]
			return perRow(func(c *call, row uint16) (int64, error) {
				offset, err := offsets.get(c.texts(0).at(row), func(name string) (int64, error) {
					zone, err := zoneinfo.Load(name)
					return c.presentOffset(zone), err
				})
				if err != nil {
					return 0, err
				}
				return at(c.ints(1)[row], offset)
			}), nil
		}, column.Varchar, column.TimeTZ).fallible().readsEnv(),
		signature(column.TimeTZ, pairwise(func(by interval, held int64) (int64, error) {
			if by.Months != 0 || by.Days != 0 || by.Micros%microsPerSecond != 0 {
				return 0, errInvalid
			}
			return at(held, by.Micros/microsPerSecond)
		}), column.Interval, column.TimeTZ).fallible(),
	}
}
