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
	elements, groups [column.BatchRows]uint32
	all, rows        []uint32
	inputs           []*column.Vector
}

func (r *listReduction) compute(c *call) error {
	defer r.Free()
	r.Grow(c.len + 1)
	elements := c.elements()
	lists, skipsNulls, n := column.Values[column.Span](c.args[0]), !r.seesNulls && elements.Nulls != nil, 0
	for _, row := range c.rows {
		for at, end := lists[row].Start(), lists[row].End(); at < end; at++ {
			if skipsNulls && elements.IsNull(at) {
				continue
			}
			r.elements[n], r.groups[n] = uint32(at), uint32(row)+1
			if n++; n < column.BatchRows {
				continue
			}
			if err := r.flush(c, n); err != nil {
				return err
			}
			n = 0
		}
	}
	if err := r.flush(c, n); err != nil {
		return err
	}
	for row := len(r.all); row < c.len; row++ {
		r.all = append(r.all, uint32(row)+1)
	}
	err := r.Finish(r.all[:c.len], c.temp(0))
	if err == nil {
		c.out.Reset(c.f.Result, 0)
		c.out.Append(c.temp(0)) // a copy, which outlives the accumulator's memory
	}
	return err
}

func (r *listReduction) flush(c *call, n int) error {
	if n == 0 {
		return nil
	}
	inputs := grown(&r.inputs, len(c.args)-1)
	column.Gather(inputs[0], c.elements(), r.elements[:n])
	for i, arg := range c.args[2:] {
		r.rows = r.rows[:0]
		for _, group := range r.groups[:n] {
			r.rows = append(r.rows, group-1)
		}
		column.Gather(inputs[1+i], arg, r.rows)
	}
	if err := r.Add(inputs, r.groups[:n]); err != nil {
		return err
	}
	return c.env.Stopped()
}
