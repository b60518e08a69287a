package exec

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/order"
	"github.com/cairn/cairn/query/internal/plan"
)

// rankedValues is an aggregate's argument by place, and sorted. A rank is a position in byValue.
type rankedValues struct {
	values  *column.Vector
	byValue []uint32 // places; ascending among equal values
	// rankOf and kindOf have each place's rank and the number of its value, or noRow if it does not count.
	rankOf, kindOf []uint32
	firstRanks     []uint32 // by kind
}

// tallies reports whether a call needs only to know how often its frame has each value.
func (c *windowCall) tallies() bool {
	f, distinct := c.Func, c.aggregation.distinct
	return f.OfSorted != nil || f.Counts && (distinct || f.IgnoresRepeats) || f.Commonest && !distinct && len(c.aggregation.order) == 0
}

func (a *frameAggregator) rankValues() (*rankedValues, error) {
	arena, call := a.arenas[0], &a.call.aggregation
	r := &rankedValues{values: column.NewVectorIn(arena), rankOf: resource.Take[uint32](arena, a.Len), kindOf: resource.Take[uint32](arena, a.Len)}
	column.Gather(r.values, a.Columns[call.inputs[0]], a.sorted)
	sorter := order.NewSorter(a.x.memory, []order.Key{{Values: r.values}}, a.Len)
	a.cleanUpWith(sorter.Free)
	var err error
	if r.byValue, err = sorter.Sort(a.ctx, a.x.workersFor(a.Len)); err != nil {
		return nil, err
	}
	if r.firstRanks, err = a.listStarts(a.ctx, sorter, r.byValue, 1); err != nil {
		return nil, err
	}
	for kind, end := range r.firstRanks[1:] {
		for rank := r.firstRanks[kind]; rank < end; rank++ {
			place := r.byValue[rank]
			r.rankOf[place], r.kindOf[place] = rank, uint32(kind)
			if r.values.IsNull(int(place)) || call.filter >= 0 && a.Columns[call.filter].IsNull(int(a.sorted[place])) {
				r.rankOf[place], r.kindOf[place] = noRow, noRow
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
	repeats, lastMet := bitmap.New(a.Len), resource.TakeZeroed[uint32](a.arenas[0], len(r.firstRanks))
	for partition, end := range a.partitions[1:] {
		for place := a.partitions[partition]; place < end; place++ {
			if kind := r.kindOf[place]; kind != noRow && lastMet[kind] == end {
				repeats.Set(int(place))
			} else if kind != noRow {
				lastMet[kind] = end
			}
		}
	}
	return repeats, nil
}

// A tally has the values of one frame, and moves to the next by adding and removing rows.
type tally struct {
	*rankedValues
	frame
	distinct bool
	counts   []int32 // by kind
	// present has the rank of each value in the frame; if distinct, only the first rank of its kind.
	present rankSet
	// favourites is a tournament over the kinds, of their counts above their complemented first places.
	favourites []uint64
}

func (a *frameAggregator) tallied() (func() windowFunction, error) {
	ranked, err := a.rankValues()
	return func() windowFunction {
		arena, f := resource.NewArena(a.x.memory), a.call.Func
		a.cleanUpWith(arena.Free)
		t := &tally{rankedValues: ranked, distinct: a.call.aggregation.distinct || f.IgnoresRepeats, present: newRankSet(arena, a.Len)}
		if t.counts = resource.TakeZeroed[int32](arena, len(t.firstRanks)); f.Commonest {
			t.favourites = resource.TakeZeroed[uint64](arena, 2*len(t.firstRanks))
		}
		return func(at *places, out *column.Vector) error { return a.computeFrom(t, at, out) }
	}, err
}

func (a *frameAggregator) computeFrom(t *tally, at *places, out *column.Vector) error {
	frames, err := at.framesOf(a.call)
	out.Reset(a.call.Column.Of, len(frames))
	function := a.call.Func
	nth := func(n int) column.Value { return t.values.Value(int(t.byValue[t.present.nth(n)])) }
	for i, f := range frames {
		if err := t.moveTo(f, func() error { return a.x.check(a.ctx) }); err != nil {
			return err
		}
		pieces := at.piecesOf(f, i, a.call.Exclude)
		if a.call.Exclude != plan.ExcludeNothing {
			t.changeAllBut(pieces, -1)
		}
		switch {
		case function.Counts:
			column.Values[int64](out)[i] = int64(t.present.size)
		case t.present.size == 0:
			out.SetNull(i)
		case function.Commonest:
			out.SetValue(i, t.values.Value(int(^uint32(t.favourites[1]))))
		default:
			out.SetValue(i, function.OfSorted(t.present.size, nth))
		}
		if a.call.Exclude != plan.ExcludeNothing {
			t.changeAllBut(pieces, 1)
		}
	}
	return err
}

// moveTo calls check now and then on a long way.
func (t *tally) moveTo(to frame, check func() error) error {
	from := t.frame
	for i, part := range [...]frame{
		{from.start, min(from.end, to.start)}, {max(from.start, to.end), from.end},
		{to.start, min(to.end, from.start)}, {max(to.start, from.end), to.end},
	} {
		for place := part.start; place < part.end; place++ {
			if t.change(place, int32(i/2*2-1)); place%column.BatchRows != 0 {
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

// changeAllBut adds or removes the rows of the frame that lie outside its pieces.
func (t *tally) changeAllBut(pieces [3]frame, by int32) {
	place := t.start
	for _, piece := range append(pieces[:], frame{t.end, t.end + 1}) {
		if piece.start == piece.end {
			continue
		}
		for ; place < piece.start; place++ {
			t.change(place, by)
		}
		place = piece.end
	}
}

// change adds a place, by 1, or removes it, by -1.
func (t *tally) change(place int, by int32) {
	kind := t.kindOf[place]
	if kind == noRow {
		return
	}
	t.counts[kind] += by
	if !t.distinct {
		t.present.toggle(t.rankOf[place], by)
	} else if t.counts[kind] == max(by, 0) {
		t.present.toggle(t.firstRanks[kind], by)
	}
	if t.favourites == nil {
		return
	}
	node := len(t.favourites)/2 + int(kind)
	if t.favourites[node] = 0; t.counts[kind] > 0 {
		first := t.byValue[t.present.nth(t.present.before(t.firstRanks[kind]))]
		t.favourites[node] = uint64(t.counts[kind])<<32 | uint64(^first)
	}
	for ; node > 1; node /= 2 {
		t.favourites[node/2] = max(t.favourites[node], t.favourites[node^1])
	}
}
