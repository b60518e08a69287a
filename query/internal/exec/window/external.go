package window

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// An externalWindow computes a window whose partitions do not fit in memory. It sorts the rows on disk,
// and surveys them once for what ranks and running aggregates need to know at the seams between
// batches. It then works on a slice at a time, with a margin that grows until it holds the slice's frames.
type externalWindow struct {
	*window
	x    *pipeline.Execution
	rows *spill.Collection
	// seams has one before each batch, and one at the end.
	seams []seam
	// totals has the groups of totalAt, for each aggregate whose frames start with the partition.
	totals   map[*windowCall]*hashagg.Feeder
	sketches map[*windowCall]*runningSketch
}

// A seam tells of the partition and the peers of the row before it, in places among all the rows.
type seam struct {
	place            int
	partition, peers extentOfRun
	// ranks is that row's dense rank.
	ranks int
}

// An extentOfRun is where a partition or a run of peers lies, and the seam that is the last not after its end.
type extentOfRun struct {
	frame
	lastSeam int
}

// The states that are kept for each seam: of the partition's rows up to the seam, and, where they end
// before the next seam, up to the end of the peers and of the partition.
const (
	upToSeam = iota
	throughPeers
	throughPartition
	totalsPerSeam
)

func totalAt(seam, kind int) uint32 { return uint32(1 + seam*totalsPerSeam + kind) }

// outside is what rows in memory know of those around them. It is zero if they are whole partitions.
type outside struct {
	// partition and peers count the rows by which the first ones start earlier, and the last ones end later.
	partition, peers frame
	// earlierPeers counts the runs of peers that the first partition has had.
	earlierPeers int
	totals       map[*windowCall]*hashagg.Feeder
	sketches     map[*windowCall]*runningSketch
	firstSeam    int
	last         seam
}

func (p *places) extend(f, by frame) frame {
	if f.start == 0 {
		f.start = -by.start
	}
	if f.end == p.Len {
		f.end += by.end
	}
	return f
}

func (p *places) wholePartitionOf(i int) frame {
	return p.extend(p.partitionOf(i), p.outside.partition)
}

func (p *places) wholePeersOf(i int) frame { return p.extend(p.peersOf(i), p.outside.peers) }

// runExternal computes a window whose rows do not fit in memory: see externalWindow.
func (w *window) runExternal(ctx context.Context, x *pipeline.Execution, all *spill.Collection, to *pipeline.Sink) (err error) {
	columns := all.File.Columns
	if by := w.keys(len(columns)); len(by) > 0 {
		unsorted := all
		all, err = spill.Collect(ctx, x, &pipeline.Operator{Columns: columns, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			return sort.External(ctx, x, unsorted, by, func(rows *spill.Relation, by []sort.Column) error {
				return sort.FeedSorted(ctx, x, to, rows, by, len(columns), sort.NoLimit)
			})
		}}, nil)
		if err != nil {
			return err
		}
		defer all.Free()
	}
	s := &externalWindow{window: w, x: x, rows: all, totals: map[*windowCall]*hashagg.Feeder{}, sketches: map[*windowCall]*runningSketch{}}
	for _, call := range w.calls {
		if call.Kind == plan.WindowAggregate && call.merges() && w.fromFirstRow(call) {
			s.totals[call] = call.aggregation.NewFeeder(x.Memory)
			defer s.totals[call].Accumulator.Free()
			s.totals[call].Accumulator.Grow(int(totalAt(len(all.Items)+1, 0)))
		} else if w.runsSketch(call) {
			s.sketches[call] = &runningSketch{Feeder: call.aggregation.NewFeeder(x.Memory)}
			defer s.sketches[call].Accumulator.Free()
		}
	}
	batches := len(spill.Slices(x, all, w.bytesPerRow())[0].Items)
	if err := s.survey(ctx, batches); err != nil {
		return err
	}
	return s.giveAll(ctx, batches, to)
}

