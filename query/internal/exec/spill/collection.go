// Package spill keeps the rows of pipeline breakers: in memory while they fit, and else on disk.
//
// A Collection is batches in their order. A Relation is a collection made into one vector per column, for
// access by position. A Partitioning is radix partitioning: it divides rows by some bits of the hash of their
// keys, so that each partition can be joined, aggregated or sorted by itself. A partition that is still too
// large is divided again, by another hash. What does not fit goes to a File, in the form that it has in memory.
//
// Workers decide when to spill by Execution.UnderPressure.
package spill

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
)

// Arenas is the memory of rows that an operator keeps, usually one arena for each worker.
type Arenas struct{ All []*resource.Arena }

// NewArena adds an arena. Calls must not be concurrent.
func (h *Arenas) NewArena(memory *resource.Account) *resource.Arena {
	h.All = append(h.All, resource.NewArena(memory))
	return h.All[len(h.All)-1]
}

// Free gives back all arenas. More may be added afterwards.
func (h *Arenas) Free() {
	for _, arena := range h.All {
		arena.Free()
	}
	h.All = nil
}

// A Collection is rows kept in order as the batches in which they came: in memory, or else on disk.
type Collection struct {
	Arenas
	File  *File
	Items []Item
}

// An Item is a batch of a collection.
type Item struct {
	morsel      int
	Rows, Bytes int
	batch       *column.Batch // nil if it is on disk
	At          Extent
}

// Free gives back the collection's memory and closes its file.
func (c *Collection) Free() {
	c.Arenas.Free()
	c.File.Close()
}

// Size returns the number of rows, and the bytes that they take when loaded.
func (c *Collection) Size() (rows int, bytes int64) {
	for _, it := range c.Items {
		rows, bytes = rows+it.Rows, bytes+int64(it.Bytes)
	}
	return rows, bytes
}

// Slice returns a view of some items, which is not freed.
func (c *Collection) Slice(items []Item) *Collection {
	return &Collection{File: c.File, Items: items}
}

// Slices cuts the collection into views that fit in memory with that many more bytes per row.
func Slices(x *pipeline.Execution, c *Collection, extraPerRow int) (views []*Collection) {
	room, start, bytes := x.Memory.Spare()/2/int64(x.Peers()), 0, int64(0)
	for i, it := range c.Items {
		bytes += int64(2*it.Bytes + extraPerRow*it.Rows)
		if bytes > room || i == len(c.Items)-1 {
			views, start, bytes = append(views, c.Slice(c.Items[start:i+1])), i+1, 0
		}
	}
	return views
}

// Fits reports whether there is memory to make a relation of a collection, and that many more bytes per row.
func Fits(x *pipeline.Execution, c *Collection, extraPerRow int) bool {
	var copied, loaded, extra, held int64
	for _, it := range c.Items {
		copied, extra = copied+int64(it.Bytes), extra+int64(extraPerRow*it.Rows)
		if it.batch == nil {
			loaded += int64(it.Bytes)
		} else {
			held += int64(it.Bytes)
		}
	}
	// The batches are freed before the extra bytes are needed.
	needed := copied + max(loaded, extra-held)
	return len(c.Items) <= 1 || needed*int64(x.Peers()) < x.Memory.Spare()*2/3
}

// Collect runs an operator and keeps its rows. The workers keep their batches in memory until that is under pressure,
// and then write them to the file. A stable sort by morsel restores the order of the rows.
func Collect(ctx context.Context, x *pipeline.Execution, op *pipeline.Operator, filters []pipeline.RuntimeFilter) (*Collection, error) {
	c, byWorker := &Collection{File: NewFile(x, op.Columns)}, make([][]Item, x.Workers)
	var held atomic.Int64 // by all workers, since on a busy machine one may get most of the rows
	var to *pipeline.Sink
	to = x.NewSink(func(worker int) (pipeline.Push, error) {
		arena, compactor, writer := c.NewArena(x.Memory), new(column.Compactor), &Writer{File: c.File}
		return func(b *column.Batch) (err error) {
			b = compactor.Compact(b)
			it := Item{morsel: to.Morsel(worker), Rows: b.Len}
			if x.UnderPressure(int(held.Load()) / x.Workers) {
				it.At, err = writer.Write(b)
				it.Bytes = 8 * int(it.At.End-it.At.Start)
			} else {
				before := arena.Bytes()
				it.batch = b.Clone(arena)
				held.Add(int64(arena.Bytes() - before))
				for _, v := range it.batch.Columns {
					it.Bytes += v.Footprint()
				}
			}
			byWorker[worker] = append(byWorker[worker], it)
			return err
		}, nil
	})
	if err := op.Run(ctx, filters, to); err != nil {
		c.Free()
		return nil, err
	}
	c.Items = slices.Concat(byWorker...)
	slices.SortStableFunc(c.Items, func(a, b Item) int { return cmp.Compare(a.morsel, b.morsel) })
	return c, nil
}

// Read returns an item's batch, valid until the reader's next use.
func (c *Collection) Read(it Item, reader *Reader) (*column.Batch, error) {
	if it.batch != nil {
		return it.batch, nil
	}
	return reader.read(c.File, it.At)
}

// Replay returns an operator that gives the rows of a collection.
func Replay(x *pipeline.Execution, c *Collection) *pipeline.Operator {
	rows, _ := c.Size()
	return &pipeline.Operator{Columns: c.File.Columns, Rows: int64(rows), Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return ScanCollection(ctx, x, c, column.ScanRequest{Columns: pipeline.Ascending(0, len(c.File.Columns))}, to)
	}}
}

// ScanCollection feeds a sink with the columns and rows of a collection that a request asks for.
func ScanCollection(ctx context.Context, x *pipeline.Execution, c *Collection, request column.ScanRequest, to *pipeline.Sink) error {
	var morsels [][]Item
	for start, rows, i := 0, 0, 0; i < len(c.Items); i++ {
		rows += c.Items[i].Rows
		if rows >= pipeline.MorselRows || i == len(c.Items)-1 {
			morsels, start, rows = append(morsels, c.Items[start:i+1]), i+1, 0
		}
	}
	return x.FeedTasks(ctx, to.Through(pipeline.CompactingStage), len(morsels), func(int) pipeline.Task {
		sieve, sieveErr := column.NewSieve(request)
		reader, wanted := new(Reader), new(column.Batch)
		return func(_ context.Context, morsel int, next pipeline.Push) error {
			for _, it := range morsels[morsel] {
				b, err := c.Read(it, reader)
				if err = cmp.Or(err, sieveErr); err == nil {
					wanted.Project(b, sieve.Columns)
					b, err = sieve.Apply(wanted)
				}
				if err == nil {
					err = next(b)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Load returns all batches in memory. Those from disk belong to into.
func Load(ctx context.Context, x *pipeline.Execution, c *Collection, into *Arenas) (column.Chunk, error) {
	batches, reader, arena := make(column.Chunk, len(c.Items)), new(Reader), into.NewArena(x.Memory)
	for i, it := range c.Items {
		batches[i] = it.batch
		if it.batch != nil {
			continue
		}
		b, err := c.Read(it, reader)
		if err = cmp.Or(err, x.Check(ctx)); err != nil {
			return nil, err
		}
		batches[i] = b.Clone(arena)
	}
	return batches, nil
}
