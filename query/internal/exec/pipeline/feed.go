package pipeline

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
)

// A Producer is one worker's view of the source of a pipeline.
type Producer struct {
	// Claim takes the next morsel, as column.Reader does; produce pushes its rows.
	Claim   func() (morsel int, ok bool, err error)
	Produce func(ctx context.Context, next Push) error
}

// Feed is the scheduler of a pipeline. It runs workers that each claim a morsel and push it to the sink, until none
// is left. Worker zero is the caller's goroutine. The others wait for a free core before each morsel, so statements
// that run together share the machine. The first error stops all workers.
func (x *Execution) Feed(ctx context.Context, to *Sink, workers int, newProducer func(worker int) (Producer, error)) error {
	workers = max(1, min(workers, x.Workers))
	if _, err := to.pushFor(workers - 1); err != nil {
		return err
	}
	first := to.next
	var morsels atomic.Int64
	var exhausted chan struct{}
	if workers > 1 {
		exhausted = make(chan struct{})
	}
	to.order.start(workers)
	err := resource.Parallel(ctx, workers, func(ctx context.Context, worker int) (err error) {
		if worker > 0 {
			resource.Occupy()
			defer resource.Vacate()
		}
		defer func() { err = to.order.leave(ctx, worker, err) }()
		defer resource.Recover(&err)
		if worker == 0 && workers > 1 {
			defer close(exhausted)
		}
		p, err := newProducer(worker)
		if err != nil {
			return err
		}
		slicer := x.newSlicer()
		next := func(b *column.Batch) error {
			if err := x.Check(ctx); err != nil || b.Len == 0 {
				return err
			}
			return slicer.push(b, to.opened[worker])
		}
		for {
			if worker > 0 {
				resource.AwaitCore(x.Threads, exhausted)
			}
			morsel, ok, err := p.Claim()
			if err != nil || !ok {
				return err
			}
			morsels.Add(1)
			to.morsels[worker] = first + morsel
			to.order.begin(ctx, worker)
			if err := x.Check(ctx); err != nil {
				return err
			}
			if err := p.Produce(ctx, next); err != nil {
				return err
			}
			to.order.end(first + morsel)
			resource.Share()
		}
	})
	to.next += int(morsels.Load())
	return err
}

// A Task pushes the rows of one numbered morsel.
type Task func(ctx context.Context, morsel int, next Push) error

// FeedTasks feeds a sink with a known number of morsels.
func (x *Execution) FeedTasks(ctx context.Context, to *Sink, morsels int, newTask func(worker int) Task) error {
	var claimed atomic.Int64
	return x.Feed(ctx, to, morsels, func(worker int) (Producer, error) {
		run, morsel := newTask(worker), 0
		return Producer{
			Claim: func() (int, bool, error) {
				morsel = int(claimed.Add(1) - 1)
				return morsel, morsel < morsels, nil
			},
			Produce: func(ctx context.Context, next Push) error { return run(ctx, morsel, next) },
		}, nil
	})
}

// FeedSerially feeds a sink from one worker.
func (x *Execution) FeedSerially(ctx context.Context, to *Sink, produce func(ctx context.Context, next Push) error) error {
	return x.FeedTasks(ctx, to, 1, func(int) Task {
		return func(ctx context.Context, _ int, next Push) error { return produce(ctx, next) }
	})
}

// MorselRows is the size of the morsels that operators make of rows in memory.
const MorselRows = 16 * column.BatchRows

// FeedRange feeds a sink with that many rows, of which each worker's function makes batches.
func (x *Execution) FeedRange(ctx context.Context, to *Sink, rows int, newMaker func() BatchMaker) error {
	return x.FeedTasks(ctx, to, (rows+MorselRows-1)/MorselRows, func(int) Task {
		makeBatch := newMaker()
		return func(_ context.Context, morsel int, next Push) error {
			return PushRange(morsel*MorselRows, min(rows, (morsel+1)*MorselRows), makeBatch, next)
		}
	})
}

// A BatchMaker returns the rows from start up to end, which are at most a batch.
type BatchMaker = func(start, end int) (*column.Batch, error)

// PushRange pushes the rows from start up to end, a batch at a time.
func PushRange(start, end int, makeBatch BatchMaker, next Push) error {
	for ; start < end; start += column.BatchRows {
		b, err := makeBatch(start, min(start+column.BatchRows, end))
		if err == nil {
			err = next(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Serially returns an operator that passes the input's rows, in order, through one stage.
func (x *Execution) Serially(input *Operator, columns []*expr.Column, stage func(ctx context.Context, next Push) Push) *Operator {
	return &Operator{Columns: columns, Rows: input.Rows, Run: func(ctx context.Context, _ []RuntimeFilter, to *Sink) error {
		return x.FeedSerially(ctx, to, func(ctx context.Context, next Push) error {
			return x.InOrder(ctx, input, nil, stage(ctx, next))
		})
	}}
}

// FeedRows feeds a sink with some rows of columns.
func (x *Execution) FeedRows(ctx context.Context, to *Sink, columns []*column.Vector, rows []uint32) error {
	return x.FeedRange(ctx, to, len(rows), func() BatchMaker {
		out := new(column.Batch)
		return func(start, end int) (*column.Batch, error) { return GatherRows(out, columns, rows[start:end]), nil }
	})
}
