package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
)

// A history is the rows that a recursive UNION has given. A set in memory turns repeats away. When
// that outgrows its share it starts afresh, and from then on the rows that it lets through are held
// against all earlier ones, a part at a time.
type history struct {
	x      *execution
	types  []column.Type
	memory *resource.Account // of recent
	recent *keySet
	all    *partitioning
	writer *partitioner
	// forgot says that recent has been emptied: ever, and since the writer was last flushed.
	forgot, forgotUnflushed bool
}

func (x *execution) newHistory(columns []*expr.Column) *history {
	h := &history{x: x, types: typesOf(expr.Columns(columns)), memory: x.memory.Child()}
	h.recent, h.all = newKeySet(h.memory, h.types), x.newPartitioning(columns, ascending(0, len(columns)))
	h.writer = h.all.newWorker()
	return h
}

func (h *history) free() {
	h.recent.free()
	h.all.free()
}

// collectNew runs a round, and keeps the rows that are new.
func (h *history) collectNew(ctx context.Context, round *operator) (*collection, error) {
	rows, err := h.x.collect(ctx, h.x.serially(round, round.columns, h.dropRecent), nil)
	if err == nil && h.forgot && len(rows.items) > 0 {
		rows, err = h.dropEarlier(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	if err := h.record(ctx, rows); err != nil {
		rows.free()
		return nil, err
	}
	return rows, nil
}

func (h *history) dropRecent(_ context.Context, next push) push {
	next = thinned(next)
	out := new(column.Batch)
	return func(b *column.Batch) error {
		if h.x.crowded(int(h.memory.Used())) {
			h.recent.free()
			h.recent, h.forgot, h.forgotUnflushed = newKeySet(h.memory, h.types), true, true
		}
		return next(h.recent.keepNew(out, b))
	}
}

// dropEarlier frees the candidates, and returns those that the history lacks, each once.
func (h *history) dropEarlier(ctx context.Context, candidates *collection) (*collection, error) {
	x := h.x
	parts, err := x.partition(ctx, x.replay(candidates), nil, h.all.keys)
	if candidates.free(); err != nil {
		return nil, err
	}
	defer parts.free()
	if err := h.flush(); err != nil {
		return nil, err
	}
	dropInPart := func(ctx context.Context, alone *execution, part int, to *outlet) error {
		if parts.rowsIn(part) == 0 {
			return nil
		}
		seen, out := alone.newKeySet(h.types), new(column.Batch)
		defer seen.free()
		remember := func(b *column.Batch) error {
			seen.keepNew(out, b)
			return x.memory.Err()
		}
		if err := h.all.part(alone, part).run(ctx, nil, alone.newOutlet(func(int) (push, error) { return remember, nil })); err != nil {
			return err
		}
		return parts.part(alone, part).run(ctx, nil, to.through(func(_ int, next push) (push, error) {
			next = thinned(next)
			return func(b *column.Batch) error { return next(seen.keepNew(out, b)) }, nil
		}))
	}
	return x.collect(ctx, &operator{columns: parts.spill.columns, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.eachPart(ctx, to, dropInPart)
	}}, nil)
}

func (h *history) record(ctx context.Context, rows *collection) error {
	var reader spillReader
	for _, it := range rows.items {
		b, err := rows.read(it, &reader)
		if err == nil {
			err = h.writer.add(b)
		}
		if err == nil {
			err = h.x.check(ctx)
		}
		if err != nil {
			return err
		}
	}
	err := h.flush()
	h.forgotUnflushed = false
	return err
}

// flush makes the rows that the writer holds back part of all, unless recent still has them.
func (h *history) flush() error {
	if !h.forgotUnflushed {
		return nil
	}
	return h.writer.flush()
}
