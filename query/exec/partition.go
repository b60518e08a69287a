package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec/keys"
	"github.com/cairn/cairn/query/expr"
)

// runRows is how many rows are partitioned at once: enough to give each partition a fair batch.
const runRows = keys.Partitions * column.BatchRows / 2

// A partitioner divides one worker's rows by the hash of their keys, keeping their order.
type partitioner struct {
	memory *resource.Account
	// columns end with that many numbers, which are the keys.
	columns []*expr.Column
	numbers int

	pending      column.Chunk
	parts        []uint8 // of each pending row
	staged, kept *resource.Arena
	runs         []partitionedRun

	hasher    keys.Partitioner
	compactor column.Compactor
}

// A partitionedRun is rows sorted by partition.
type partitionedRun struct {
	rows   *column.Batch
	starts *[keys.Partitions + 1]int
}

func newPartitioner(memory *resource.Account, columns []*expr.Column, numbers int) *partitioner {
	return &partitioner{memory: memory, columns: columns, numbers: numbers, staged: resource.NewArena(memory), kept: resource.NewArena(memory)}
}

func (p *partitioner) hasRows() bool { return len(p.pending) > 0 || len(p.runs) > 0 }

func (p *partitioner) free() {
	p.staged.Free()
	p.kept.Free()
}

func (p *partitioner) add(b *column.Batch) {
	b = p.compactor.Compact(b)
	start := len(p.parts)
	p.parts = slices.Grow(p.parts, b.Len)[:start+b.Len]
	p.hasher.Partition(p.parts[start:], b.Columns[len(b.Columns)-p.numbers:])
	if p.pending = append(p.pending, b.Clone(p.staged)); len(p.parts) >= runRows {
		p.flush()
	}
}

func (p *partitioner) flush() {
	if len(p.pending) == 0 {
		return
	}
	sorted := resource.Take[uint32](p.staged, len(p.parts))
	run := partitionedRun{&column.Batch{Len: len(sorted)}, sortByPart(sorted, p.parts, 0)}
	scratch := column.NewVectorIn(p.staged)
	for i, c := range p.columns {
		whole := scratch
		if c.Of.Class() >= column.ClassBytes {
			whole = column.NewVectorIn(p.kept) // the gathered rows will point into it
		}
		whole.Concat(c.Of, p.pending.Column(i))
		run.rows.Columns = append(run.rows.Columns, column.NewVectorIn(p.kept))
		column.Gather(run.rows.Columns[i], whole, sorted)
	}
	p.runs, p.pending, p.parts = append(p.runs, run), p.pending[:0], p.parts[:0]
	p.staged.Free()
}

// sortByPart fills sorted with the positions of parts, counted from first, and returns where each part starts.
func sortByPart(sorted []uint32, parts []uint8, first uint32) *[keys.Partitions + 1]int {
	var starts [keys.Partitions + 1]int
	for _, part := range parts {
		starts[int(part)+1]++
	}
	for part := range keys.Partitions {
		starts[part+1] += starts[part]
	}
	next := starts
	for i, part := range parts {
		sorted[next[part]] = first + uint32(i)
		next[part]++
	}
	return &starts
}

// each pushes the rows of one partition, through a view that belongs to the caller.
func (p *partitioner) each(part int, view *column.Batch, next push) error {
	for _, run := range p.runs {
		for start, end := run.starts[part], run.starts[part+1]; start < end; start += column.BatchRows {
			view.Slice(run.rows, start, min(start+column.BatchRows, end))
			if err := next(view); err != nil {
				return err
			}
		}
	}
	return nil
}

// partitionedGroups is the groups of a worker's own table, sorted by partition.
type partitionedGroups struct {
	groups []uint32
	starts *[keys.Partitions + 1]int
}

func (p *partitioner) partitionGroups(table *keys.Table) partitionedGroups {
	parts, cursor := resource.Take[uint8](p.staged, table.Len()), table.NewCursor()
	for groups := range keys.Range(1, table.Len()+1) {
		p.hasher.Partition(parts[groups[0]-1:][:len(groups)], cursor.Keys(groups))
	}
	sorted := resource.Take[uint32](p.kept, len(parts))
	return partitionedGroups{sorted, sortByPart(sorted, parts, 1)}
}

// feedPartitions groups each partition by itself, and gives its results as a morsel.
func (g *grouping) feedPartitions(ctx context.Context, to *outlet) error {
	early := slices.Clone(g.groupers)
	earlyGroups := make([]partitionedGroups, len(early))
	err := resource.ForEach(ctx, g.x.workers, len(early), func(_, i int) error {
		g.partitions[i].flush()
		earlyGroups[i] = g.partitions[i].partitionGroups(early[i].table)
		return nil
	})
	if err != nil {
		return err
	}
	for range g.x.workers {
		g.groupers = append(g.groupers, g.newGrouper())
	}
	return g.x.feedTasks(ctx, to, keys.Partitions, func(worker int) task {
		own, view := g.groupers[len(early)+worker], new(column.Batch)
		results := g.newResults(own)
		return func(_ context.Context, part int, next push) error {
			own.clear()
			for i, from := range early {
				if err := own.mergePart(from, earlyGroups[i], part); err != nil {
					return err
				}
				if err := g.partitions[i].each(part, view, own.add); err != nil {
					return err
				}
			}
			return pushRange(0, own.table.Len(), results.batch, next)
		}
	})
}

func (g *grouper) mergePart(from *grouper, sorted partitionedGroups, part int) error {
	cursor := from.table.NewCursor()
	for groups := range slices.Chunk(sorted.groups[sorted.starts[part]:sorted.starts[part+1]], column.BatchRows) {
		if err := g.merge(from, cursor, groups); err != nil {
			return err
		}
	}
	return nil
}
