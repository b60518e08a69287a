package function

import (
	"errors"

	"github.com/cairn/cairn/column"
)

var errZeroStep = errors.New("the step of a slice cannot be zero")

// striding makes the slices that have a step. With a negative one they run backwards, so the later bound comes first.
func striding(*call) (kernel, error) {
	var picked picker
	return kernel{compute: func(c *call) error {
		picked.reset()
		for _, row := range c.rows {
			list, step := c.list(row), c.ints(3)[row]
			if step == 0 {
				return c.explain(row, errZeroStep)
			}
			length := int64(list.Len())
			from, to := fromOne(c.ints(1)[row], list.Len()), fromOne(c.ints(2)[row], list.Len())
			step = min(max(step, -length-1), length+1)
			if step > 0 {
				from = max(from, 1)
			} else {
				from = min(from, length)
			}
			for at := from; 1 <= at && at <= length && (step > 0 && at <= to || step < 0 && at >= to); at += step {
				picked.add(list.Start() + int(at) - 1)
			}
			if err := picked.endList(c, row); err != nil {
				return err
			}
		}
		column.Gather(c.out.Children[0], c.elements(), picked.positions)
		return nil
	}}, nil
}
