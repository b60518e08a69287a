package window

import (
	"cmp"
	"context"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// A frameAggregator computes an aggregate over each row's frame, from nothing but Update and Merge.
type frameAggregator struct {
	*sortedRows
	call *windowCall
	ctx  context.Context
	// ignored, which may be nil, has places that count for no frame.
	ignored bitmap.Mask
}

// prepareAggregate picks the cheapest method that a call's function and frames allow.
func (s *sortedRows) prepareAggregate(ctx context.Context, call *windowCall) (func() windowFunction, error) {
	a := &frameAggregator{sortedRows: s, call: call, ctx: ctx}
	switch {
	case s.outside.totals[call] != nil:
		return a.prefixes()
	case s.outside.sketches[call] != nil:
		return s.outside.sketches[call].prepare(a)
	case s.fromFirstRow(call) && s.endless(call.End):
		return a.wholePartitions()
	case call.usesHistogram():
		return a.fromHistogram()
	case s.fromFirstRow(call) && call.aggregation.Distinct && len(call.Func.Params) == 1 && !call.Func.Ordered && !call.Func.Holistic:
		return a.distinctPrefixes()
	case !call.merges():
		return a.frameByFrame, nil
	case s.fromFirstRow(call):
		return a.prefixes()
	}
	return a.movingFrames(), nil
}

// fromFirstRow reports whether a call's frames always hold their partition's rows up to some end.
func (w *window) fromFirstRow(call *windowCall) bool {
	return w.endless(call.Start) && call.Exclude == plan.ExcludeNothing
}

// endless reports whether a bound is always an end of the partition.
func (w *window) endless(b plan.FrameBound) bool {
	return b.Kind == plan.Unbounded || b.Kind == plan.Peers && len(w.order) == 0
}

// merges reports whether an aggregate's states can be merged cheaply and in any order.
func (c *windowCall) merges() bool {
	return !c.Func.Ordered && !c.Func.Holistic && !c.aggregation.Distinct
}

// An adder gives rows of the window to groups.
type adder struct {
	*frameAggregator
	*hashagg.Feeder
	batch column.Batch
	rows  aggregate.Rows
}

func (a *frameAggregator) newAdder(groups int) *adder {
	f := a.call.aggregation.NewFeeder(a.x.Memory)
	f.Accumulator.Grow(groups + 1)
	a.cleanUpWith(f.Accumulator.Free)
	return &adder{frameAggregator: a, Feeder: f}
}

// add gives the rows at the places from first on to groups, at most a batch of them.
func (a *adder) add(first int, groups []uint32) error {
	if err := a.x.Check(a.ctx); err != nil {
		return err
	}
	a.batch.SetWidth(len(a.Columns))
	gather := func(position int) {
		a.sorter.Gather(a.batch.Columns[position], a.Columns[position], a.sorted, first, first+len(groups))
	}
	for _, position := range a.Inputs {
		gather(position)
	}
	if a.Filter >= 0 {
		gather(a.Filter)
	}
	return a.addAgain(groups)
}

// addAgain gives the rows of the last add to other groups.
func (a *adder) addAgain(groups []uint32) error {
	a.rows.SetGroups(groups)
	return a.Update(&a.batch, &a.rows)
}

// addEach gives the row at each place to a group of its own, counting from first.
func (a *adder) addEach(first int) error {
	for groups := range keys.Range(first, first+a.Len) {
		start := int(groups[0]) - first
		for i := 0; i < len(groups) && a.ignored != nil; i++ {
			groups[i] *= uint32(1 - a.ignored.Bit(start+i))
		}
		if err := a.add(start, groups); err != nil {
			return err
		}
	}
	return nil
}

// wholePartitions serves frames that are always the whole partition, with one state for each.
func (a *frameAggregator) wholePartitions() (func() windowFunction, error) {
	count := len(a.partitions) - 1
	all := a.newAdder(count)
	var groups []uint32
	for start := 0; start < a.Len; start += column.BatchRows {
		groups = locateIn(groups, a.partitions, start, min(start+column.BatchRows, a.Len))
		for i := range groups {
			groups[i]++
		}
		if err := all.add(start, groups); err != nil {
			return nil, err
		}
	}
	var parts []*column.Vector
	for groups := range keys.Range(1, count+1) {
		parts = append(parts, column.NewVectorIn(a.All[0]))
		if err := all.Accumulator.Finish(groups, parts[len(parts)-1]); err != nil {
			return nil, err
		}
	}
	results := column.NewVectorIn(a.All[0])
	results.Concat(a.call.Column.Of, parts)
	return func() windowFunction {
		return func(at *places, out *column.Vector) error {
			column.Gather(out, results, at.inPartition)
			return nil
		}
	}, nil
}

// frameByFrame aggregates each frame from scratch, unless it equals the one before. That takes quadratic time, and
// serves only the functions whose states cannot be merged cheaply and in any order.
func (a *frameAggregator) frameByFrame() windowFunction {
	own := a.newAdder(0)
	var groups, repeated []uint32
	return func(at *places, out *column.Vector) error {
		frames, err := at.framesOf(a.call)
		own.Accumulator.Free()
		own.Accumulator.Grow(len(frames) + 1)
		groups = groups[:0]
		for i, f := range frames {
			if i > 0 && f == frames[i-1] && a.call.Exclude == plan.ExcludeNothing {
				groups = append(groups, groups[i-1])
				continue
			}
			groups = append(groups, uint32(i+1))
			for _, f := range at.subframesOf(f, i, a.call.Exclude) {
				for start := f.start; start < f.end && err == nil; start += column.BatchRows {
					repeated = repeated[:0]
					for range min(f.end-start, column.BatchRows) {
						repeated = append(repeated, groups[i])
					}
					err = own.add(start, repeated)
				}
			}
		}
		if err != nil {
			return err
		}
		return own.Accumulator.Finish(groups, out)
	}
}

// A merger queues merges between accumulators, and does them a batch at a time.
type merger struct {
	into, source aggregate.Accumulator
	from, to     []uint32
	queued       int
	ctx          context.Context
	err          error
}

func (a *frameAggregator) newMerger(into, source aggregate.Accumulator) *merger {
	room := min(a.Len, column.BatchRows)
	return &merger{into: into, source: source, from: make([]uint32, room), to: make([]uint32, room), ctx: a.ctx}
}

func (m *merger) add(from, to int) {
	m.from[m.queued], m.to[m.queued] = uint32(from), uint32(to)
	m.queued++
	if m.queued == len(m.from) {
		m.flush()
	}
}

// chain adds each group, from first up to last or down to it, to the next.
func (m *merger) chain(first, last int) {
	step := cmp.Compare(last, first)
	for left := (last - first) * step; left > 0 && m.err == nil; {
		n := min(left, len(m.from)-m.queued)
		from, to := m.from[m.queued:][:n], m.to[m.queued:][:n]
		for i := range from {
			from[i], to[i] = uint32(first), uint32(first+step)
			first += step
		}
		left, m.queued = left-n, m.queued+n
		if m.queued == len(m.from) {
			m.flush()
		}
	}
}

func (m *merger) flush() {
	if m.err == nil && m.queued > 0 {
		m.err = cmp.Or(m.into.Merge(m.source, m.from[:m.queued], m.to[:m.queued]), m.ctx.Err())
	}
	m.queued = 0
}

// distinctPrefixes is prefixes over the first row with each value.
func (a *frameAggregator) distinctPrefixes() (_ func() windowFunction, err error) {
	if a.ignored, err = a.repeats(); err != nil {
		return nil, err
	}
	plain := *a.call
	plain.aggregation.Distinct = false
	a.call = &plain
	return a.prefixes()
}

// prefixes serves frames that start with the partition, by a prefix sum of states. Group i gets the row at place i-1
// and then the state of group i-1 of the same partition, so a frame that ends at i is group i. Group Len+1 stays
// empty, for empty frames.
func (a *frameAggregator) prefixes() (func() windowFunction, error) {
	all := a.newAdder(a.Len + 2)
	if err := all.addEach(1); err != nil {
		return nil, err
	}
	last, err := a.addOutside(all.Accumulator)
	if err != nil {
		return nil, err
	}
	m := a.newMerger(all.Accumulator, all.Accumulator)
	for i, end := range a.partitions[1:] {
		m.chain(int(a.partitions[i])+1, int(end))
	}
	m.flush()
	return func() windowFunction {
		var groups []uint32
		return func(at *places, out *column.Vector) error {
			frames, err := at.framesOf(a.call)
			if err != nil {
				return err
			}
			groups = groups[:0]
			for _, f := range frames {
				if f.start == f.end {
					f.end = a.Len + 1
				} else if f.end == a.Len {
					f.end = last
				}
				groups = append(groups, uint32(f.end))
			}
			return all.Accumulator.Finish(groups, out)
		}
	}, m.err
}

// movingFrames serves frames whose starts move. A batch whose frames only move forward takes a slider. The others
// share a segment tree, which is built when the first of them needs it.
func (a *frameAggregator) movingFrames() func() windowFunction {
	tree := sync.OnceValues(a.tree)
	return func() windowFunction {
		slider := a.newSlider()
		return func(at *places, out *column.Vector) error {
			frames, err := at.framesOf(a.call)
			if err != nil {
				return err
			}
			if a.call.Exclude == plan.ExcludeNothing && slides(frames) {
				return slider.compute(frames, out)
			}
			nodes, err := tree()
			if err != nil {
				return err
			}
			return a.fromTree(a.newMerger(slider.Accumulator, nodes), at, frames, out)
		}
	}
}

// tree builds a segment tree: the places are the groups from Len on, and group i joins 2i and 2i+1.
func (a *frameAggregator) tree() (aggregate.Accumulator, error) {
	all := a.newAdder(2 * a.Len)
	if err := all.addEach(a.Len); err != nil {
		return nil, err
	}
	m := a.newMerger(all.Accumulator, all.Accumulator)
	for group := a.Len - 1; group > 0 && m.err == nil; group-- {
		m.add(2*group, group)
		m.add(2*group+1, group)
	}
	m.flush()
	return all.Accumulator, m.err
}

// fromTree computes each frame by merging the O(log n) nodes of the segment tree that cover it.
func (a *frameAggregator) fromTree(m *merger, at *places, frames []frame, out *column.Vector) error {
	m.into.Free()
	m.into.Grow(len(frames) + 1)
	groups := make([]uint32, len(frames))
	for i, f := range frames {
		groups[i] = uint32(i + 1)
		for _, f := range at.subframesOf(f, i, a.call.Exclude) {
			for lo, hi := f.start+a.Len, f.end+a.Len; lo < hi; lo, hi = (lo+1)/2, hi/2 {
				if lo&1 == 1 {
					m.add(lo, i+1)
				}
				if hi&1 == 1 {
					m.add(hi-1, i+1)
				}
			}
		}
	}
	m.flush()
	if m.err != nil {
		return m.err
	}
	return m.into.Finish(groups, out)
}
