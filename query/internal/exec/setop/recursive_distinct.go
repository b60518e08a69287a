package setop

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
)

// A history is all rows that a recursive UNION has given, which later rounds must not repeat. A hash set in memory
// drops repeats. Under memory pressure the set starts again empty. From then on, the rows that pass it are also
// checked against all earlier ones, which are kept radix-partitioned, one partition at a time.
type history struct {
	x      *pipeline.Execution
	types  []column.Type
	memory *resource.Account // of recent
	recent *keys.Distinct
	all    *spill.Partitioning
	writer *spill.PartitionWriter
	// forgot says that recent has been emptied: ever, and since the writer was last flushed.
	forgot, forgotUnflushed bool
}

func newHistory(x *pipeline.Execution, columns []*expr.Column) *history {
	h := &history{x: x, types: pipeline.TypesOf(expr.Columns(columns)), memory: x.Memory.Child()}
	h.recent, h.all = keys.NewDistinct(h.memory, h.types), spill.NewPartitioning(x, columns, pipeline.Ascending(0, len(columns)))
	h.writer = h.all.NewWriter()
	return h
}

func (h *history) free() {
	h.recent.Free()
	h.all.Free()
}

// collectNew runs a round, and keeps the rows that are new.
func (h *history) collectNew(ctx context.Context, round *pipeline.Operator) (*spill.Collection, error) {
	rows, err := spill.Collect(ctx, h.x, h.x.Serially(round, round.Columns, h.dropRecent), nil)
	if err == nil && h.forgot && len(rows.Items) > 0 {
		rows, err = h.dropEarlier(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	if err := h.record(ctx, rows); err != nil {
		rows.Free()
		return nil, err
	}
	return rows, nil
}

// dropRecent returns a stage that drops the rows which the set in memory has, and adds the others to it.
func (h *history) dropRecent(_ context.Context, next pipeline.Push) pipeline.Push {
	next = pipeline.Compacting(next)
	out := new(column.Batch)
	return func(b *column.Batch) error {
		if h.x.UnderPressure(int(h.memory.Used())) {
			h.recent.Free()
			h.recent, h.forgot, h.forgotUnflushed = keys.NewDistinct(h.memory, h.types), true, true
		}
		return next(h.recent.KeepNew(out, b))
	}
}

// dropEarlier frees the candidates, and returns those that the history lacks, each once.
func (h *history) dropEarlier(ctx context.Context, candidates *spill.Collection) (*spill.Collection, error) {
	x := h.x
	parts, err := spill.Partition(ctx, x, spill.Replay(x, candidates), nil, h.all.Keys)
	candidates.Free()
	if err != nil {
		return nil, err
	}
	defer parts.Free()
	if err := h.flush(); err != nil {
		return nil, err
	}
	dropInPart := func(ctx context.Context, alone *pipeline.Execution, part int, to *pipeline.Sink) error {
		if parts.RowsIn(part) == 0 {
			return nil
		}
		seen, out := keys.NewDistinct(alone.Memory, h.types), new(column.Batch)
		defer seen.Free()
		remember := func(b *column.Batch) error {
			seen.KeepNew(out, b)
			return x.Memory.Err()
		}
		if err := h.all.Partition(alone, part).Run(ctx, nil, alone.NewSink(func(int) (pipeline.Push, error) { return remember, nil })); err != nil {
			return err
		}
		return parts.Partition(alone, part).Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			next = pipeline.Compacting(next)
			return func(b *column.Batch) error { return next(seen.KeepNew(out, b)) }, nil
		}))
	}
	return spill.Collect(ctx, x, &pipeline.Operator{Columns: parts.File.Columns, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return spill.EachPartition(ctx, x, to, dropInPart)
	}}, nil)
}

// record adds the new rows of a round to the history.
func (h *history) record(ctx context.Context, rows *spill.Collection) error {
	var reader spill.Reader
	for _, it := range rows.Items {
		b, err := rows.Read(it, &reader)
		if err == nil {
			err = h.writer.Add(b)
		}
		if err == nil {
			err = h.x.Check(ctx)
		}
		if err != nil {
			return err
		}
	}
	err := h.flush()
	h.forgotUnflushed = false
	return err
}

// flush makes the rows that the writer holds back partition of all, unless recent still has them.
func (h *history) flush() error {
	if !h.forgotUnflushed {
		return nil
	}
	return h.writer.Flush()
}
