package function

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// Lenient returns a function that gives NULL where f would fail. The optimizer uses it to discard
// rows early, at places where f itself must not run.
func (f *Scalar) Lenient() *Scalar {
	if f.Op == OpCast {
		if try, err := Cast(f.Params[0], f.Result, true); err == nil {
			return try
		}
	}
	lenient := stateful(f.Result, func(c *call) (kernel, error) {
		strict := f
		if c.env != nil {
			strict = f.In(c.env)
		}
		return lenientKernel(strict.NewInvoker(c.fixed, c.env)), nil
	}, f.Params...)
	lenient.Name, lenient.body = "try_"+f.Name, f.body
	lenient.Traits = Traits{Volatile: f.Volatile, ReadsEnv: f.ReadsEnv, SeesNulls: f.SeesNulls}
	return &lenient
}

// lenientKernel tries the whole batch, then the rows that count, and only then each of those alone.
func lenientKernel(strict *Invoker) kernel {
	var single []*column.Vector
	var active bitmap.Mask
	return kernel{
		direct: func(c *call, args []*column.Vector) bool {
			result, err := strict.Eval(args, c.len, nil)
			if err == nil {
				c.out.Alias(result)
			}
			return err == nil
		},
		compute: func(c *call) error {
			active = active.Cleared(c.len)
			for _, i := range c.rows {
				active.Set(int(i))
			}
			if result, err := strict.Eval(c.args, c.len, active); err == nil {
				c.out.Alias(result)
				return nil
			} else if c.isFatal(err) {
				return err
			}
			row := grown(&single, len(c.args))
			for _, i := range c.rows {
				for a, v := range c.args {
					row[a].Slice(v, int(i), int(i)+1)
				}
				if result, err := strict.Eval(row, 1, nil); err == nil {
					c.out.SetValue(int(i), result.Value(0))
				} else if c.isFatal(err) {
					return err
				} else {
					c.out.SetNull(int(i))
				}
			}
			return nil
		},
	}
}

// isFatal reports whether an error is the statement's, and says nothing about the row.
func (c *call) isFatal(err error) bool { return outOfMemory(err) || c.env.Stopped() != nil }
