package function

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// An ElementReducer is an aggregate's accumulator, whose groups count from 1. Rows of the group 0 do not count.
type ElementReducer interface {
	Grow(groups int)
	Add(args []*column.Vector, groups []uint32) error
	Finish(groups []uint32, out *column.Vector) error
	Free()
}

// OverElements returns list_aggregate for an aggregate with those parameters and that result.
func OverElements(params []column.Type, result column.Type, seesNulls bool, start func(*resource.Account) ElementReducer) *Scalar {
	f := stateful(result, func(c *call) (kernel, error) {
		var memory *resource.Account
		if c.env != nil && c.env.Results != nil {
			memory = c.env.Results.Account
		}
		r := &listReduction{ElementReducer: start(memory), seesNulls: seesNulls}
		return kernel{compute: r.compute}, nil
	}, append([]column.Type{column.List(params[0]), column.Varchar}, params[1:]...)...).fallible()
	f.Name = "list_aggregate"
	return &f
}

// A listReduction gives the elements of each row to a group of their own, a batch of elements at a time.
type listReduction struct {
	ElementReducer
	seesNulls        bool
	elements, groups []uint32
	rows             []uint16
	inputs           []*column.Vector
}

func (r *listReduction) compute(c *call) error {
	defer r.Free()
	r.Grow(c.len + 1)
	r.elements, r.groups, r.rows = r.elements[:0], r.groups[:0], r.rows[:0]
	elements := c.elements()
	for _, row := range c.rows {
		for list, at := c.list(row), c.list(row).Start(); at < list.End(); at++ {
			if !r.seesNulls && elements.IsNull(at) {
				continue
			}
			r.elements, r.groups, r.rows = append(r.elements, uint32(at)), append(r.groups, uint32(row)+1), append(r.rows, row)
			if len(r.rows) < column.BatchRows {
				continue
			}
			if err := r.flush(c); err != nil {
				return err
			}
		}
	}
	if err := r.flush(c); err != nil {
		return err
	}
	for row := range c.len {
		r.groups = append(r.groups, uint32(row)+1)
	}
	err := r.Finish(r.groups, c.temp(0))
	if err == nil {
		c.out.Reset(c.f.Result, 0)
		c.out.Append(c.temp(0)) // a copy, which outlives the accumulator's memory
	}
	return err
}

func (r *listReduction) flush(c *call) error {
	if len(r.rows) == 0 {
		return nil
	}
	inputs := grown(&r.inputs, len(c.args)-1)
	column.Gather(inputs[0], c.elements(), r.elements)
	for i, arg := range c.args[2:] {
		column.Gather(inputs[1+i], arg, r.rows)
	}
	err := r.Add(inputs, r.groups)
	r.elements, r.groups, r.rows = r.elements[:0], r.groups[:0], r.rows[:0]
	if err != nil {
		return err
	}
	return c.env.Stopped()
}
