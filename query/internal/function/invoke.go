package function

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// MaxRows is the most rows that one call of an Invoker takes.
const MaxRows = math.MaxUint16 + 1

// Fixed has bit i set if argument i is the same constant in every batch.
type Fixed uint64

func (f Fixed) has(arg int) bool { return f>>arg&1 != 0 }

// An Invoker runs a Scalar over batches, for one goroutine. It is the one place that deals with
// constants, dictionaries, NULLs and inactive rows, so that kernels need not.
type Invoker struct {
	call
	kernel
	ready bool

	result           column.Vector
	flat, single     []*column.Vector
	nulls, live, hit bitmap.Mask
	positions        []uint16
	memo             *memo
	monotonic        *monotonicCheck
	days             *dayTable
	validator        *Invoker
	infinite         infiniteRows
}

// NewInvoker returns an Invoker for f. It does no work until it meets a row.
func (f *Scalar) NewInvoker(fixed Fixed, env *Env) *Invoker {
	if f.zone != nil {
		env = new(*cmp.Or(env, new(Env)))
		env.Settings.Zone = f.zone
	}
	in := &Invoker{call: call{f: f, env: env, fixed: fixed}, kernel: f.kernel, ready: f.setup == nil}
	in.out = &in.result
	return in
}

// Apply computes f for one row.
func (f *Scalar) Apply(args []column.Value, env *Env) (column.Value, error) {
	vectors := make([]*column.Vector, len(args))
	for i, arg := range args {
		vectors[i] = column.VectorOf(f.Params[i], arg)
	}
	out, err := f.NewInvoker(math.MaxUint64, env).Eval(vectors, 1, nil)
	if err != nil {
		return column.Value{}, err
	}
	return env.FirstValue(out)
}

// Eval computes the active rows, or all if that mask is nil. The others cause no error and hold
// safe elements. The result is valid until the next call, while the arguments are unchanged.
func (in *Invoker) Eval(args []*column.Vector, rows int, active bitmap.Mask) (*column.Vector, error) {
	if rows == 0 || active != nil && !active.Any() || in.nullThroughout(args) {
		in.out.ResetConstant(column.NullOf(in.f.Result), rows)
		return in.out, nil
	}
	if in.f.Volatile || !allConstant(args) {
		if constant := in.constantResult(args, rows); constant != nil {
			return constant, nil
		}
		return in.out, in.eval(args, rows, active)
	}
	single := grown(&in.single, len(args)+1)
	for i, v := range args {
		single[i].Alias(v)
		single[i].Form, single[i].Len = column.Flat, 1
	}
	if err := in.eval(single[:len(args)], 1, nil); err != nil {
		return nil, err
	}
	single[len(args)].Broadcast(in.out, 0, rows)
	return single[len(args)], nil
}

// Keep clears in keep the rows for which a BOOLEAN function gives NULL or the opposite of want.
func (in *Invoker) Keep(args []*column.Vector, rows int, keep bitmap.Mask, want bool) error {
	if in.nullThroughout(args) || !keep.Any() {
		clear(keep)
		return nil
	}
	if err := in.prepare(args); err != nil {
		return err
	}
	if !in.isPredicate() || allConstant(args) {
		v, err := in.Eval(args, rows, keep)
		if err == nil {
			KeepTruth(v, keep, want)
		}
		return err
	}
	keep.AndNot(in.nullsOf(args))
	if want {
		return in.match(args, rows, keep)
	}
	in.hit = append(in.hit[:0], keep...)
	err := in.match(args, rows, in.hit)
	keep.AndNot(in.hit)
	return err
}

func allConstant(args []*column.Vector) bool {
	return !slices.ContainsFunc(args, func(v *column.Vector) bool { return v.Form != column.Constant })
}

func (in *Invoker) nullThroughout(args []*column.Vector) bool {
	for i, v := range args {
		if !in.f.SeesNulls && (v.Form == column.Constant || in.fixed.has(i)) && v.IsNull(0) {
			return true
		}
	}
	return false
}

func (in *Invoker) prepare(args []*column.Vector) (err error) {
	if !in.ready {
		in.given = args
		in.kernel, err = in.f.setup(&in.call)
		in.ready = err == nil
	}
	return err
}

// nullsOf returns the rows that are NULL because an argument is, or nil.
func (in *Invoker) nullsOf(args []*column.Vector) (nulls bitmap.Mask) {
	for _, v := range args {
		switch {
		case in.f.SeesNulls || v.Nulls == nil || v.Form == column.Constant:
		case nulls == nil:
			nulls = v.Nulls
		default:
			in.nulls = append(in.nulls[:0], nulls...)
			nulls = in.nulls
			nulls.Or(v.Nulls)
		}
	}
	return nulls
}

func (in *Invoker) eval(args []*column.Vector, rows int, active bitmap.Mask) error {
	if in.f.infinity != infinityPlain && in.findInfinite(args, rows, active) {
		return in.evalAroundInfinite(args, rows)
	}
	return in.evalFinite(args, rows, active)
}

