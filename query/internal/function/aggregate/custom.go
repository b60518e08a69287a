package aggregate

import (
	"fmt"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Steps are those of an aggregate whose state is a Go value, which starts as its zero value.
type Steps[S any] struct {
	Add    func(state *S, arg *column.Vector, row int) error
	Merge  func(state, later *S) error
	Finish func(state *S, out *column.Vector, row int) error
}

// Custom completes an aggregate of one argument that is in no registry. It is NULL over no rows.
func Custom[S any](f Func, steps Steps[S]) *Func {
	// Holistic, since a state may hold pointers: then no state is merged into two others.
	f.Empty, f.Holistic = column.NullOf(f.Result), true
	f.New = func(memory *resource.Account) Accumulator { return &custom[S]{f: &f, steps: steps, memory: memory} }
	return &f
}

type custom[S any] struct {
	f      *Func
	steps  Steps[S]
	memory *resource.Account
	all    []customState[S]
	flat   column.Vector
}

type customState[S any] struct {
	state S
	used  bool
}

// bytes is the cost of some groups on the Go heap.
func (c *custom[S]) bytes(groups int) int64 {
	return resource.HeapCost(groups * int(unsafe.Sizeof(customState[S]{})))
}

func (c *custom[S]) Grow(groups int) {
	if more := groups - len(c.all); more > 0 {
		c.memory.Charge(c.bytes(more))
		c.all = append(c.all, make([]customState[S], more)...)
	}
}

func (c *custom[S]) Free() {
	c.memory.Release(c.bytes(len(c.all)))
	c.all = nil
}

// guard, when deferred, makes an error of a panic and names the function.
func (c *custom[S]) guard(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
	if *err != nil {
		*err = fmt.Errorf("%w in %s", *err, c.f.Name)
	}
}

func (c *custom[S]) Update(args []*column.Vector, rows *Rows) (err error) {
	defer c.guard(&err)
	v := args[0].Flatten(&c.flat)
	for row, group := range rows.Groups() {
		if group == Discard {
			continue
		}
		c.all[group].used = true
		if err := c.steps.Add(&c.all[group].state, v, row); err != nil {
			return err
		}
	}
	return nil
}

func (c *custom[S]) Merge(other Accumulator, from, to []uint32) (err error) {
	defer c.guard(&err)
	theirs := other.(*custom[S]).all
	for i, group := range to {
		if later := &theirs[from[i]]; later.used && group != Discard {
			c.all[group].used = true
			if err := c.steps.Merge(&c.all[group].state, &later.state); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *custom[S]) Finish(groups []uint32, out *column.Vector) (err error) {
	defer c.guard(&err)
	out.Reset(c.f.Result, len(groups))
	for i, group := range groups {
		if !c.all[group].used {
			out.SetNull(i)
		} else if err := c.steps.Finish(&c.all[group].state, out, i); err != nil {
			return err
		}
	}
	return nil
}
