package convert

import "github.com/cairn/cairn/column"

// coarse sets up the conversion to TIMESTAMP_S or TIMESTAMP_MS: that to TIMESTAMP, and then rounding.
func (r Rule) coarse(c *Converter, from column.Type) {
	fine := r.Converter(from, column.Timestamp)
	if fine.row == nil {
		return
	}
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		if err := fine.row(dst, row, src, at); err != nil {
			return err
		}
		held := &column.Values[int64](dst)[row]
		if r.Exact && c.to.Rounded(*held) != *held {
			return errRounded
		}
		*held = c.to.Rounded(*held)
		return nil
	}
	if r.Exact {
		return
	}
	round := flatLoop(c.to, func(out, in []int64) bool {
		for i, held := range in {
			out[i] = c.to.Rounded(held)
		}
		return true
	})
	c.whole = func(dst, src *column.Vector) bool { return fine.tryWhole(src) && round(dst, &fine.out) }
}
