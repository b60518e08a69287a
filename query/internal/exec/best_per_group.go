package exec

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxBestPerGroup is the greatest rank for which a heap per partition beats sorting everything.
const maxBestPerGroup = 1024

// bestPerGroup stands beneath a window of which only the first ranks are wanted. It drops rows that
// already have that many strictly before them in their partition, which changes no wanted rank.
type bestPerGroup struct {
	plan.Node
	partition []expr.Expr
	by        plan.SortKey
	// byIndex is where by is among the keys of the window's order.
	byIndex, ranks int
}

// withFewerRows returns a window like n whose input lacks most rows that terms would drop, or n itself.
func withFewerRows(n *plan.Window, terms []expr.Expr) *plan.Window {
	countsOnlyEarlierRows := func(call plan.WindowCall) bool { return call.Kind == plan.RowNumber || call.Kind == plan.Rank }
	if slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return !countsOnlyEarlierRows(call) }) {
		return n
	}
	// The partition's keys may lead the order, as they do under DISTINCT ON.
	by := slices.IndexFunc(n.Order, func(key plan.SortKey) bool {
		return !slices.ContainsFunc(n.Partition, func(e expr.Expr) bool { return expr.Equal(e, key.Expr) })
	})
	if by < 0 || n.Order[by].Expr.Type().IsNested() || slices.ContainsFunc(derefAll(n.Exprs()), expr.Volatile) {
		return n
	}
	for _, term := range terms {
		c, domain, _ := expr.DomainOf(term)
		if c == nil || !slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return call.Column.ID == c.ID }) {
			continue
		}
		if _, last := domain.IntRange(); 0 < last && last <= maxBestPerGroup {
			fewer := *n
			fewer.Input = &bestPerGroup{n.Input, n.Partition, n.Order[by], by, int(last)}
			return &fewer
		}
	}
	return n
}

func (x *execution) compileBestPerGroup(n *bestPerGroup) (*operator, error) {
	input, err := x.compile(n.Node)
	if err != nil {
		return nil, err
	}
	exprs, op := x.bindAll(append(slices.Clip(n.partition), n.by.Expr)), *input
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		var all []*rankFilter
		defer func() {
			for _, f := range all {
				f.free()
			}
		}()
		return input.run(ctx, filters, to.through(func(_ int, next push) (push, error) {
			f, err := x.newRankFilter(n, exprs, input.columns)
			f.next, all = thinned(next), append(all, f)
			return f.push, err
		}))
	}
	return &op, nil
}

// bestOfPart reads a part of a window's input twice: to learn the final bar of each partition, and to give
// the rows that reach it. Of those that a worker let through, most were only the best so far.
// It sets futile if there is little to drop.
func (w *window) bestOfPart(alone *execution, part *operator, futile *atomic.Bool) *operator {
	if w.best == nil || futile.Load() {
		return part
	}
	var exprs []expr.Expr
	for _, key := range append(slices.Clip(w.partition), w.order[w.best.byIndex]) {
		exprs = append(exprs, part.columns[key.position])
	}
	op := *part
	op.run = func(ctx context.Context, _ []sideFilter, to *outlet) error {
		f, err := alone.newRankFilter(w.best, exprs, part.columns)
		defer f.free()
		if f.next = func(*column.Batch) error { return nil }; err == nil {
			err = part.run(ctx, nil, alone.newOutlet(func(int) (push, error) { return f.push, nil }))
		}
		if err != nil {
			return err
		}
		if f.settled = true; f.groups == nil || 2*len(f.heaps) > f.met {
			futile.Store(true)
		}
		return part.run(ctx, nil, to.through(func(_ int, next push) (push, error) {
			f.next = thinned(next)
			return f.push, nil
		}))
	}
	return &op
}

// A rankFilter is one worker's stage of a bestPerGroup.
type rankFilter struct {
	*bestPerGroup
	x       *execution
	program *expr.Program
	next    push
	groups  *keySet // nil once the filter has given up
	// heaps has each group's least keys, with the greatest of them first.
	heaps []int64
	// settled says that all rows have been met before.
	settled bool

	met   int
	order column.RoughOrder
	out   column.Batch
}

// newRankFilter takes the keys of the partition and then that of the order. Even with an error, the filter must be freed.
func (x *execution) newRankFilter(n *bestPerGroup, keys []expr.Expr, input []*expr.Column) (*rankFilter, error) {
	program, err := expr.Compile(keys, input, &x.Env.Env)
	return &rankFilter{bestPerGroup: n, x: x, program: program, groups: x.newKeySet(typesOf(n.partition))}, err
}

func (f *rankFilter) free() {
	if f.groups != nil {
		f.groups.free()
		resource.Free(f.x.memory, f.heaps)
		f.groups, f.heaps = nil, nil
	}
}

func (f *rankFilter) push(b *column.Batch) error {
	const trialRows = 1 << 20
	if f.groups != nil && (f.met > trialRows && 2*len(f.heaps) > f.met || f.x.crowded(64*(f.groups.Len()+b.Len)*(f.ranks+3)/3)) {
		f.free() // the partitions are too small to trim, or too many
	}
	if f.met += b.Len; f.groups == nil {
		return f.next(b)
	}
	values, err := f.program.Eval(b)
	if err != nil {
		return err
	}
	last := len(values) - 1
	groups := f.groups.Insert(f.groups.encoder.Encode(values[:last], b.Live), b.Len, b.Live)
	f.heaps = resource.GrowFilled(f.x.memory, f.heaps, (f.groups.Len()+1)*f.ranks, math.MaxInt64)
	f.out.Len, f.out.Columns, f.out.Live = b.Len, b.Columns, f.out.Live.Cleared(b.Len)
	keys, heaps, keep := f.order.Keys(values[last], f.by.Descending, f.by.NullsFirst), f.heaps, f.out.Live
	for word := range keep {
		keep[word] = reachBars(keys[word*64:min(word*64+64, b.Len)], groups[word*64:], heaps, f.ranks)
	}
	if b.Live != nil {
		keep.And(b.Live)
	}
	if f.settled {
		return f.next(&f.out)
	}
	for row := range keep.Rows() {
		if heap := heaps[int(groups[row])*f.ranks:][:f.ranks]; keys[row] <= heap[0] {
			replaceGreatest(heap, keys[row])
		} else {
			keep.Clear(row)
		}
	}
	return f.next(&f.out)
}

// reachBars marks the keys that are not past the greatest in their heaps. It has no branch, so its cache misses overlap.
func reachBars(keys []int64, groups []uint32, heaps []int64, ranks int) (reach uint64) {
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
