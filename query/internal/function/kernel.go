package function

import (
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// implementation is how a Scalar computes.
type implementation struct {
	kernel
	// setup, if set, makes the kernel of one Invoker, which may then have state. It can ask the
	// call which arguments are constant.
	setup setupFunc
	// inUTC does the same job where the time zone is UTC, with stronger traits.
	inUTC *Scalar
	// zone, if set, replaces the time zone of the execution.
	zone *time.Location
	// factor, unless zero, is what a widening cast multiplies the held number by.
	factor column.Int128
	// prefix tells from the other arguments what a string must start with to pass a predicate.
	prefix func(others []column.Value) (prefix string, extent Extent)
	part   partFinder
	need   needFinder
	// ofDate, if set, gives the same for the date of the timestamp among the arguments.
	ofDate *Scalar
	// validity, if set, is a predicate. A cast gives the strings that pass it unchanged.
	validity *Scalar
	body     Body // of its lambda
	infinity infinityRule
}

// A kernel computes a batch. Most have only compute or, if they are predicates, only test.
type kernel struct {
	// compute writes c.rows of c.out from c.args.
	compute func(c *call) error
	// test clears in keep those of c.rows for which c.args give false.
	test func(c *call, keep bitmap.Mask) error

	// direct and directTest are short cuts that take vectors in any form, cannot fail, and report
	// whether they did the work. direct makes all of c.out, but for the arguments' NULLs.
	direct     func(c *call, args []*column.Vector) bool
	directTest func(c *call, args []*column.Vector, keep bitmap.Mask) bool
	// isInterruptible is set by interruptible.
	isInterruptible bool
}

func (k *kernel) isPredicate() bool { return k.test != nil || k.directTest != nil }

// after returns a kernel that first tries a short cut, which reports whether it computed all rows.
func (k kernel) after(shortCut func(c *call) bool) kernel {
	general := k.compute
	k.compute = func(c *call) error {
		if shortCut(c) {
			return nil
		}
		return general(c)
	}
	return k
}

// A call is what a kernel works on.
type call struct {
	f   *Scalar
	env *Env
	// len is the length of the arguments and of the result.
	len int
	// args are flat.
	args []*column.Vector
	// rows are the active rows in which no argument is NULL, unless the function SeesNulls.
	// The others hold safe elements, so a kernel that cannot fail may compute them too.
	rows []uint16
	// out is flat, and blank outside rows. The Invoker adds the NULLs of the arguments.
	out *column.Vector

	fixed    Fixed
	given    []*column.Vector // the arguments during setup
	scratch  []*column.Vector
	active   bitmap.Mask
	reserved int // the bytes of the result that have been charged
}

// constant tells setup an argument's value, if that is the same in every batch.
func (c *call) constant(arg int) (column.Value, bool) {
	if !c.fixed.has(arg) {
		return column.Value{}, false
	}
	return c.given[arg].Value(0), true
}

// temp returns the kernel's i-th scratch vector.
func (c *call) temp(i int) *column.Vector { return grown(&c.scratch, i+1)[i] }

// grown returns the first n vectors of a list, after adding those that it lacks.
func grown(vectors *[]*column.Vector, n int) []*column.Vector {
	for len(*vectors) < n {
		*vectors = append(*vectors, new(column.Vector))
	}
	return (*vectors)[:n]
}

func (c *call) zone() *time.Location {
	if c.env == nil || c.env.Settings.Zone == nil {
		return time.UTC
	}
	return c.env.Settings.Zone
}

// now returns when the transaction began.
func (c *call) now() time.Time {
	if c.env == nil || c.env.Now.IsZero() {
		return time.Now()
	}
	return c.env.Now
}

// environment returns the call's Env, or an empty one.
func (c *call) environment() *Env {
	if c.env == nil {
		return new(Env)
	}
	return c.env
}

// activeRows returns c.rows as a mask, for a kernel that hands them to another Invoker.
func (c *call) activeRows() bitmap.Mask {
	c.active = c.active.Cleared(c.len)
	for _, row := range c.rows {
		c.active.Set(int(row))
	}
	return c.active
}

func (c *call) last() *column.Vector     { return c.args[len(c.args)-1] }
func (c *call) ints(arg int) []int64     { return column.Values[int64](c.args[arg]) }
func (c *call) floats(arg int) []float64 { return column.Values[float64](c.args[arg]) }

// texts are the strings of a flat vector.
type texts struct {
	spans []column.Span
	heap  []byte
}

func (c *call) texts(arg int) texts {
	return texts{column.Values[column.Span](c.args[arg]), c.args[arg].Heap}
}

func (t texts) at(row uint16) []byte { return t.spans[row].In(t.heap) }

// setText takes c.out.Heap with a row's bytes appended.
func (c *call) setText(row uint16, heap []byte) error {
	if len(heap)-len(c.out.Heap) > column.MaxValueBytes {
		return errTooLong
	}
	if int64(len(heap)) > maxBatchBytes {
		return errBatchTooLarge
	}
	c.out.SetAppended(int(row), heap)
	if len(heap) > freeBytes {
		return c.reserve(cap(heap))
	}
	return nil
}

// keepIf clears a row unless it passed, without a branch.
func keepIf(keep bitmap.Mask, row uint16, passed bool) {
	var failed uint64
	if !passed {
		failed = 1
	}
	keep[row>>6] &^= failed << (row & 63)
}

// signature returns an overload whose kernel has no state.
func signature(result column.Type, k kernel, params ...column.Type) Scalar {
	return Scalar{Params: params, Result: result, implementation: implementation{kernel: k}}
}

// A setupFunc makes the kernel of one Invoker.
type setupFunc func(c *call) (kernel, error)

// stateful returns an overload whose kernel is made for each Invoker.
func stateful(result column.Type, setup setupFunc, params ...column.Type) Scalar {
	return Scalar{Params: params, Result: result, implementation: implementation{setup: setup}}
}

func (f Scalar) fallible() Scalar  { f.Fallible = true; return f }
func (f Scalar) ascending() Scalar { f.Ascending = true; return f }
func (f Scalar) seesNulls() Scalar { f.SeesNulls = true; return f }
func (f Scalar) readsEnv() Scalar  { f.ReadsEnv = true; return f }

// failsIf sets whether the overload is Fallible.
func (f Scalar) failsIf(fallible bool) Scalar { f.Fallible = fallible; return f }

// A lastParsed holds what was last made from some text, such as a compiled pattern.
type lastParsed[T any] struct {
	text  string
	value T
	valid bool
}

func (r *lastParsed[T]) get(text []byte, build func(string) (T, error)) (_ T, err error) {
	if !r.valid || r.text != string(text) {
		r.text = string(text)
		r.value, err = build(r.text)
		r.valid = err == nil
	}
	return r.value, err
}
