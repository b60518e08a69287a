package function

import (
	"fmt"

	"github.com/cairn/cairn/column"
)

// A RowFunc writes one row of out from that row of some flat vectors.
type RowFunc func(out *column.Vector, args []*column.Vector, row int) error

// Custom returns a function that is in no registry. It counts as pure and as able to fail.
func Custom(name string, params []column.Type, result column.Type, seesNulls bool, compute RowFunc) *Scalar {
	f := signature(result, kernel{compute: func(c *call) (err error) {
		var row uint16
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("panic: %v", r)
			}
			if err != nil {
				err = c.explain(row, err)
			}
		}()
		for _, row = range c.rows {
			if err := compute(c.out, c.args, int(row)); err != nil {
				return err
			}
		}
		return nil
	}}, params...).fallible()
	f.Name, f.SeesNulls = name, seesNulls
	return &f
}

// Accepts returns an error unless the arguments can be implicitly cast to a function's parameters.
func Accepts(name string, params []column.Type, args []Arg) error {
	if f := cheapest(args, []Scalar{signature(column.Null, relabel, params...)}); !f.found() {
		return errArguments(name, args)
	}
	return nil
}
