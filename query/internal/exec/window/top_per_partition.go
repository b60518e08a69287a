package window

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A topN is a plan's TopNPerPartition, with the number of ranks that this execution wants.
type topN struct {
	*physical.TopNPerPartition
	ranks int
}

// topNOf returns nil unless a node is a TopNPerPartition whose ranks are few enough for heaps.
func topNOf(x *pipeline.Execution, node plan.Node) *topN {
	if n, ok := node.(*physical.TopNPerPartition); ok {
		if ranks := n.Limit(x.Env); ranks > 0 {
			return &topN{n, ranks}
		}
	}
	return nil
}

// CompileTopNPerPartition returns a streaming operator in which each worker keeps a heap for each partition.
func CompileTopNPerPartition(x *pipeline.Execution, node *physical.TopNPerPartition) (*pipeline.Operator, error) {
	exprs := x.BindAll(append(slices.Clip(node.Partition), node.By.Expr))
	input, err := x.CompileFor(node.Input, exprs...)
	if err != nil {
		return nil, err
	}
	n := topNOf(x, node)
	if n == nil {
		x.Profile.Ran(node, "PassThrough")
		return input, nil
	}
	x.Profile.Ran(node, "TopNPerPartition")
	op := *input
	op.Run = func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		var all []*rankFilter
		defer func() {
			for _, f := range all {
				f.free()
			}
		}()
		return input.Run(ctx, filters, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			f, err := newRankFilter(x, n, exprs, input.Columns)
			f.next, all = pipeline.Compacting(next), append(all, f)
			return f.push, err
		}))
	}
	return &op, nil
}

// topOfPartition reads a radix partition of a window's input twice: to learn the final cutoff of each window
// partition, and to give the rows that reach it. Of those that a worker let through, most were only the best so far.
// It sets futile if there is little to drop, after which other partitions do not try.
func (w *window) topOfPartition(alone *pipeline.Execution, part *pipeline.Operator, futile *atomic.Bool) *pipeline.Operator {
	if w.top == nil || futile.Load() {
		return part
	}
	var exprs []expr.Expr
	for _, key := range append(slices.Clip(w.partition), w.order[w.top.ByIndex]) {
		exprs = append(exprs, part.Columns[key.Position])
	}
	op := *part
	op.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		f, err := newRankFilter(alone, w.top, exprs, part.Columns)
		defer f.free()
		f.next = func(*column.Batch) error { return nil }
		if err == nil {
			err = part.Run(ctx, nil, alone.NewSink(func(int) (pipeline.Push, error) { return f.push, nil }))
		}
		if err != nil {
			return err
		}
		f.settled = true
		if f.groups == nil || 2*len(f.heaps) > f.rowsSeen {
			futile.Store(true)
		}
		return part.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			f.next = pipeline.Compacting(next)
			return f.push, nil
		}))
	}
	return &op
}

// A rankFilter is one worker's stage of a topN.
type rankFilter struct {
	*topN
	x       *pipeline.Execution
	program *expr.Program
	next    pipeline.Push
	groups  *keys.Distinct // nil once the filter has given up
	// heaps has each group's least keys, with the greatest of them first.
	heaps []int64
	// settled says that all rows have been seen before.
	settled bool

	rowsSeen int
	order    vecops.RoughOrder
	out      column.Batch
}

// newRankFilter takes the keys of the partition and then that of the order. Even with an error, the filter must be freed.
func newRankFilter(x *pipeline.Execution, n *topN, exprs []expr.Expr, input []*expr.Column) (*rankFilter, error) {
	program, err := expr.Compile(exprs, input, x.Env)
	return &rankFilter{topN: n, x: x, program: program, groups: keys.NewDistinct(x.Memory, pipeline.TypesOf(n.Partition))}, err
}

func (f *rankFilter) free() {
	if f.groups != nil {
		f.groups.Free()
		resource.Free(f.x.Memory, f.heaps)
		f.groups, f.heaps = nil, nil
	}
}

// push passes on the rows that are no worse than the worst key in their partition's heap, and puts their keys there.
// The keys are rough, so rows that tie on them all pass, and the window still computes the exact ranks.
func (f *rankFilter) push(b *column.Batch) error {
	const trialRows = 1 << 20
	if f.groups != nil && (f.rowsSeen > trialRows && 2*len(f.heaps) > f.rowsSeen || f.x.UnderPressure(64*(f.groups.Len()+b.Len)*(f.ranks+3)/3)) {
		f.free() // the partitions are too small to trim, or too many
	}
	f.rowsSeen += b.Len
	if f.groups == nil {
		return f.next(b)
	}
	values, err := f.program.Eval(b)
	if err != nil {
		return err
	}
	last := len(values) - 1
	groups := f.groups.Insert(f.groups.Encoder.Encode(values[:last], b.Live), b.Len, b.Live)
	f.heaps = resource.GrowFilled(f.x.Memory, f.heaps, (f.groups.Len()+1)*f.ranks, math.MaxInt64)
	f.out.Len, f.out.Columns, f.out.Live = b.Len, b.Columns, f.out.Live.Cleared(b.Len)
	keys, heaps, keep := f.order.Keys(values[last], f.By.Descending, f.By.NullsFirst), f.heaps, f.out.Live
	for word := range keep {
		keep[word] = reachCutoffs(keys[word*64:min(word*64+64, b.Len)], groups[word*64:], heaps, f.ranks)
	}
	if b.Live != nil {
		keep.And(b.Live)
	}
	if f.settled {
		return f.next(&f.out)
	}
	for row := range keep.Rows() {
		if heap := heaps[int(groups[row])*f.ranks:][:f.ranks]; keys[row] < heap[0] {
			replaceGreatest(heap, keys[row])
		}
	}
	// Where rows come in the wrong order, as times do for "the latest", each is the best so far but few outlast their batch.
	for row := range keep.Rows() {
		if keys[row] > heaps[int(groups[row])*f.ranks] {
			keep.Clear(row)
		}
	}
	return f.next(&f.out)
}

// reachCutoffs marks the keys that are not past the greatest in their heaps. It has no branch, so its cache misses overlap.
func reachCutoffs(keys []int64, groups []uint32, heaps []int64, ranks int) (reach uint64) {
	groups = groups[:len(keys)]
	for row := len(keys) - 1; row >= 0; row-- {
		var bit uint64
		if keys[row] <= heaps[int(groups[row])*ranks] {
			bit = 1
		}
		reach = reach<<1 | bit
	}
	return reach
}

func replaceGreatest(heap []int64, key int64) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= key {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = key
}
