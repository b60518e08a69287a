// Package window computes window functions.
//
// The rows are sorted by partition and order. A row's position in that order is its place, and a frame is a
// range of places (frame.go). Ranking functions need only where partitions and peers start (rank.go), and lag,
// lead and nth_value pick a place (value.go). An aggregate takes the cheapest method that its frames allow
// (aggregate*.go): one state per partition, prefix states, a sliding window, a segment tree, a histogram of the
// frame's values or, failing those, each frame from scratch. Any other function with an ORDER BY of its own counts
// and selects in a wavelet matrix (reordered.go).
//
// A large input is first radix-partitioned by the PARTITION BY keys. A partition that does not fit in memory is
// sorted on disk and computed a slice at a time (external.go). If only the first ranks are wanted, a heap per
// partition drops most rows before the sort (top_per_partition.go).
package window

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

// A window sorts its input by partition and order. Each call then prepares what it needs of all the
// rows, and the workers compute the results a batch at a time.
type window struct {
	// input has that many kept columns, then all that the calls need.
	input            *pipeline.Operator
	kept             int
	partition, order []sort.Column
	calls            []*windowCall
	top              *topN // nil unless only the first ranks are wanted
}

// A windowCall is a call whose expressions have become positions in the input.
type windowCall struct {
	*plan.WindowCall
	aggregation hashagg.Call
	args        []int
	start, end  int
	// order is that of a function other than an aggregate that has an ORDER BY of its own.
	order []sort.Column
}

// Compile returns the operator of a window. One projection computes all keys, arguments and frame bounds.
func Compile(x *pipeline.Execution, n *plan.Window) (*pipeline.Operator, error) {
	input, err := x.CompileFor(n.Input, pipeline.DerefAll(n.Exprs())...)
	if err != nil {
		return nil, err
	}
	columns := x.Used(input.Columns)
	w, list := &window{kept: len(columns)}, pipeline.ListOf(columns)
	w.top = topNOf(x, n.Input)
	for _, e := range n.Partition {
		w.partition = append(w.partition, sort.Column{Position: list.Add(x.Bind(e))})
	}
	w.order = sort.AddKeys(x, list, n.Order)
	for i := range n.Calls {
		if call := &n.Calls[i]; x.InUse(call.Column) {
			w.calls, columns = append(w.calls, newWindowCall(x, call, list)), append(columns, call.Column)
		}
	}
	w.input = x.Compute(input, list.Exprs)
	run := func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		if len(w.partition) > 0 && (input.Rows > spill.RunRows || input.Rows*int64(len(list.Exprs)) > x.Memory.Spare()/windowBytesPerValue) {
			return w.runPartitioned(ctx, x, x.WithMorsel(w.input), to)
		}
		return w.run(ctx, x, w.input, to)
	}
	return &pipeline.Operator{Columns: columns, Rows: input.Rows, Stats: input.Stats, Run: run}, nil
}

func newWindowCall(x *pipeline.Execution, n *plan.WindowCall, list *pipeline.ExprList) *windowCall {
	call := &windowCall{WindowCall: n}
	if n.Kind == plan.WindowAggregate {
		call.aggregation = hashagg.NewCall(x, n.Aggregate, list)
	} else {
		for _, arg := range n.Args {
			call.args = append(call.args, list.Add(x.Bind(arg)))
		}
		call.order = sort.AddKeys(x, list, n.OrderBy)
	}
	if n.Start.Expr != nil {
		call.start = list.Add(x.Bind(n.Start.Expr))
	}
	if n.End.Expr != nil {
		call.end = list.Add(x.Bind(n.End.Expr))
	}
	return call
}

// sortedRows is the input of a window. A place is a position in sorted.
type sortedRows struct {
	*window
	*spill.Relation
	x      *pipeline.Execution
	sorter *sort.Sorter
	sorted []uint32
	// partitions and peers have the place where each partition, or run of ties, starts; then the end.
	partitions, peers []uint32
	outside           outside

	// orderNumbers returns what sorts as the first order key does, or nil if no int64 can.
	orderNumbers func() []int64

	mu       sync.Mutex
	cleanups []func()
}

