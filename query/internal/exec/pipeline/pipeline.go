// Package pipeline is the core of the executor: push-based operators with morsel-driven parallelism.
//
// An Operator pushes batches to a Sink. A source, such as a scan, cuts its rows into morsels, which workers
// claim one at a time (feed.go). Each worker pushes its morsel through its own copy of the streaming stages
// above, such as filters, projections and join probes, as far as the next pipeline breaker: an operator that
// needs all its input, such as a join's build side, a hash aggregate or a sort. The breaker then becomes the
// source of the next pipeline. Morsels are numbered in the order of the rows, so a sequencer can restore
// that order where it matters (sequencer.go).
//
// A batch is only borrowed: it is valid during the push, and whoever keeps rows must copy them.
// Runtime filters travel the other way, from an operator down to the scans (runtime_filter.go).
//
// This package knows no operator but filter and projection. The others compile their inputs through
// Execution.Compile.
package pipeline

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// An Operator produces the rows of a node.
type Operator struct {
	Columns []*expr.Column
	// Rows is a rough guess at how many there are, on the high side.
	Rows int64
	// Stats, which may be nil, describes a column that comes straight from a source.
	Stats func(expr.ColumnID) column.Stats
	// Run pushes all rows, and may be called again. It is free to apply the filters or not.
	Run func(ctx context.Context, filters []RuntimeFilter, to *Sink) error
}

// StatsOf returns what is known of a column's values, which may be nothing.
func (op *Operator) StatsOf(id expr.ColumnID) column.Stats {
	if op.Stats == nil {
		return column.Stats{}
	}
	return op.Stats(id)
}

// A Push takes a batch, which has at least one row and is valid during the call.
type Push func(*column.Batch) error

// A Sink is where an operator's rows go. It has one chain of stages for each worker, opened on first use.
type Sink struct {
	open   func(worker int) (Push, error)
	opened []Push
	*progress
}

// progress is shared by all sinks of a pipeline. It tells them where in the order of the rows each worker is.
type progress struct {
	// morsels has each worker's current morsel. The numbers run on from one feed to the next.
	morsels []int
	next    int
	order   *sequencer // nil unless the end needs the rows in order as they come
}

// NewSink returns the end of a pipeline. open is called once for each worker, in turn.
func (x *Execution) NewSink(open func(worker int) (Push, error)) *Sink {
	return &Sink{open: open, progress: &progress{morsels: make([]int, x.Workers)}}
}

// Through returns a sink that passes rows through a stage, made once per worker, and then to o.
func (o *Sink) Through(stage func(worker int, next Push) (Push, error)) *Sink {
	return &Sink{progress: o.progress, open: func(worker int) (Push, error) {
		next, err := o.pushFor(worker)
		if err != nil {
			return nil, err
		}
		return stage(worker, next)
	}}
}

// Morsel returns the number of the morsel that a worker is pushing. Numbers grow in the order of the rows.
func (o *Sink) Morsel(worker int) int { return o.morsels[worker] }

// pushFor returns a worker's chain. Calls must not be concurrent.
func (o *Sink) pushFor(worker int) (Push, error) {
	for len(o.opened) <= worker {
		next, err := o.open(len(o.opened))
		if err != nil {
			return nil, err
		}
		o.opened = append(o.opened, verifyingBatches(next))
	}
	return o.opened[worker], nil
}

// CompactingStage is Compacting in the form that Sink.Through takes.
func CompactingStage(_ int, next Push) (Push, error) { return Compacting(next), nil }

// Compacting returns a stage that drops empty batches, and compacts those with few live rows.
func Compacting(next Push) Push {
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
