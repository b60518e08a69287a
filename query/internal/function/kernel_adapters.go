package function

import (
	"github.com/cairn/cairn/column"
)

// This file makes kernels of plain Go functions, so that the loop over rows and its error handling are written once.

// whole makes a kernel of a loop over all rows, for work too small to bear a call per row.
func whole[A, R column.Element](loop func(out []R, in []A)) kernel {
	return kernel{compute: func(c *call) error {
		loop(column.Values[R](c.out), column.Values[A](c.last()))
		return nil
	}}
}

// unary makes a kernel of a function of the last argument, which has a fixed size.
func unary[A, R column.Element](f func(A) R) kernel {
	return kernel{compute: func(c *call) error {
		out, in := column.Values[R](c.out), column.Values[A](c.last())
		for _, i := range c.rows {
			out[i] = f(in[i])
		}
		return nil
	}}
}

// tryUnary is unary for a function that can fail.
func tryUnary[A, R column.Element](f func(A) (R, error)) kernel {
	return kernel{compute: func(c *call) (err error) {
		out, in := column.Values[R](c.out), column.Values[A](c.last())
		for _, i := range c.rows {
			if out[i], err = f(in[i]); err != nil {
				return c.explain(i, err)
			}
		}
		return nil
	}}
}

// pairwise makes a kernel of a function of the last two arguments, which have a fixed size.
func pairwise[A, B, R column.Element](f func(A, B) (R, error)) kernel {
	return kernel{compute: func(c *call) (err error) {
		out, a, b := column.Values[R](c.out), column.Values[A](c.args[len(c.args)-2]), column.Values[B](c.last())
		for _, i := range c.rows {
			if out[i], err = f(a[i], b[i]); err != nil {
				return c.explain(i, err)
			}
		}
		return nil
	}}
}

// building makes a kernel of a function that appends a row's string to dst.
func building(f func(dst []byte, c *call, row uint16) ([]byte, error)) kernel {
	return kernel{compute: func(c *call) error {
		for _, i := range c.rows {
			heap, err := f(c.out.Heap, c, i)
			if err == nil {
				err = c.setText(i, heap)
			}
			if err != nil {
				return c.explain(i, err)
			}
		}
		return nil
	}}.interruptible()
}

// perRow makes a kernel of a function that reads a row's arguments itself, and gives a fixed-size value.
func perRow[R column.Element](f func(c *call, row uint16) (R, error)) kernel {
	return kernel{compute: func(c *call) (err error) {
		out := column.Values[R](c.out)
		for _, i := range c.rows {
			if out[i], err = f(c, i); err != nil {
				return c.explain(i, err)
			}
		}
		return nil
	}}.interruptible()
}

// giving is the kernel of a function whose result is known from the call alone.
func giving(value func(c *call) column.Value) kernel {
	return kernel{compute: func(c *call) error {
		v := value(c)
		for _, i := range c.rows {
			c.out.SetValue(int(i), v)
		}
		return nil
	}}
}

// relabel is the kernel of a function that changes only the type.
var relabel = kernel{direct: func(c *call, args []*column.Vector) bool {
	c.out.Alias(args[0])
	c.out.Type = c.f.Result
	return true
}}

// exactUnary makes a kernel for integers and decimals of either class, and checks its results against t.
func exactUnary(t column.Type, f func(column.Int128) (column.Int128, bool)) kernel {
	return exactRows(t, func(c *call, row int) (column.Int128, error) { return checked(f(c.args[0].Wide(row))) })
}

// exactRows is the slow but general kernel behind the short cuts for integers and decimals.
func exactRows(t column.Type, f func(c *call, row int) (column.Int128, error)) kernel {
	return kernel{compute: func(c *call) error {
		lo, hi := t.Range()
		wide := t.Class() == column.ClassWide
		for _, i := range c.rows {
			v, err := f(c, int(i))
			if err == nil && (v.Compare(lo) < 0 || v.Compare(hi) > 0) {
				err = errOverflow
			}
			switch {
			case err != nil:
				if err := c.reject(i, err); err != nil {
					return err
				}
			case wide:
				column.Values[column.Int128](c.out)[i] = v
			default:
				column.Values[int64](c.out)[i] = int64(v.Lo)
			}
		}
		return nil
	}}
}

// floatBinary makes a kernel for FLOAT and DOUBLE.
func floatBinary(f func(a, b float64) (float64, error)) kernel {
	compute := pairwise(f).compute
	return kernel{compute: func(c *call) error {
		defer roundToType(c.out)
		return compute(c)
	}}
}

// mapping makes a kernel of a function that appends a string made from another.
func mapping(f func(dst, text []byte) []byte) kernel {
	return kernel{compute: func(c *call) error {
		in := c.texts(0)
		for _, i := range c.rows {
			if err := c.setText(i, f(c.out.Heap, in.at(i))); err != nil {
				return c.explain(i, err)
			}
		}
		return nil
	}}.interruptible()
}
