package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/order"
	"github.com/cairn/cairn/query/internal/expr"
)

// A topN keeps the best rows of a sort. Each worker gathers rows and trims them now and then. The
// first key of its worst row is then a cutoff for all workers, and for the scan beneath them. If
// no row can beat that key, as with NULLS FIRST or few values, so is the second.
type topN struct {
	x *execution
	// columns are the input's, then the number of each row's morsel, which settles ties.
	columns []*expr.Column
	by      []sortColumn
	limit   int
	cutoffs []*cutoff
	first   column.Stats // of the first key
}

// candidates is the rows that one worker has kept.
type candidates struct {
	arena   *resource.Arena
	batches column.Chunk
	rows    int
}

// keepBest passes on rows that include the input's first `limit`, and the keys to sort them by.
func (x *execution) keepBest(ctx context.Context, input *operator, by []sortColumn, limit int, give func(*relation, []sortColumn) error) error {
	input = x.withMorsel(input)
	t := &topN{x: x, limit: limit, columns: input.columns, by: append(slices.Clip(by), sortColumn{position: len(input.columns) - 1})}
	t.first = input.statsOf(input.columns[by[0].position].ID)
	var filters []sideFilter
	for _, key := range by[:min(len(by), 2)] {
		c := &cutoff{x: x, key: key, Cutoff: column.Cutoff{Greatest: key.descending}}
		t.cutoffs, filters = append(t.cutoffs, c), append(filters, sideFilter{input.columns[key.position].ID, c.filter()})
	}
	var memory held
	defer memory.free()
	var byWorker []*candidates
	err := input.run(ctx, filters, x.newOutlet(func(worker int) (push, error) {
		byWorker = append(byWorker, &candidates{arena: memory.newArena(x.memory)})
		return t.gatherer(ctx, byWorker[worker]), nil
	}))
	if err != nil {
		return err
	}
	var all column.Chunk
	for _, c := range byWorker {
		all = append(all, c.batches...)
	}
	rows, err := x.concat(ctx, t.columns, all)
	if memory.free(); err != nil {
		return err
	}
	return give(rows, t.by)
}

func (t *topN) gatherer(ctx context.Context, kept *candidates) push {
	var (
		matchers  = make([]cutoffMatcher, len(t.cutoffs))
		key, out  column.Batch
		compactor column.Compactor
	)
	return func(b *column.Batch) error {
		out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
		for i, c := range t.cutoffs {
			matchers[i].cutoff = c
			key.Project(b, []int{c.key.position})
			if err := matchers[i].Match(&key, out.Live); err != nil || !out.Live.Any() {
				return err
			}
		}
		kept.batches = append(kept.batches, compactor.Compact(&out).Clone(kept.arena))
		if kept.rows += out.Rows(); kept.rows < 2*t.limit+column.BatchRows/8 {
			return nil
		}
		return t.trim(ctx, kept)
	}
}

func (t *topN) trim(ctx context.Context, kept *candidates) error {
	rows, err := t.x.concat(ctx, t.columns, kept.batches)
	if kept.arena.Free(); err != nil {
		return err
	}
	return t.x.useSorted(ctx, rows, t.by, func(_ *order.Sorter, sorted []uint32) error {
		best := gatherRows(new(column.Batch), rows.Columns, sorted[:t.limit]).Clone(kept.arena)
		kept.batches, kept.rows = append(kept.batches[:0], best), t.limit
		for _, c := range t.cutoffs {
			worst := best.Columns[c.key.position].Value(t.limit - 1)
			if c.tighten(worst); c != t.cutoffs[0] || !c.unbeatable(worst, t.first) {
				break
			}
		}
		return nil
	})
}
