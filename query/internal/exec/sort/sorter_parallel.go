package sort

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/resource"
)

const (
	// taskRows is the most rows that a worker sorts by itself, or without looking at the context.
	taskRows = 1 << 17
	// Keys are counted in many bins, and neighbouring bins are joined into buckets of about equal
	// size. So skewed keys spread well, over few streams of writes.
	maxBinBits = 16
	maxBuckets = 1024
	bucketRows = 6 << 10
)

// A spreader sorts more rows than the caches hold. All workers spread a long stretch from one
// array into buckets in the other; then each takes buckets and finishes them.
type spreader[T item] struct {
	*Sorter
	workers int
	arrays  [2][]T
	sorted  []uint32
	// long stretches are still to be spread, and short ones to be finished.
	long, short []placed
}

// placed is a stretch in one of the arrays.
type placed struct {
	stretch
	array int
}

// sortLong sorts more rows than the caches hold. All workers spread each long stretch into buckets, until only short
// ones are left. Each worker then finishes whole buckets by itself.
func sortLong[T item](ctx context.Context, s *Sorter, workers int, items []T, sorted []uint32) error {
	p := &spreader[T]{Sorter: s, workers: workers, sorted: sorted, long: []placed{{stretch: stretch{end: s.rows}}}}
	p.arrays = [2][]T{items, resource.Alloc[T](s.memory, s.rows)}
	defer resource.Free(s.memory, p.arrays[1])
	for len(p.long) > 0 {
		st := p.long[len(p.long)-1]
		p.long = p.long[:len(p.long)-1]
		if err := p.spread(ctx, st); err != nil {
			return err
		}
	}
	finishers := make([]finisher[T], workers)
	defer func() {
		for _, f := range finishers {
			resource.Free(s.memory, f.spare)
		}
	}()
	return resource.ForEach(ctx, workers, len(p.short), func(worker, task int) error {
		st, f := p.short[task], &finishers[worker]
		f.Sorter, f.items = s, p.arrays[st.array]
		f.finish(st.stretch)
		p.settle(st, st.start, f.items[st.start:st.end])
		return nil
	})
}

// settle gives out some items of a stretch that is sorted. Packed ones also end in the first array.
func (p *spreader[T]) settle(st placed, start int, items []T) {
	copyRows(p.sorted[start:], items, p.rowBits)
	if p.inOrder != nil && st.array == 1 {
		copy(p.arrays[0][start:], items)
	}
}

// inParallel visits a stretch, bucketRows items at a time. A worker gets the same consecutive items at every call,
// so what it counts in one pass is what it scatters in the next.
func (p *spreader[T]) inParallel(ctx context.Context, st placed, visit func(worker, start int, items []T)) error {
	rows := st.end - st.start
	return resource.ForEach(ctx, p.workers, p.workers, func(_, worker int) error {
		start, end := st.start+rows*worker/p.workers, st.start+rows*(worker+1)/p.workers
		for ; start < end && ctx.Err() == nil; start += bucketRows {
			visit(worker, start, p.arrays[st.array][start:min(start+bucketRows, end)])
		}
		return ctx.Err()
	})
}

// bounds loads the keys of a stretch, if need be, and returns the least and the greatest.
func (p *spreader[T]) bounds(ctx context.Context, st placed) (lo, hi uint64, err error) {
	least, greatest := slices.Repeat([]uint64{math.MaxUint64}, p.workers), make([]uint64, p.workers)
	err = p.inParallel(ctx, st, func(worker, start int, items []T) {
		if !st.loaded {
			load(p.Sorter, items, start, st.at)
		}
		lo, hi, _ := survey(items)
		least[worker], greatest[worker] = min(least[worker], lo), max(greatest[worker], hi)
	})
	return slices.Min(least), slices.Max(greatest), err
}

// spread is one parallel radix pass over a long stretch: count the keys in bins, join bins into buckets, and scatter
// the items to the other array. Within a bucket each worker's items follow those of the worker before, which keeps
// the sort stable.
func (p *spreader[T]) spread(ctx context.Context, st placed) error {
	lo, hi, err := p.bounds(ctx, st)
	if err != nil {
		return err
	}
	if lo == hi {
		st.at, st.loaded = p.after(st.at, lo), false
		if st.at.digit < len(p.digits) {
			p.long = append(p.long, st)
			return nil
		}
		return p.inParallel(ctx, st, func(_, start int, items []T) { p.settle(st, start, items) })
	}
	shift := max(bits.Len64(hi-lo)-min(bits.Len(uint(st.end-st.start))-6, maxBinBits), 0)
	counts := make([][]uint32, p.workers)
	for worker := range counts {
		counts[worker] = make([]uint32, (hi-lo)>>shift+1)
	}
	if err := p.inParallel(ctx, st, func(worker, _ int, items []T) { count(counts[worker], items, lo, shift) }); err != nil {
		return err
	}
	bucketOf, next := p.planBuckets(st, counts)
	return p.inParallel(ctx, st, func(worker, _ int, items []T) {
		scatter(p.arrays[1-st.array], items, next[worker], bucketOf, lo, shift)
	})
}

// planBuckets lists the buckets as stretches. It returns the bucket of each bin, and where each worker starts in each.
func (p *spreader[T]) planBuckets(st placed, counts [][]uint32) (bucketOf []uint16, starts [][]uint32) {
	bucketOf, starts = make([]uint16, len(counts[0])), make([][]uint32, p.workers)
	wanted := uint32(max(bucketRows, (st.end-st.start)/maxBuckets))
	at, size, shares := st.start, uint32(0), make([]uint32, p.workers)
	closeBucket := func() {
		bucket := placed{stretch{at, at + int(size), st.at, true}, 1 - st.array}
		for worker, rows := range shares {
			starts[worker] = append(starts[worker], uint32(at))
			at += int(rows)
		}
		if size > taskRows {
			p.long = append(p.long, bucket)
		} else {
			p.short = append(p.short, bucket)
		}
		size = 0
		clear(shares)
	}
	for bin := range bucketOf {
		var rows uint32
		for _, own := range counts {
			rows += own[bin]
		}
		if size > 0 && rows > 0 && size+rows > wanted {
			closeBucket()
		}
		for worker, own := range counts {
			shares[worker] += own[bin]
		}
		bucketOf[bin], size = uint16(len(starts[0])), size+rows
	}
	closeBucket()
	return bucketOf, starts
}

func scatter[T item](to, items []T, next []uint32, bucketOf []uint16, lo uint64, shift int) {
	shift &= 63
	for _, it := range items {
		at := &next[bucketOf[(it[0]-lo)>>shift]]
		to[*at] = it
		*at++
	}
}
