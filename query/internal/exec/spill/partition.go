package spill

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
)

const (
	// RunRows is how many rows are partitioned at once: enough to give each partition a fair batch.
	RunRows = keys.Partitions * column.BatchRows / 2
	// MaxLevels is how often rows are partitioned. What is too large after that is one key.
	MaxLevels = 3
)

// A Partitioning is rows radix-partitioned by the hash of their keys. Equal keys share a partition, so each can be
// worked on by itself: in the caches, and in memory even if the whole is on disk.
type Partitioning struct {
	x    *pipeline.Execution
	File *File
	Keys []int // positions
	// writers each keep their rows in the order seen.
	writers []*PartitionWriter
}

// NewPartitioning returns an empty partitioning of rows with some columns, by those at the positions in keys.
func NewPartitioning(x *pipeline.Execution, columns []*expr.Column, keys []int) *Partitioning {
	return &Partitioning{x: x, File: NewFile(x, columns), Keys: keys}
}

// Partition runs an operator into a new partitioning.
func Partition(ctx context.Context, x *pipeline.Execution, op *pipeline.Operator, filters []pipeline.RuntimeFilter, keys []int) (*Partitioning, error) {
	p := NewPartitioning(x, op.Columns, keys)
	err := op.Run(ctx, filters, x.NewSink(func(int) (pipeline.Push, error) { return p.NewWriter().Add, nil }))
	if err == nil {
		err = p.Finish(ctx)
	}
	if err != nil {
		p.Free()
		return nil, err
	}
	return p, nil
}

// NewWriter returns a writer for one worker. Calls must not be concurrent.
func (p *Partitioning) NewWriter() *PartitionWriter {
	memory := p.x.Memory
	w := &PartitionWriter{Partitioning: p, staged: resource.NewArena(memory), kept: resource.NewArena(memory)}
	w.writer.File, w.hasher.Level = p.File, p.x.Level
	p.writers = append(p.writers, w)
	return w
}

// HasRows reports whether any writer has been given a row.
func (p *Partitioning) HasRows() bool {
	return slices.ContainsFunc(p.writers, func(w *PartitionWriter) bool { return len(w.pending)+len(w.runs) > 0 })
}

// Finish flushes all writers. It must come between the last row and the first read.
func (p *Partitioning) Finish(ctx context.Context) error {
	return resource.ForEach(ctx, p.x.Workers, len(p.writers), func(_, i int) error { return p.writers[i].Flush() })
}

// Free gives back the partitioning's memory and closes its file.
func (p *Partitioning) Free() {
	for _, w := range p.writers {
		w.staged.Free()
		w.kept.Free()
	}
	p.File.Close()
}

// RowsIn returns the size of a partition.
func (p *Partitioning) RowsIn(part int) (rows int) {
	for _, w := range p.writers {
		for _, run := range w.runs {
			rows += run.starts[part+1] - run.starts[part]
		}
	}
	return rows
}

