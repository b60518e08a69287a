package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/expr"
)

const (
	// runRows is how many rows are partitioned at once: enough to give each partition a fair batch.
	runRows = keys.Partitions * column.BatchRows / 2
	// maxLevels is how often rows are partitioned. What is too large after that is one key.
	maxLevels = 3
)

// A partitioning is rows divided by the hash of their keys, so that each part can be worked on by
// itself: in the caches, and in memory even if the whole is on disk.
type partitioning struct {
	x     *execution
	spill *spill
	keys  []int // positions
	// workers each keep their rows in the order met.
	workers []*partitioner
}

func (x *execution) newPartitioning(columns []*expr.Column, keys []int) *partitioning {
	return &partitioning{x: x, spill: x.newSpill(columns), keys: keys}
}

// partition runs an operator into a new partitioning.
func (x *execution) partition(ctx context.Context, op *operator, filters []sideFilter, keys []int) (*partitioning, error) {
	p := x.newPartitioning(op.columns, keys)
	err := op.run(ctx, filters, x.newOutlet(func(int) (push, error) { return p.newWorker().add, nil }))
	if err == nil {
		err = p.finish(ctx)
	}
	if err != nil {
		p.free()
		return nil, err
	}
	return p, nil
}

func (p *partitioning) newWorker() *partitioner {
	memory := p.x.memory
	w := &partitioner{partitioning: p, staged: resource.NewArena(memory), kept: resource.NewArena(memory)}
	w.writer.spill, w.hasher.Level = p.spill, p.x.level
	p.workers = append(p.workers, w)
	return w
}

func (p *partitioning) hasRows() bool {
	return slices.ContainsFunc(p.workers, func(w *partitioner) bool { return len(w.pending)+len(w.runs) > 0 })
}

// finish follows the last rows.
func (p *partitioning) finish(ctx context.Context) error {
	return resource.ForEach(ctx, p.x.workers, len(p.workers), func(_, i int) error { return p.workers[i].flush() })
}

func (p *partitioning) free() {
	for _, w := range p.workers {
		w.staged.Free()
		w.kept.Free()
	}
	p.spill.close()
}

// rowsIn returns the size of a part.
func (p *partitioning) rowsIn(part int) (rows int) {
	for _, w := range p.workers {
		for _, run := range w.runs {
			rows += run.starts[part+1] - run.starts[part]
		}
	}
	return rows
}

// part returns an operator, of an execution with one worker, that gives the rows of a part.
func (p *partitioning) part(x *execution, part int) *operator {
	return &operator{columns: p.spill.columns, rows: int64(p.rowsIn(part)), run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.feedSerially(ctx, to, func(_ context.Context, next push) error {
			reader, view := new(spillReader), new(column.Batch)
			for _, w := range p.workers {
				for _, run := range w.runs {
					if err := run.pushPart(p.spill, part, reader, view, next); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}}
}

// eachPart feeds an outlet with a morsel per part. Each runs in an execution of its own with one worker.
func (x *execution) eachPart(ctx context.Context, to *outlet, run func(ctx context.Context, alone *execution, part int, to *outlet) error) error {
	return x.feedTasks(ctx, to, keys.Partitions, func(int) task {
		alone := &execution{Env: x.Env, memory: x.memory, workers: 1, level: x.level + 1, lastPrivate: x.lastPrivate}
		return func(ctx context.Context, part int, next push) error {
			return run(ctx, alone, part, alone.newOutlet(func(int) (push, error) { return next, nil }))
		}
	})
}

// peers returns how many executions like this one may be running at once.
func (x *execution) peers() int { return max(x.Threads, 1) / x.workers }

// A partitioner is one worker's share of a partitioning.
type partitioner struct {
	*partitioning
	pending      column.Chunk
	parts        []uint8 // of each pending row
	staged, kept *resource.Arena
	runs         []*partitionedRun
	// onDisk says that memory has run short, so all runs go to the spill.
	onDisk bool

	writer    spillWriter
	hasher    keys.Partitioner
	keyValues column.Batch
	compactor column.Compactor
}

// A partitionedRun is rows sorted by part: in memory, or with a batch for each part on disk.
type partitionedRun struct {
	starts  *[keys.Partitions + 1]int
	rows    *column.Batch
	extents []extent
}

func (w *partitioner) add(b *column.Batch) error {
	b = w.compactor.Compact(b)
	start := len(w.parts)
	w.parts = slices.Grow(w.parts, b.Len)[:start+b.Len]
	w.keyValues.Project(b, w.keys)
	w.hasher.Partition(w.parts[start:], w.keyValues.Columns)
	// A flush needs about four times the staged bytes.
	if w.pending = append(w.pending, b.Clone(w.staged)); len(w.parts) >= runRows || w.x.crowded(4*w.staged.Bytes()) {
		return w.flush()
	}
	return nil
}

func (w *partitioner) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	sorted := resource.Take[uint32](w.staged, len(w.parts))
	run := &partitionedRun{rows: &column.Batch{Len: len(sorted)}, starts: sortByPart(sorted, w.parts, 0)}
	scratch, picked := column.NewVectorIn(w.staged), column.NewVectorIn(w.staged)
	for i, c := range w.spill.columns {
		scratch.Concat(c.Of, w.pending.Column(i))
		v := column.NewVectorIn(w.kept)
		if c.Of.Class() >= column.ClassBytes && !scratch.HasOffsets() {
			column.Gather(picked, scratch, sorted)
			v = picked.Clone(w.kept) // which puts the bytes of each part together
		} else {
			column.Gather(v, scratch, sorted)
		}
		run.rows.Columns = append(run.rows.Columns, v)
	}
	w.runs, w.pending, w.parts = append(w.runs, run), w.pending[:0], w.parts[:0]
	w.staged.Free()
	if w.onDisk = w.onDisk || w.x.crowded(2*w.kept.Bytes()); w.onDisk {
		return w.moveToDisk()
	}
	return nil
}

// spillWriteWords is the size of a write at which system calls no longer matter.
const spillWriteWords = 32 << 10

func (w *partitioner) moveToDisk() error {
	var view column.Batch
	for i := len(w.runs) - 1; i >= 0 && w.runs[i].rows != nil; i-- {
		run, written := w.runs[i], 0
		for part := range keys.Partitions {
			view.Slice(run.rows, run.starts[part], run.starts[part+1])
			if run.extents = append(run.extents, extent{}); view.Len > 0 {
				run.extents[part] = w.writer.add(&view)
			}
			if len(w.writer.words) < spillWriteWords && part < keys.Partitions-1 {
				continue
			}
			start, err := w.writer.flush()
			if err != nil {
				return err
			}
			for ; written <= part; written++ {
				run.extents[written] = extent{start + run.extents[written].start, start + run.extents[written].end}
			}
		}
		run.rows = nil
	}
	w.kept.Free()
	return nil
}

func (r *partitionedRun) pushPart(s *spill, part int, reader *spillReader, view *column.Batch, next push) (err error) {
	rows, start, end := r.rows, r.starts[part], r.starts[part+1]
	if rows == nil && start < end {
		if rows, err = reader.read(s, r.extents[part]); err != nil {
			return err
		}
		start, end = 0, rows.Len
	}
	return pushRange(start, end, func(start, end int) (*column.Batch, error) {
		view.Slice(rows, start, end)
		return view, nil
	}, next)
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
