package function

import "github.com/cairn/cairn/column"

// castTemporal goes through the reading of a clock, in microseconds, unless it only rescales.
func castTemporal(from, to column.Type) Scalar {
	if !from.HasInfinity() || !to.IsMoment() || from.Kind == column.KindDate && to.Kind == column.KindTime {
		return Scalar{}
	}
	utc := castInUTC(from, to).atInfinity(infinityKept)
	if to.Kind == column.KindTime {
		utc = utc.atInfinity(infinityRefused).fallible()
	}
	switch {
	case from.Kind == column.KindTimestampTZ:
		return readingWall(utc)
	case to.Kind != column.KindTimestampTZ:
		return utc
	}
	f := casting(kernel{compute: func(c *call) (err error) {
		if err := utc.compute(c); err != nil {
			return err
		}
		out := column.Values[int64](c.out)
		for _, i := range c.rows {
			if out[i], err = fromWall(c.zone(), out[i]); err != nil {
				if err := c.reject(i, err); err != nil {
					return err
				}
			}
		}
		return nil
	}}).failsIf(utc.Fallible).readsEnv().atInfinity(infinityKept)
	f.inUTC = &utc
	return f
}

// ticksPerDay returns the units in a day of a DATE or a timestamp.
func ticksPerDay(t column.Type) int64 {
	switch t.Kind {
	case column.KindDate:
		return 1
	case column.KindTimestampNS:
		return 1000 * microsPerDay
	}
	return microsPerDay
}

func castInUTC(from, to column.Type) Scalar {
	fromTicks, toTicks := ticksPerDay(from), ticksPerDay(to)
	switch {
	case to.Kind == column.KindTime:
		return casting(unary(func(v int64) int64 { return floorMod(v, fromTicks) / (fromTicks / microsPerDay) }))
	case toTicks >= fromTicks:
		return scaleUp(from, to, column.Int128From(toTicks/fromTicks))
	case to.Kind != column.KindDate: // nanoseconds round half away from zero
		return casting(unary(func(v int64) int64 { return v/1000 + v%1000/500 })).ascending()
	case fromTicks == microsPerDay:
		return casting(whole(func(out, in []int64) {
			for i, v := range in {
				out[i] = floorDiv(v, microsPerDay)
			}
		})).ascending()
	}
	return casting(unary(func(v int64) int64 { return floorDiv(v, fromTicks) })).ascending()
}

// castToCoarse casts a timestamp to TIMESTAMP, and rounds that.
func castToCoarse(from, to column.Type, try bool) Scalar {
	fine, _ := Cast(from, column.Timestamp, try) // every timestamp has that cast
	f := stateful(to, func(c *call) (kernel, error) {
		invoker := fine.NewInvoker(0, c.env)
		return kernel{compute: func(c *call) error {
			v, err := invoker.Eval(c.args, c.len, c.activeRows())
			if err != nil {
				return err
			}
			v = v.Flatten(c.temp(0))
			out := column.Values[int64](c.out)
			for i, held := range column.Values[int64](v) {
				out[i] = to.Rounded(held)
			}
			c.out.Nulls = v.Nulls
			return nil
		}}, nil
	})
	f.Fallible, f.ReadsEnv = fine.Fallible, fine.ReadsEnv
	return f
}
