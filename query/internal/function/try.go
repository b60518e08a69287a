package function

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// Try returns the function that gives the value of a body, which reads its arguments, or NULL where that would fail.
func Try(body Body, params []column.Type, result column.Type, readsEnv bool) *Scalar {
	strict := stateful(result, func(c *call) (kernel, error) {
		evaluate, err := body.Start(c.env)
		var batch column.Batch
		var live bitmap.Mask
		return kernel{compute: func(c *call) error {
			live = live.Cleared(c.len)
			for _, row := range c.rows {
				live.Set(int(row))
			}
			batch = column.Batch{Len: c.len, Columns: c.args, Live: live}
			v, err := evaluate(&batch)
			if err == nil {
				c.out.Alias(v)
			}
			return err
		}}, err
	}, params...).seesNulls().fallible()
	strict.ReadsEnv, strict.body = readsEnv, body
	f := strict.Lenient()
	f.Name = "try"
	return f
}
