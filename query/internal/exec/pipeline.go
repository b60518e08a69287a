package exec

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// An execution is one run of a statement.
type execution struct {
	*Env
	memory  *resource.Account
	meter   *resource.Meter
	workers int
	// level is how often the rows have been partitioned.
	level   int
	changed atomic.Int64

	uses        []int32 // by column id
	lastPrivate expr.ColumnID
	needed      readNeed
	shared      map[*plan.Label]*sharedRows
}

// An operator produces the rows of a node.
type operator struct {
	columns []*expr.Column
	// rows is a rough guess at how many there are, on the high side.
	rows int64
	// stats, which may be nil, describes a column that comes straight from a source.
	stats func(expr.ColumnID) column.Stats
	// run pushes all rows, and may be called again. It is free to apply the filters or not.
	run func(ctx context.Context, filters []sideFilter, to *outlet) error
}

func (op *operator) statsOf(id expr.ColumnID) column.Stats {
	if op.stats == nil {
		return column.Stats{}
	}
	return op.stats(id)
}

// A push takes a batch, which has rows and is valid during the call.
type push func(*column.Batch) error

// An outlet is where an operator's rows go: for each worker, a chain of stages with an end.
type outlet struct {
	open   func(worker int) (push, error)
	opened []push
	*progress
}

// progress tells the end of a chain where in the order of the rows each worker is.
type progress struct {
	// morsels has each worker's current morsel. The numbers run on from one feed to the next.
	morsels []int
	next    int
	order   *sequencer // nil unless the end needs the rows in order as they come
}

// newOutlet returns the end of a chain.
func (x *execution) newOutlet(open func(worker int) (push, error)) *outlet {
	return &outlet{open: open, progress: &progress{morsels: make([]int, x.workers)}}
}

// through returns an outlet that passes rows through a stage, made once per worker, and then to o.
func (o *outlet) through(stage func(worker int, next push) (push, error)) *outlet {
	return &outlet{progress: o.progress, open: func(worker int) (push, error) {
		next, err := o.pushFor(worker)
		if err != nil {
			return nil, err
		}
		return stage(worker, next)
	}}
}

// pushFor returns a worker's chain. Calls must not be concurrent.
func (o *outlet) pushFor(worker int) (push, error) {
	for len(o.opened) <= worker {
		next, err := o.open(len(o.opened))
		if err != nil {
			return nil, err
		}
		o.opened = append(o.opened, next)
	}
	return o.opened[worker], nil
}

// A producer is one worker's part in a feed.
type producer struct {
	// claim takes the next morsel, as column.Reader does; produce pushes its rows.
	claim   func() (morsel int, ok bool, err error)
	produce func(ctx context.Context, next push) error
}

// feed runs workers that push morsels to an outlet.
func (x *execution) feed(ctx context.Context, to *outlet, workers int, newProducer func(worker int) (producer, error)) error {
	workers = max(1, min(workers, x.workers))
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
			if err := x.check(ctx); err != nil || b.Len == 0 {
				return err
			}
			return slicer.push(b, to.opened[worker])
		}
		for {
			if worker > 0 {
				resource.AwaitCore(x.Threads, exhausted)
			}
			morsel, ok, err := p.claim()
			if err != nil || !ok {
				return err
			}
			morsels.Add(1)
			to.morsels[worker] = first + morsel
			to.order.begin(ctx, worker)
			if err := x.check(ctx); err != nil {
				return err
			}
			if err := p.produce(ctx, next); err != nil {
				return err
			}
			to.order.end(first + morsel)
			resource.Share()
		}
	})
	to.next += int(morsels.Load())
	return err
}

// check reports whether the statement has to stop.
func (x *execution) check(ctx context.Context) error {
	// The statement's own context ends a moment before ctx, and long loops cut their work short for it.
	if err := cmp.Or(ctx.Err(), x.memory.Context().Err()); err != nil {
		return err
	}
	return x.memory.Err()
}

// A task pushes the rows of one numbered morsel.
type task func(ctx context.Context, morsel int, next push) error

// feedTasks feeds an outlet with a known number of morsels.
func (x *execution) feedTasks(ctx context.Context, to *outlet, morsels int, newTask func(worker int) task) error {
	var claimed atomic.Int64
	return x.feed(ctx, to, morsels, func(worker int) (producer, error) {
		run, morsel := newTask(worker), 0
		return producer{
			claim: func() (int, bool, error) {
				morsel = int(claimed.Add(1) - 1)
				return morsel, morsel < morsels, nil
			},
			produce: func(ctx context.Context, next push) error { return run(ctx, morsel, next) },
		}, nil
	})
}

// feedSerially feeds an outlet from one worker.
func (x *execution) feedSerially(ctx context.Context, to *outlet, produce func(ctx context.Context, next push) error) error {
	return x.feedTasks(ctx, to, 1, func(int) task {
		return func(ctx context.Context, _ int, next push) error { return produce(ctx, next) }
	})
}

// rangeMorselRows is the size of the morsels that operators make of rows in memory.
const rangeMorselRows = 16 * column.BatchRows

// feedRange feeds an outlet with that many rows, of which each worker's function makes batches.
func (x *execution) feedRange(ctx context.Context, to *outlet, rows int, newMaker func() batchMaker) error {
	return x.feedTasks(ctx, to, (rows+rangeMorselRows-1)/rangeMorselRows, func(int) task {
		makeBatch := newMaker()
		return func(_ context.Context, morsel int, next push) error {
			return pushRange(morsel*rangeMorselRows, min(rows, (morsel+1)*rangeMorselRows), makeBatch, next)
		}
	})
}

// A batchMaker returns the rows from start up to end, which are at most a batch.
type batchMaker = func(start, end int) (*column.Batch, error)

func pushRange(start, end int, makeBatch batchMaker, next push) error {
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

// serially returns an operator that passes the input's rows, in order, through one stage.
func (x *execution) serially(input *operator, columns []*expr.Column, stage func(ctx context.Context, next push) push) *operator {
	return &operator{columns: columns, rows: input.rows, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.feedSerially(ctx, to, func(ctx context.Context, next push) error {
			return x.inOrder(ctx, input, nil, stage(ctx, next))
		})
	}}
}

func thinning(_ int, next push) (push, error) { return thinned(next), nil }

// thinned returns a stage that drops empty batches, and compacts those with few live rows.
func thinned(next push) push {
	var compactor column.Compactor
	return func(b *column.Batch) error {
		switch rows := b.Rows(); {
		case rows == 0:
			return nil
		case rows == b.Len && b.Live != nil, 2*rows < b.Len:
			b = compactor.Compact(b)
		}
		return next(b)
	}
}
