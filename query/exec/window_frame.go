package exec

import (
	"errors"
	"sort"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/plan"
)

var errFrameOffset = errors.New("the offset of a window frame cannot be negative or NULL")

// framesOf returns a call's frame for each place, valid until the next call.
func (p *places) framesOf(call *windowCall) ([]frame, error) {
	p.frames = p.frames[:0]
	for i := range p.len() {
		start, startOK := p.edge(call.Start.Kind, call.start, i, false)
		end, endOK := p.edge(call.End.Kind, call.end, i, true)
		if !startOK || !endOK {
			return nil, errFrameOffset
		}
		p.frames = append(p.frames, frame{start, max(start, end)})
	}
	return p.frames, nil
}

func (f frame) edge(end bool) int {
	if end {
		return f.end
	}
	return f.start
}

// edge returns the start or the end of the i-th place's frame. The bound's value is in a column.
func (p *places) edge(kind plan.BoundKind, position, i int, end bool) (int, bool) {
	partition := p.partitionOf(i)
	switch kind {
	case plan.Unbounded:
		return partition.edge(end), true
	case plan.Peers:
		return p.peersOf(i).edge(end), true
	case plan.AtValue:
		return p.edgeAtValue(p.Columns[position], i, end), true
	}
	offset, ok := p.intAt(position, i)
	distance := int(min(offset, int64(p.Len)))
	if kind == plan.RowsPreceding || kind == plan.GroupsPreceding {
		distance = -distance
	}
	place := frame{p.first + i, p.first + i + 1}.edge(end) + distance
	if kind == plan.GroupsPreceding || kind == plan.GroupsFollowing {
		run := int(p.inPeers[i]) + distance
		place = int(p.peers[min(max(frame{run, run + 1}.edge(end), 0), len(p.peers)-1)])
	}
	return min(max(place, partition.start), partition.end), ok && offset >= 0
}

func (p *places) edgeAtValue(bounds *column.Vector, i int, end bool) int {
	row := int(p.sorted[p.first+i])
	if bounds.IsNull(row) {
		return p.peersOf(i).edge(end)
	}
	by, partition := p.order[0], p.partitionOf(i)
	keys := p.Columns[by.position]
	compare := column.RowComparer(keys.Type)
	return partition.start + sort.Search(partition.end-partition.start, func(offset int) bool {
		other := int(p.sorted[partition.start+offset])
		if keys.IsNull(other) {
			return !by.nullsFirst
		}
		order := compare(keys, other, bounds, row)
		if by.descending {
			order = -order
		}
		return order > 0 || order == 0 && !end
	})
}