// load returns the rows between two seams.
func (w *externalWindow) load(ctx context.Context, first, last int) (*sortedRows, error) {
	rows, err := spill.Materialize(ctx, w.x, w.rows.Slice(w.rows.Items[first:last]))
	if err != nil {
		return nil, err
	}
	s := &sortedRows{window: w.window, Relation: rows, x: w.x, sorted: resource.Take[uint32](rows.All[0], rows.Len)}
	for i := range s.sorted {
		s.sorted[i] = uint32(i)
	}
	s.newSorter()
	if err := s.findStarts(ctx); err != nil {
		s.free()
		return nil, err
	}
	return s, nil
}

// survey reads all rows once, that many batches at a time, and fills the seams and the totals. A run's start is known
// when it is seen. Its end is known only later, so a backward pass carries it to the earlier seams.
func (w *externalWindow) survey(ctx context.Context, batches int) error {
	count := len(w.rows.Items)
	w.seams = make([]seam, count+1)
	for i, it := range w.rows.Items {
		w.seams[i+1].place = w.seams[i].place + it.Rows
	}
	for start := 0; start < count; start += batches {
		first, end := max(start-1, 0), min(start+batches, count)
		s, err := w.load(ctx, first, end)
		if err != nil {
			return err
		}
		for i := start; i < end && err == nil; i++ {
			err = w.surveyBatch(s, w.seams[first].place, i)
		}
		s.free()
		if err != nil {
			return err
		}
	}
	last := &w.seams[count]
	last.partition.end, last.partition.lastSeam, last.peers.end, last.peers.lastSeam = last.place, count, last.place, count
	for i := count - 1; i >= 0; i-- {
		this, next := &w.seams[i], &w.seams[i+1]
		if this.partition.end == next.place {
			this.partition = next.partition
		}
		if this.peers.end == next.place {
			this.peers = next.peers
		}
	}
	for _, totals := range w.totals {
		if err := w.accumulate(totals.Accumulator); err != nil {
			return err
		}
	}
	return nil
}

// surveyBatch learns what it can of the seams around a batch of rows that were loaded from base on.
func (w *externalWindow) surveyBatch(s *sortedRows, base, index int) error {
	this, next := &w.seams[index], &w.seams[index+1]
	start, end := this.place-base, next.place-base
	follow := func(starts []uint32, this, next *extentOfRun) {
		this.end, this.lastSeam = base+min(int(starts[runOf(starts, start-1)+1]), end), index
		next.start = this.start
		if this.end < base+end {
			next.start = base + int(starts[runOf(starts, end-1)])
		}
	}
	follow(s.partitions, &this.partition, &next.partition)
	follow(s.peers, &this.peers, &next.peers)
	next.ranks = runOf(s.peers, end-1) - runOf(s.peers, max(next.partition.start-base, start)-1)
	if next.partition.start < this.place {
		next.ranks += this.ranks
	}

	groups := make([]uint32, end-start)
	resource.Fill(groups, aggregate.Discard)
	resource.Fill(groups[:this.partition.end-this.place], totalAt(index, throughPartition))
	resource.Fill(groups[:this.peers.end-this.place], totalAt(index, throughPeers))
	if next.partition.start >= this.place {
		resource.Fill(groups[next.partition.start-this.place:], totalAt(index+1, upToSeam))
	}
	var rows aggregate.Rows
	rows.SetGroups(groups)
	b := pipeline.GatherRows(new(column.Batch), s.Columns, s.sorted[start:end])
	for _, totals := range w.totals {
		if err := totals.Update(b, &rows); err != nil {
			return err
		}
	}
	return nil
}

// accumulate adds to each total, which has only the rows since the one before, those before that.
func (w *externalWindow) accumulate(totals aggregate.Accumulator) error {
	for group := totalAt(0, throughPeers); group < totalAt(len(w.seams), 0); group++ {
		index := int(group-1) / totalsPerSeam
		if group == totalAt(index, upToSeam) && w.seams[index].partition.start >= w.seams[index-1].place {
			continue
		}
		if err := totals.Merge(totals, []uint32{group - 1}, []uint32{group}); err != nil {
			return err
		}
	}
	return nil
}

