package window

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/plan"
)

// rankedValues is an aggregate's argument by place, and sorted. A rank is a position in byValue.
type rankedValues struct {
	values  *column.Vector
	byValue []uint32 // places; ascending among equal values
	// rankOf and kindOf have each place's rank and the number of its value, or NoRow if it does not count.
	rankOf, kindOf []uint32
	firstRanks     []uint32 // by kind
}

// usesHistogram reports whether a call needs only to know how often its frame has each value.
func (c *windowCall) usesHistogram() bool {
	f, distinct := c.Func, c.aggregation.Distinct
	return f.OfSorted != nil || f.Counts && (distinct || f.IgnoresRepeats) || f.Commonest && !distinct && len(c.aggregation.Order) == 0
}

// rankValues sorts the argument, and numbers its different values.
func (a *frameAggregator) rankValues() (*rankedValues, error) {
	arena, call := a.All[0], &a.call.aggregation
	r := &rankedValues{values: column.NewVectorIn(arena), rankOf: resource.Take[uint32](arena, a.Len), kindOf: resource.Take[uint32](arena, a.Len)}
	column.Gather(r.values, a.Columns[call.Inputs[0]], a.sorted)
	sorter := sort.NewSorter(a.x.Memory, []sort.Key{{Values: r.values}}, a.Len)
	a.cleanUpWith(sorter.Free)
	var err error
	if r.byValue, err = sorter.Sort(a.ctx, a.x.WorkersFor(a.Len)); err != nil {
		return nil, err
	}
	if r.firstRanks, err = a.listStarts(a.ctx, sorter, r.byValue, 1); err != nil {
		return nil, err
	}
	for kind, end := range r.firstRanks[1:] {
		for rank := r.firstRanks[kind]; rank < end; rank++ {
			place := r.byValue[rank]
			r.rankOf[place], r.kindOf[place] = rank, uint32(kind)
			if r.values.IsNull(int(place)) || call.Filter >= 0 && a.Columns[call.Filter].IsNull(int(a.sorted[place])) {
				r.rankOf[place], r.kindOf[place] = pipeline.NoRow, pipeline.NoRow
			}
		}
	}
	return r, nil
}

// repeats returns the places whose value has come before in their partition.
func (a *frameAggregator) repeats() (bitmap.Mask, error) {
	r, err := a.rankValues()
	if err != nil {
		return nil, err
	}
	repeats, lastMet := bitmap.New(a.Len), resource.TakeZeroed[uint32](a.All[0], len(r.firstRanks))
	for partition, end := range a.partitions[1:] {
		for place := a.partitions[partition]; place < end; place++ {
			if kind := r.kindOf[place]; kind != pipeline.NoRow && lastMet[kind] == end {
				repeats.Set(int(place))
			} else if kind != pipeline.NoRow {
				lastMet[kind] = end
			}
		}
	}
	return repeats, nil
}

// A frameHistogram counts the values in one frame, and moves to the next frame by adding and removing rows. It
// answers quantiles, distinct counts and the mode in O(log n) for each row that enters or leaves.
type frameHistogram struct {
	*rankedValues
	frame
	distinct bool
	counts   []int32 // by kind
	// present has the rank of each value in the frame; if distinct, only the first rank of its kind.
	present rankSet
	// tournament is a tournament over the kinds, of their counts above their complemented first places.
	tournament []uint64
}

func (a *frameAggregator) fromHistogram() (func() windowFunction, error) {
	ranked, err := a.rankValues()
	return func() windowFunction {
		arena, f := resource.NewArena(a.x.Memory), a.call.Func
		a.cleanUpWith(arena.Free)
		t := &frameHistogram{rankedValues: ranked, distinct: a.call.aggregation.Distinct || f.IgnoresRepeats, present: newRankSet(arena, a.Len)}
		t.counts = resource.TakeZeroed[int32](arena, len(t.firstRanks))
		if f.Commonest {
			t.tournament = resource.TakeZeroed[uint64](arena, 2*len(t.firstRanks))
		}
		return func(at *places, out *column.Vector) error { return a.computeFrom(t, at, out) }
	}, err
}

// computeFrom moves a histogram over the frames of a batch, and reads each result from it.
func (a *frameAggregator) computeFrom(t *frameHistogram, at *places, out *column.Vector) error {
	frames, err := at.framesOf(a.call)
	out.Reset(a.call.Column.Of, len(frames))
	function := a.call.Func
	nth := func(n int) column.Value { return t.values.Value(int(t.byValue[t.present.nth(n)])) }
	for i, f := range frames {
		if err := t.moveTo(f, func() error { return a.x.Check(a.ctx) }); err != nil {
			return err
		}
		subframes := at.subframesOf(f, i, a.call.Exclude)
		if a.call.Exclude != plan.ExcludeNothing {
			t.changeAllBut(subframes, -1)
		}
		switch {
		case function.Counts:
			column.Values[int64](out)[i] = int64(t.present.size)
		case t.present.size == 0:
			out.SetNull(i)
		case function.Commonest:
			out.SetValue(i, t.values.Value(int(^uint32(t.tournament[1]))))
		default:
			out.SetValue(i, function.OfSorted(t.present.size, nth))
		}
		if a.call.Exclude != plan.ExcludeNothing {
			t.changeAllBut(subframes, 1)
		}
	}
	return err
}

// moveTo removes the rows that leave the frame and adds those that enter it. It calls check once a batch, since the
// way may be long.
func (t *frameHistogram) moveTo(to frame, check func() error) error {
	from := t.frame
	for i, part := range [...]frame{
		{from.start, min(from.end, to.start)}, {max(from.start, to.end), from.end},
		{to.start, min(to.end, from.start)}, {max(to.start, from.end), to.end},
	} {
		for place := part.start; place < part.end; place++ {
			t.change(place, int32(i/2*2-1))
			if place%column.BatchRows != 0 {
				continue
			}
			if err := check(); err != nil {
				return err
			}
		}
	}
	t.frame = to
	return nil
}

// changeAllBut adds or removes the rows of the frame that lie outside its subframes.
func (t *frameHistogram) changeAllBut(subframes [3]frame, by int32) {
	place := t.start
	for _, subframe := range append(subframes[:], frame{t.end, t.end + 1}) {
		if subframe.start == subframe.end {
			continue
		}
		for ; place < subframe.start; place++ {
			t.change(place, by)
		}
		place = subframe.end
	}
}

// change adds a place, by 1, or removes it, by -1.
func (t *frameHistogram) change(place int, by int32) {
	kind := t.kindOf[place]
	if kind == pipeline.NoRow {
		return
	}
	t.counts[kind] += by
	if !t.distinct {
		t.present.toggle(t.rankOf[place], by)
	} else if t.counts[kind] == max(by, 0) {
		t.present.toggle(t.firstRanks[kind], by)
	}
	if t.tournament == nil {
		return
	}
	node := len(t.tournament)/2 + int(kind)
	t.tournament[node] = 0
	if t.counts[kind] > 0 {
		first := t.byValue[t.present.nth(t.present.before(t.firstRanks[kind]))]
		t.tournament[node] = uint64(t.counts[kind])<<32 | uint64(^first)
	}
	for ; node > 1; node /= 2 {
		t.tournament[node/2] = max(t.tournament[node], t.tournament[node^1])
	}
}
