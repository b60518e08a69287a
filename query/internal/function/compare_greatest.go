package function

import (
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

func extreme(side int) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, err := CommonType(args)
		if err != nil || len(args) == 0 {
			return Scalar{}, err
		}
		compare := column.RowComparer(t)
		return signature(t, kernel{compute: func(c *call) error {
			if extremeOfInts(c, side) {
				return nil
			}
			for _, i := range c.rows {
				row, best := int(i), c.args[0]
				for _, v := range c.args[1:] {
					if !v.IsNull(row) && (best.IsNull(row) || compare(v, row, best, row) == side) {
						best = v
					}
				}
				copyRow(c.out, best, row)
			}
			return nil
		}}, repeated(t, len(args))...).seesNulls(), nil
	}
}

// extremeOfInts is the short cut for numbers without NULLs.
func extremeOfInts(c *call, side int) bool {
	for _, v := range c.args {
		if v.Type.Class() != column.ClassInt {
			return false
		}
	}
	out, flip := column.Values[int64](c.out), int64(side>>1) // inverting the bits reverses the order
	resource.Fill(out, math.MinInt64^flip)
	for arg, v := range c.args {
		values := c.ints(arg)[:len(out)]
		if v.Nulls != nil { // a NULL becomes the best so far
			c.temp(0).Reset(column.BigInt, len(out))
			values = column.Values[int64](c.temp(0))
			copy(values, c.ints(arg))
			for row := range v.Nulls.Rows() {
				values[row] = out[row]
			}
		}
		for i, value := range values {
			out[i] = max(out[i]^flip, value^flip) ^ flip
		}
	}
	for row := range c.args[0].Nulls.Rows() {
		if !slices.ContainsFunc(c.args, func(v *column.Vector) bool { return !v.IsNull(row) }) {
			c.out.SetNull(row)
		}
	}
	return true
}

// copyRow copies a row of one flat vector to the same row of another.
func copyRow(dst, src *column.Vector, row int) {
	switch {
	case src.IsNull(row) || src.Type.IsNested():
		dst.SetValue(row, src.Value(row))
	case src.Type.Class() == column.ClassBytes:
		dst.SetBytes(row, src.Bytes(row))
	case src.ElementSize() == 8:
		column.Values[uint64](dst)[row] = column.Values[uint64](src)[row]
	default:
		column.Values[column.Int128](dst)[row] = column.Values[column.Int128](src)[row]
	}
}