func (s *sortedRows) cleanUpWith(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// windowBytesPerValue is a generous guess, by which a window chooses to work in parts.
const windowBytesPerValue = 256

// runPartitioned radix-partitions the rows by the PARTITION BY keys, so that each sort fits in the caches and the
// rest can wait on disk. The input ends with the number of the morsel, which keeps ties in order.
func (w *window) runPartitioned(ctx context.Context, x *pipeline.Execution, input *pipeline.Operator, to *pipeline.Sink) error {
	positions := make([]int, len(w.partition))
	for i, key := range w.partition {
		positions[i] = key.Position
	}
	parts, err := spill.Partition(ctx, x, input, nil, positions)
	if err != nil {
		return err
	}
	defer parts.Free()
	var futile atomic.Bool
	return spill.EachPartition(ctx, x, to, func(ctx context.Context, alone *pipeline.Execution, part int, to *pipeline.Sink) error {
		return w.run(ctx, alone, w.topOfPartition(alone, parts.Partition(alone, part), &futile), to)
	})
}

// run computes the window over an input that has whole partitions: in memory if they fit, and else from disk.
func (w *window) run(ctx context.Context, x *pipeline.Execution, input *pipeline.Operator, to *pipeline.Sink) error {
	all, err := spill.Collect(ctx, x, input, nil)
	if err != nil {
		return err
	}
	defer all.Free()
	if !spill.Fits(x, all, w.bytesPerRow()) {
		return w.runExternal(ctx, x, all, to)
	}
	rows, err := spill.Materialize(ctx, x, all)
	if err != nil {
		return err
	}
	s := &sortedRows{window: w, Relation: rows, x: x}
	defer s.free()
	if rows.Len == 0 {
		return nil
	}
	if err := s.sort(ctx); err != nil {
		return err
	}
	return s.give(ctx, frame{0, rows.Len}, to)
}

// bytesPerRow is what a window needs beside its rows: the order, and up to two states for each aggregate.
func (w *window) bytesPerRow() int {
	const statesBytes = 64
	bytes := sort.BytesPerRow
	for _, call := range w.calls {
		if call.Kind == plan.WindowAggregate {
			bytes += statesBytes
		} else if len(call.order) > 0 || call.Kind == plan.Fill {
			bytes += reorderedBytesPerRow
		}
	}
	return bytes
}

// give feeds a sink with the results at some places. Each call prepares once what it needs of all rows, and the
// workers then compute a batch at a time.
func (s *sortedRows) give(ctx context.Context, wanted frame, to *pipeline.Sink) (err error) {
	makers := make([]func() windowFunction, len(s.calls))
	for i, call := range s.calls {
		if makers[i], err = s.prepare(ctx, call); err != nil {
			return err
		}
	}
	return s.x.FeedRange(ctx, to, wanted.end-wanted.start, func() pipeline.BatchMaker {
		var functions []windowFunction
		for _, newFunction := range makers {
			functions = append(functions, newFunction())
		}
		out, at := column.NewBatch(s.kept+len(functions)), &places{sortedRows: s}
		return func(start, end int) (*column.Batch, error) {
			start, end = wanted.start+start, wanted.start+end
			at.locate(start, end)
			out.Len = end - start
			for i, v := range out.Columns {
				if i < s.kept {
					s.sorter.Gather(v, s.Columns[i], s.sorted, start, end)
				} else if err := functions[i-s.kept](at, v); err != nil {
					return nil, err
				}
			}
			return out, nil
		}
	})
}

func (s *sortedRows) free() {
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	s.Free()
}

// keys returns what rows with that many columns are sorted by.
func (w *window) keys(width int) []sort.Column {
	by := slices.Concat(w.partition, w.order)
	if morsel := len(w.input.Columns); morsel < width {
		by = append(by, sort.Column{Position: morsel})
	}
	return by
}

func (s *sortedRows) newSorter() {
	s.sorter = sort.SorterOf(s.x, s.Relation, s.keys(len(s.Columns)))
	s.cleanUpWith(s.sorter.Free)
}

func (s *sortedRows) sort(ctx context.Context) (err error) {
	s.newSorter()
	if s.sorted, err = s.sorter.Sort(ctx, s.x.WorkersFor(s.Len)); err != nil {
		return err
	}
	return s.findStarts(ctx)
}

func (s *sortedRows) findStarts(ctx context.Context) (err error) {
	s.orderNumbers = sync.OnceValue(s.numberOrderKey)
	s.partitions, err = s.listStarts(ctx, s.sorter, s.sorted, len(s.partition))
	s.peers = s.partitions
	if err == nil && len(s.order) > 0 && slices.ContainsFunc(s.calls, (*windowCall).needsPeers) {
		s.peers, err = s.listStarts(ctx, s.sorter, s.sorted, len(s.partition)+len(s.order))
	}
	return err
}

func (c *windowCall) needsPeers() bool {
	byRows := func(b plan.FrameBound) bool {
		return b.Kind == plan.Unbounded || b.Kind == plan.RowsPreceding || b.Kind == plan.RowsFollowing
	}
	if c.readsFrame() {
		return !byRows(c.Start) || !byRows(c.End) || c.Exclude > plan.ExcludeCurrentRow
	}
	return !slices.Contains([]plan.WindowKind{plan.RowNumber, plan.Ntile, plan.Lag, plan.Lead}, c.Kind)
}

func (c *windowCall) readsFrame() bool {
	return c.Kind == plan.WindowAggregate || c.Kind >= plan.FirstValue || len(c.order) > 0
}

func (s *sortedRows) listStarts(ctx context.Context, sorter *sort.Sorter, sorted []uint32, keys int) ([]uint32, error) {
	starts, err := sorter.Starts(ctx, s.x.WorkersFor(s.Len), sorted, keys)
	return s.listPlaces(starts), err
}

// listPlaces returns the places in a mask, and then the end.
func (s *sortedRows) listPlaces(mask bitmap.Mask) []uint32 {
	list := resource.Take[uint32](s.All[0], mask.Count()+1)[:0]
	for place := range mask.Rows() {
		list = append(list, uint32(place))
	}
	return append(list, uint32(s.Len))
}

// A windowFunction computes a call for a batch of places, on one goroutine.
type windowFunction func(at *places, out *column.Vector) error

func (s *sortedRows) prepare(ctx context.Context, call *windowCall) (func() windowFunction, error) {
	if call.Kind == plan.Fill {
		return s.prepareFill(ctx, call)
	}
	if len(call.order) > 0 {
		return s.prepareReordered(ctx, call)
	}
	switch call.Kind {
	case plan.WindowAggregate:
		return s.prepareAggregate(ctx, call)
	case plan.Lag, plan.Lead, plan.FirstValue, plan.LastValue, plan.NthValue:
		return s.prepareValue(call), nil
	}
	return func() windowFunction { return call.rank }, nil
}

// places describes a batch of consecutive places.
type places struct {
	*sortedRows
	first int
	// inPartition and inPeers have, for each place, its index in partitions and in peers.
	inPartition, inPeers    []uint32
	frames                  []frame
	edges                   []int
	gathered, flat, numbers column.Vector
}

// A frame is the places from start up to end.
type frame struct{ start, end int }

func (p *places) locate(start, end int) {
	p.first = start
	p.inPartition = locateIn(p.inPartition, p.partitions, start, end)
	if len(p.peers) == len(p.partitions) {
		p.inPeers = append(p.inPeers[:0], p.inPartition...)
	} else {
		p.inPeers = locateIn(p.inPeers, p.peers, start, end)
	}
}

func locateIn(indexes, starts []uint32, start, end int) []uint32 {
	indexes = slices.Grow(indexes[:0], end-start)[:end-start]
	clear(indexes)
	index := runOf(starts, start)
	for _, next := range starts[index+1 : runOf(starts, end-1)+1] {
		indexes[int(next)-start] = 1
	}
	for i, step := range indexes {
		index += int(step)
		indexes[i] = uint32(index)
	}
	return indexes
}

// runOf returns the index of the last start that is not after a place.
func runOf(starts []uint32, place int) int {
	index, _ := slices.BinarySearch(starts, uint32(place)+1)
	return index - 1
}

func (p *places) len() int { return len(p.inPartition) }

func (p *places) partitionOf(i int) frame {
	return frame{int(p.partitions[p.inPartition[i]]), int(p.partitions[p.inPartition[i]+1])}
}

func (p *places) peersOf(i int) frame {
	return frame{int(p.peers[p.inPeers[i]]), int(p.peers[p.inPeers[i]+1])}
}

// intAt returns the value of a BIGINT column at the batch's i-th place, unless it is NULL.
func (p *places) intAt(position, i int) (int64, bool) {
	v, row := p.Columns[position], int(p.sorted[p.first+i])
	return v.Int(row), !v.IsNull(row)
}