// Partition returns an operator, of an execution with one worker, that gives the rows of a partition.
func (p *Partitioning) Partition(x *pipeline.Execution, part int) *pipeline.Operator {
	return &pipeline.Operator{Columns: p.File.Columns, Rows: int64(p.RowsIn(part)), Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return x.FeedSerially(ctx, to, func(_ context.Context, next pipeline.Push) error {
			reader, view := new(Reader), new(column.Batch)
			for _, w := range p.writers {
				for _, run := range w.runs {
					if err := run.pushPartition(p.File, part, reader, view, next); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}}
}

// EachPartition feeds a sink with a morsel per partition. Each runs in an execution of its own with one worker.
func EachPartition(ctx context.Context, x *pipeline.Execution, to *pipeline.Sink, run func(ctx context.Context, alone *pipeline.Execution, part int, to *pipeline.Sink) error) error {
	return x.FeedTasks(ctx, to, keys.Partitions, func(int) pipeline.Task {
		alone := x.ForPartition()
		return func(ctx context.Context, part int, next pipeline.Push) error {
			return run(ctx, alone, part, alone.NewSink(func(int) (pipeline.Push, error) { return next, nil }))
		}
	})
}

// A PartitionWriter takes one worker's rows. It stages them, and sorts them by partition into a run when it has
// enough.
type PartitionWriter struct {
	*Partitioning
	pending      column.Chunk
	parts        []uint8 // of each pending row
	staged, kept *resource.Arena
	runs         []*partitionedRun
	// onDisk says that memory has run short, so all runs go to the file.
	onDisk bool

	writer    Writer
	hasher    keys.Partitioner
	keyValues column.Batch
	compactor column.Compactor
}

// A partitionedRun is rows sorted by partition: in memory, or with a batch for each partition on disk.
type partitionedRun struct {
	starts  *[keys.Partitions + 1]int
	rows    *column.Batch
	extents []Extent
}

// Add stages a copy of a batch's live rows.
func (w *PartitionWriter) Add(b *column.Batch) error {
	b = w.compactor.Compact(b)
	start := len(w.parts)
	w.parts = slices.Grow(w.parts, b.Len)[:start+b.Len]
	w.keyValues.Project(b, w.Keys)
	w.hasher.Partition(w.parts[start:], w.keyValues.Columns)
	// A flush needs about four times the staged bytes.
	w.pending = append(w.pending, b.Clone(w.staged))
	if len(w.parts) >= RunRows || w.x.UnderPressure(4*w.staged.Bytes()) {
		return w.Flush()
	}
	return nil
}

// Flush makes a run of the staged rows, by a counting sort on their partitions. Once memory has been under pressure,
// all runs go to disk.
func (w *PartitionWriter) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	sorted := resource.Take[uint32](w.staged, len(w.parts))
	run := &partitionedRun{rows: &column.Batch{Len: len(sorted)}, starts: SortByPartition(sorted, w.parts, 0)}
	scratch, picked := column.NewVectorIn(w.staged), column.NewVectorIn(w.staged)
	for i, c := range w.File.Columns {
		scratch.Concat(c.Of, w.pending.Column(i))
		v := column.NewVectorIn(w.kept)
		if c.Of.Class() >= column.ClassBytes && !scratch.HasOffsets() {
			column.Gather(picked, scratch, sorted)
			v = picked.Clone(w.kept) // which puts the bytes of each partition together
		} else {
			column.Gather(v, scratch, sorted)
		}
		run.rows.Columns = append(run.rows.Columns, v)
	}
	w.runs, w.pending, w.parts = append(w.runs, run), w.pending[:0], w.parts[:0]
	w.staged.Free()
	w.onDisk = w.onDisk || w.x.UnderPressure(2*w.kept.Bytes())
	if w.onDisk {
		return w.moveToDisk()
	}
	return nil
}

// spillWriteWords is the size of a write at which system calls no longer matter.
const spillWriteWords = 32 << 10

// moveToDisk writes the runs that are in memory to the file, with one batch for each partition.
func (w *PartitionWriter) moveToDisk() error {
	var view column.Batch
	for i := len(w.runs) - 1; i >= 0 && w.runs[i].rows != nil; i-- {
		run, written := w.runs[i], 0
		for part := range keys.Partitions {
			view.Slice(run.rows, run.starts[part], run.starts[part+1])
			run.extents = append(run.extents, Extent{})
			if view.Len > 0 {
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
				run.extents[written] = Extent{start + run.extents[written].Start, start + run.extents[written].End}
			}
		}
		run.rows = nil
	}
	w.kept.Free()
	return nil
}

func (r *partitionedRun) pushPartition(s *File, part int, reader *Reader, view *column.Batch, next pipeline.Push) (err error) {
	rows, start, end := r.rows, r.starts[part], r.starts[part+1]
	if rows == nil && start < end {
		if rows, err = reader.read(s, r.extents[part]); err != nil {
			return err
		}
		start, end = 0, rows.Len
	}
	return pipeline.PushRange(start, end, func(start, end int) (*column.Batch, error) {
		view.Slice(rows, start, end)
		return view, nil
	}, next)
}

// SortByPartition fills sorted with the positions of partitions, counted from first, and returns where each partition starts.
func SortByPartition(sorted []uint32, parts []uint8, first uint32) *[keys.Partitions + 1]int {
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
