package function

import "github.com/cairn/cairn/column"

// between serves BETWEEN where the operand must be computed only once. Elsewhere that is two comparisons.
func between(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 3 {
		return Scalar{}, nil
	}
	t, err := CommonType(args)
	if err != nil {
		return Scalar{}, err
	}
	compare := column.RowComparer(t)
	return signature(column.Boolean, kernel{compute: func(c *call) error {
		x, low, high, out := c.args[0], c.args[1], c.args[2], column.Values[int64](c.out)
		for _, row := range c.rows {
			switch i := int(row); {
			case !x.IsNull(i) && (!low.IsNull(i) && compare(x, i, low, i) < 0 || !high.IsNull(i) && compare(x, i, high, i) > 0):
				out[i] = 0
			case x.IsNull(i) || low.IsNull(i) || high.IsNull(i):
				c.out.SetNull(i)
			default:
				out[i] = 1
			}
		}
		return nil
	}}, t, t, t).seesNulls(), nil
}
