package window

import (
	"errors"
	"slices"
	stdsort "sort"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/plan"
)

var errFrameOffset = errors.New("the offset of a window frame cannot be negative or NULL")

// framesOf returns a call's frame for each place, valid until the next call.
func (p *places) framesOf(call *windowCall) ([]frame, error) {
	p.frames = slices.Grow(p.frames[:0], p.len())[:p.len()]
	p.edges = slices.Grow(p.edges[:0], p.len())[:p.len()]
	if err := p.findEdges(call.Start.Kind, call.start, false); err != nil {
		return nil, err
	}
	for i, start := range p.edges {
		p.frames[i].start = start
	}
	if err := p.findEdges(call.End.Kind, call.end, true); err != nil {
		return nil, err
	}
	for i, end := range p.edges {
		p.frames[i].end = max(p.frames[i].start, end)
	}
	return p.frames, nil
}

func (f frame) edge(end bool) int {
	if end {
		return f.end
	}
	return f.start
}

// findEdges sets the start or the end of each place's frame. The bound's value is in a column.
func (p *places) findEdges(kind plan.BoundKind, position int, end bool) error {
	past := frame{0, 1}.edge(end)
	switch kind {
	case plan.Unbounded:
		for i, partition := range p.inPartition {
			p.edges[i] = int(p.partitions[int(partition)+past])
		}
		return nil
	case plan.Peers:
		for i, run := range p.inPeers {
			p.edges[i] = int(p.peers[int(run)+past])
		}
		return nil
	case plan.AtValue:
		p.findEdgesAtValues(p.gather(position), end)
		return nil
	}
	offsets, sign := p.gather(position), 1
	if kind == plan.RowsPreceding || kind == plan.GroupsPreceding {
		sign = -1
	}
	groups := kind == plan.GroupsPreceding || kind == plan.GroupsFollowing
	if offsets.Nulls.Any() {
		return errFrameOffset
	}
	for i, offset := range column.Values[int64](offsets) {
		if offset < 0 {
			return errFrameOffset
		}
		distance := past + sign*int(min(offset, int64(p.Len)))
		place := p.first + i + distance
		if groups {
			place = int(p.peers[min(max(int(p.inPeers[i])+distance, 0), len(p.peers)-1)])
		}
		partition := p.partitionOf(i)
		p.edges[i] = min(max(place, partition.start), partition.end)
	}
	return nil
}

// gather returns a column at the batch's places, flat, valid until the next call.
func (p *places) gather(position int) *column.Vector {
	column.Gather(&p.gathered, p.Columns[position], p.sorted[p.first:p.first+p.len()])
	return p.gathered.Flatten(&p.flat)
}

// findEdgesAtValues finds the edges of RANGE frames. Each is a galloping search from the edge before, which is seldom
// far.
func (p *places) findEdgesAtValues(bounds *column.Vector, end bool) {
	by := p.order[0]
	keys, near := p.Columns[by.Position], p.first
	compare, row := column.RowComparer(keys.Type), 0
	beyond := func(place int) bool {
		other := int(p.sorted[place])
		if keys.IsNull(other) {
			return !by.NullsFirst
		}
		order := compare(keys, other, bounds, row)
		if by.Descending {
			order = -order
		}
		return order > 0 || order == 0 && !end
	}
	if numbers := p.orderNumbers(); numbers != nil && keys.Nulls == nil {
		vecops.RoughKeys(&p.numbers, bounds, nil)
		limits, flip := column.Values[int64](&p.numbers), int64(0)
		if by.Descending {
			flip = -1
		}
		beyond = func(place int) bool {
			number, limit := numbers[p.sorted[place]]^flip, limits[row]^flip
			return number > limit || number == limit && !end
		}
	}
	for row = range p.edges {
		if bounds.IsNull(row) {
			p.edges[row] = p.peersOf(row).edge(end)
			continue
		}
		near = p.partitionOf(row).searchFrom(near, beyond)
		p.edges[row] = near
	}
}

func (s *sortedRows) numberOrderKey() []int64 {
	key := s.Columns[s.order[0].Position]
	if class := key.Type.Class(); class != column.ClassInt && class != column.ClassFloat {
		return nil
	}
	arena := resource.NewArena(s.x.Memory)
	s.cleanUpWith(arena.Free)
	numbers := column.NewVectorIn(arena)
	vecops.RoughKeys(numbers, key, column.NewVectorIn(arena))
	return column.Values[int64](numbers)
}

// searchFrom returns the first place in f that is beyond, or else its end, in steps that double from near.
func (f frame) searchFrom(near int, beyond func(place int) bool) int {
	lo := min(max(near, f.start), f.end)
	hi, step := lo, 1
	for ; hi < f.end && !beyond(hi); step *= 2 {
		lo, hi = hi+1, min(hi+step, f.end)
	}
	if step == 1 {
		for ; lo > f.start && beyond(lo-1); step *= 2 {
			hi, lo = lo-1, max(lo-step, f.start)
		}
	}
	return lo + stdsort.Search(hi-lo, func(offset int) bool { return beyond(lo + offset) })
}

// subframesOf returns what EXCLUDE leaves of the i-th place's frame, in order. Any subframe may be empty.
func (p *places) subframesOf(f frame, i int, exclude plan.Exclusion) [3]frame {
	if exclude == plan.ExcludeNothing {
		return [3]frame{f}
	}
	current := frame{p.first + i, p.first + i + 1}
	hole, kept := current, frame{}
	if exclude != plan.ExcludeCurrentRow {
		hole = p.peersOf(i)
	}
	if exclude == plan.ExcludeTies {
		kept = current
	}
	return [3]frame{f.within(frame{f.start, hole.start}), f.within(kept), f.within(frame{hole.end, f.end})}
}

func (f frame) within(other frame) frame {
	start := max(f.start, other.start)
	return frame{start, max(start, min(f.end, other.end))}
}
