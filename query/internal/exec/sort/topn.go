package sort

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
)

// A topN keeps the best rows of a sort. Each worker gathers rows and trims them now and then. The
// first key of its worst row is then a cutoff for all workers, and for the scan beneath them. If
// no row can beat that key, as with NULLS FIRST or few values, so is the second.
type topN struct {
	x *pipeline.Execution
	// columns are the input's, then the number of each row's morsel, which settles ties.
	columns []*expr.Column
	by      []Column
	limit   int
	cutoffs []*cutoff
	first   column.Stats // of the first key
}

// candidates is the rows that one worker has kept.
type candidates struct {
	arena   *resource.Arena
	batches column.Chunk
	rows    int
	trimmed int // the arena's bytes after the last trim
	worst   worstRow
}

// runTopN calls give with rows that include the input's first `limit`, and the keys to sort them by.
func runTopN(ctx context.Context, x *pipeline.Execution, input *pipeline.Operator, by []Column, limit int, offerCutoffs bool, give func(*spill.Relation, []Column) error) error {
	input = x.WithMorsel(input)
	t := &topN{x: x, limit: limit, columns: input.Columns, by: append(slices.Clip(by), Column{Position: len(input.Columns) - 1})}
	t.first = input.StatsOf(input.Columns[by[0].Position].ID)
	var filters []pipeline.RuntimeFilter
	for i, key := range by[:min(len(by), 2)] {
		c := &cutoff{x: x, key: key, Cutoff: column.Cutoff{Greatest: key.Descending}}
		t.cutoffs, filters = append(t.cutoffs, c), append(filters, c.filter(input.Columns[key.Position].ID, i == len(by)-1))
	}
	if !offerCutoffs {
		filters = nil
	}
	var memory spill.Arenas
	defer memory.Free()
	var byWorker []*candidates
	err := input.Run(ctx, filters, x.NewSink(func(worker int) (pipeline.Push, error) {
		byWorker = append(byWorker, &candidates{arena: memory.NewArena(x.Memory), worst: worstRow{x: x, by: t.by}})
		return t.gatherer(ctx, byWorker[worker]), nil
	}))
	if err != nil {
		return err
	}
	var all column.Chunk
	for _, c := range byWorker {
		all = append(all, c.batches...)
	}
	rows, err := spill.Concat(ctx, x, t.columns, all)
	memory.Free()
	if err != nil {
		return err
	}
	return give(rows, t.by)
}

// gatherer returns a worker's stage. It keeps the rows that pass the cutoffs, and trims them when they are twice the
// limit.
func (t *topN) gatherer(ctx context.Context, kept *candidates) pipeline.Push {
	var (
		matchers  = make([]cutoffMatcher, len(t.cutoffs))
		key, out  column.Batch
		compactor column.Compactor
	)
	return func(b *column.Batch) error {
		out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
		for i, c := range t.cutoffs {
			matchers[i].cutoff = c
			key.Project(b, []int{c.key.Position})
			if err := matchers[i].Match(&key, out.Live); err != nil || !out.Live.Any() {
				return err
			}
		}
		if err := kept.worst.keepBetter(&out); err != nil || !out.Live.Any() {
			return err
		}
		kept.batches = append(kept.batches, compactor.Compact(&out).Clone(kept.arena))
		kept.rows += out.Rows()
		wide := kept.rows >= 2*t.limit && kept.arena.Bytes() > 2*kept.trimmed+t.x.Memory.BatchBytes()
		if kept.rows < 2*t.limit+column.BatchRows/8 && !wide {
			return nil
		}
		return t.trim(ctx, kept)
	}
}

// trim keeps only the best of a worker's rows, and tightens the cutoffs to the worst of those.
func (t *topN) trim(ctx context.Context, kept *candidates) error {
	rows, err := spill.Concat(ctx, t.x, t.columns, kept.batches)
	kept.arena.Free()
	if err != nil {
		return err
	}
	return useSorted(ctx, t.x, rows, t.by, func(_ *Sorter, sorted []uint32) error {
		best := pipeline.GatherRows(new(column.Batch), rows.Columns, sorted[:t.limit]).Clone(kept.arena)
		kept.batches, kept.rows = append(kept.batches[:0], best), t.limit
		kept.trimmed = kept.arena.Bytes()
		kept.worst.set(best, t.limit-1)
		for i, c := range t.cutoffs {
			worst := kept.worst.values[i]
			c.tighten(worst)
			if c != t.cutoffs[0] || !c.unbeatable(worst, t.first) {
				break
			}
		}
		return nil
	})
}