// evalFinite computes in.out by the cheapest way that applies: a short cut on the vectors as they are, the overload for
// dates, a cast that only validates, a predicate, the memo, or last the general kernel on flattened arguments. It then
// adds the arguments' NULLs, so that none of those ways has to.
func (in *Invoker) evalFinite(args []*column.Vector, rows int, active bitmap.Mask) (err error) {
	if err := in.prepare(args); err != nil {
		return err
	}
	nulls := in.nullsOf(args)
	in.len = rows
	switch {
	case (in.f.Op == OpCast || in.f.Op == OpTryCast) && in.castsNumbers(args[0]):
	case in.direct != nil && in.direct(&in.call, args):
	case in.f.ofDate != nil && in.computeByDay(args):
	case in.f.validity != nil && in.allValid(args, in.liveRows(rows, active, nulls)):
		relabel.direct(&in.call, args)
	case in.isPredicate():
		live := in.liveRows(rows, active, nulls)
		err = in.match(args, rows, live)
		SetBooleans(in.out, live, rows)
	case in.memoises(args, rows):
		err = in.memo.values(in, args, in.liveRows(rows, active, nulls))
	case active == nil && nulls == nil:
		err = in.computeFlat(args, rows, nil)
	default:
		err = in.computeFlat(args, rows, in.liveRows(rows, active, nulls))
	}
	if in.out.Nulls == nil {
		in.out.Nulls = nulls
	} else if len(nulls) > 0 && &nulls[0] != &in.out.Nulls[0] {
		in.out.OwnNulls().Or(nulls)
	}
	return err
}

// allValid reports whether the live rows pass the function's validity. It clears those that do not.
func (in *Invoker) allValid(args []*column.Vector, live bitmap.Mask) bool {
	if in.validator == nil {
		in.validator = in.f.validity.NewInvoker(0, in.env)
	}
	count := live.Count()
	return in.validator.Keep(args, in.len, live, true) == nil && live.Count() == count
}

func (in *Invoker) liveRows(rows int, active, nulls bitmap.Mask) bitmap.Mask {
	if active == nil {
		in.live = in.live.Filled(rows)
	} else {
		in.live = append(in.live[:0], active...)
	}
	in.live.AndNot(nulls)
	return in.live
}

// match runs a predicate on the rows of keep, in which no argument is NULL unless it SeesNulls.
func (in *Invoker) match(args []*column.Vector, rows int, keep bitmap.Mask) error {
	in.len = rows
	switch {
	case in.directTest != nil && in.directTest(&in.call, args, keep):
		return nil
	case in.memoises(args, rows):
		return in.memo.match(in, args, keep)
	}
	return in.testFlat(args, rows, keep)
}

func (in *Invoker) testFlat(args []*column.Vector, rows int, keep bitmap.Mask) error {
	in.load(args, rows, keep)
	return in.runInterruptibly(func() error { return in.test(&in.call, keep) })
}

func (in *Invoker) computeFlat(args []*column.Vector, rows int, live bitmap.Mask) error {
	in.load(args, rows, live)
	in.out.Reset(in.f.Result, rows)
	if len(in.rows) < rows {
		blank(in.out)
	}
	if len(in.rows) == 0 {
		return nil
	}
	return in.runInterruptibly(func() error { return in.compute(&in.call) })
}

func blank(v *column.Vector) {
	clear(column.Values[uint8](v))
	for _, child := range v.Children {
		blank(child)
	}
}

// load sets up the call for a kernel over flat vectors.
func (in *Invoker) load(args []*column.Vector, rows int, live bitmap.Mask) {
	in.len, in.args = rows, in.args[:0]
	for i, v := range args {
		if v.Form != column.Flat {
			flat := grown(&in.flat, i+1)[i]
			if !in.fixed.has(i) || flat.Len != rows {
				v.Flatten(flat)
			}
			v = flat
		}
		in.args = append(in.args, v)
	}
	in.choose(rows, live)
	for i, v := range args {
		if v.Form == column.Coded {
			prefetch(in.args[i], in.rows)
		}
	}
}

// choose sets the call's rows.
func (in *Invoker) choose(rows int, live bitmap.Mask) {
	count := rows
	if live != nil {
		count = live.Count()
	}
	if count == rows && rows <= column.BatchRows {
		in.rows = vecops.AllPositions(rows)
		return
	}
	if live == nil {
		live = in.liveRows(rows, nil, nil)
	}
	in.positions = slices.Grow(in.positions[:0], count)[:count]
	simd.Positions(in.positions, live, 0)
	in.rows = in.positions
}

// cachedHeapBytes is the size beyond which the strings of a dictionary are unlikely to be in the processor's caches.
const cachedHeapBytes = 2 << 20

// prefetch starts to load some rows of a flat vector of dictionary entries.
func prefetch(v *column.Vector, rows []uint16) {
	if len(v.Heap) < cachedHeapBytes {
		return
	}
	var ends [128]uint32
	spans := column.Values[column.Span](v)
	for len(rows) > 0 {
		part := rows[:min(len(rows), len(ends)/2)]
		for i, row := range part {
			ends[2*i], ends[2*i+1] = uint32(spans[row].Start()), uint32(spans[row].End())
		}
		simd.Prefetch(v.Heap, ends[:2*len(part)])
		rows = rows[len(part):]
	}
}