// giveAll feeds a sink with the results, that many batches at a time. It loads a margin of batches on both sides, and
// doubles the margin whenever a frame may reach beyond it.
func (w *externalWindow) giveAll(ctx context.Context, batches int, to *pipeline.Sink) error {
	for start, margin, count := 0, 1, len(w.rows.Items); start < count; {
		end := min(start+max(batches, margin), count)
		first, last := max(start-margin, 0), min(end+margin, count)
		s, err := w.load(ctx, first, last)
		if err != nil {
			return err
		}
		s.outside = w.around(first, last)
		wanted := frame{w.seams[start].place - w.seams[first].place, w.seams[end].place - w.seams[first].place}
		if slices.ContainsFunc(w.calls, func(call *windowCall) bool { return s.mayReachOutside(call, wanted) }) {
			margin *= 2
		} else {
			for call, sketch := range w.sketches {
				err = cmp.Or(err, sketch.advance(&frameAggregator{sortedRows: s, call: call, ctx: ctx}, w.seams[first].place, wanted))
			}
			start = end
			if err == nil {
				err = s.give(ctx, wanted, to)
			}
		}
		s.free()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *externalWindow) around(first, last int) outside {
	before, after := w.seams[first], w.seams[last]
	o := outside{totals: w.totals, sketches: w.sketches, firstSeam: first, last: after}
	o.partition.end, o.peers.end = after.partition.end-after.place, after.peers.end-after.place
	if before.partition.end > before.place {
		o.partition.start, o.earlierPeers = before.place-before.partition.start, before.ranks
	}
	if before.peers.end > before.place {
		o.peers.start = before.place - before.peers.start
		o.earlierPeers--
	}
	return o
}

// mayReachOutside reports whether a call, at some places, could need rows that are not in memory.
func (s *sortedRows) mayReachOutside(call *windowCall, wanted frame) bool {
	openStart, openEnd := s.outside.partition.start > 0, s.outside.partition.end > 0
	var reaches func(at *places) bool
	switch {
	case (call.Kind == plan.Lag || call.Kind == plan.Lead) && !call.readsFrame():
		picker := s.newValuePicker(call)
		reaches = func(at *places) bool {
			for i := range at.len() {
				searched, offset, ok := picker.shift(at, i)
				open := offset < 0 && openStart && searched.start == 0 || offset > 0 && openEnd && searched.end == s.Len
				if ok && open && picker.nth(searched, offset) == pipeline.NoRow {
					return true
				}
			}
			return false
		}
	case call.readsFrame():
		totalled := s.outside.totals[call] != nil
		needsStart := !totalled && s.outside.sketches[call] == nil && (call.Kind != plan.LastValue || call.IgnoreNulls || len(call.order) > 0 || !s.fromFirstRow(call))
		needsEnd := !totalled || call.End.Kind != plan.Unbounded && call.End.Kind != plan.Peers
		reaches = func(at *places) bool {
			frames, _ := at.framesOf(call) // a bad offset is reported when the results are computed
			return slices.ContainsFunc(frames, func(f frame) bool {
				return openStart && f.edge(!needsStart) == 0 || openEnd && needsEnd && f.end == s.Len
			})
		}
	default:
		return false
	}
	at := &places{sortedRows: s}
	for start := wanted.start; start < wanted.end; start += column.BatchRows {
		at.locate(start, min(start+column.BatchRows, wanted.end))
		if reaches(at) {
			return true
		}
	}
	return false
}

// addOutside adds the earlier rows of the first partition to the group of the first place. It returns
// the group for the frames that end with the last place, which may have rows after it too.
func (a *frameAggregator) addOutside(into aggregate.Accumulator) (last int, err error) {
	o := &a.outside
	totals := o.totals[a.call]
	if totals == nil {
		return a.Len, nil
	}
	m := a.newMerger(into, totals.Accumulator)
	if o.partition.start > 0 {
		m.add(int(totalAt(o.firstSeam, upToSeam)), 1)
	}
	switch last = a.Len + 2; a.call.End.Kind {
	case plan.Unbounded:
		m.add(int(totalAt(o.last.partition.lastSeam, throughPartition)), last)
	case plan.Peers:
		m.add(int(totalAt(o.last.peers.lastSeam, throughPeers)), last)
	default:
		last = a.Len
	}
	m.flush()
	return last, m.err
}
