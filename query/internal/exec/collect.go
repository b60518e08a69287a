package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// held is the memory of rows that an operator keeps.
type held struct{ arenas []*resource.Arena }

func (h *held) newArena(memory *resource.Account) *resource.Arena {
	h.arenas = append(h.arenas, resource.NewArena(memory))
	return h.arenas[len(h.arenas)-1]
}

func (h *held) free() {
	for _, arena := range h.arenas {
		arena.Free()
	}
	h.arenas = nil
}

// crowded reports whether a worker that holds so many bytes should keep no more. Each operator stops
// at about a third of what it found spare, which leaves the same choice to those that come after it.
func (x *execution) crowded(bytes int) bool {
	const negligibleBytes = 64 << 10
	return bytes > negligibleBytes && 2*int64(bytes)*int64(x.Threads) > x.memory.Spare()
}

// A collection is rows kept in order as the batches in which they came: in memory, or else on disk.
type collection struct {
	held
	spill *spill
	items []item
}

// An item is a batch of a collection.
type item struct {
	morsel      int
	rows, bytes int
	batch       *column.Batch // nil if it is on disk
	at          extent
}

func (c *collection) free() {
	c.held.free()
	c.spill.close()
}

func (c *collection) size() (rows int, bytes int64) {
	for _, it := range c.items {
		rows, bytes = rows+it.rows, bytes+int64(it.bytes)
	}
	return rows, bytes
}

// slice returns a view of some items, which is not freed.
func (c *collection) slice(items []item) *collection {
	return &collection{spill: c.spill, items: items}
}

// slices cuts the collection into views that fit in memory with that many more bytes per row.
func (x *execution) slices(c *collection, extraPerRow int) (views []*collection) {
	room, start, bytes := x.memory.Spare()/2/int64(x.peers()), 0, int64(0)
	for i, it := range c.items {
		if bytes += int64(2*it.bytes + extraPerRow*it.rows); bytes > room || i == len(c.items)-1 {
			views, start, bytes = append(views, c.slice(c.items[start:i+1])), i+1, 0
		}
	}
	return views
}

// fits reports whether there is memory to make a relation of a collection, and that many more bytes per row.
func (x *execution) fits(c *collection, extraPerRow int) bool {
	var copied, loaded, extra, held int64
	for _, it := range c.items {
		copied, extra = copied+int64(it.bytes), extra+int64(extraPerRow*it.rows)
		if it.batch == nil {
			loaded += int64(it.bytes)
		} else {
			held += int64(it.bytes)
		}
	}
	// The batches are freed before the extra bytes are needed.
	needed := copied + max(loaded, extra-held)
	return len(c.items) <= 1 || needed*int64(x.peers()) < x.memory.Spare()*2/3
}

// collect runs an operator and keeps its rows.
func (x *execution) collect(ctx context.Context, op *operator, filters []sideFilter) (*collection, error) {
	c, byWorker := &collection{spill: x.newSpill(op.columns)}, make([][]item, x.workers)
	var to *outlet
	to = x.newOutlet(func(worker int) (push, error) {
		arena, compactor, writer := c.newArena(x.memory), new(column.Compactor), &spillWriter{spill: c.spill}
		return func(b *column.Batch) (err error) {
			b = compactor.Compact(b)
			it := item{morsel: to.morsels[worker], rows: b.Len}
			if x.crowded(arena.Bytes()) {
				it.at, err = writer.write(b)
				it.bytes = 8 * int(it.at.end-it.at.start)
			} else {
				it.batch = b.Clone(arena)
				for _, v := range it.batch.Columns {
					it.bytes += v.Footprint()
				}
			}
			byWorker[worker] = append(byWorker[worker], it)
			return err
		}, nil
	})
	if err := op.run(ctx, filters, to); err != nil {
		c.free()
		return nil, err
	}
	c.items = slices.Concat(byWorker...)
	slices.SortStableFunc(c.items, func(a, b item) int { return cmp.Compare(a.morsel, b.morsel) })
	return c, nil
}

// read returns an item's batch, valid until the reader's next use.
func (c *collection) read(it item, reader *spillReader) (*column.Batch, error) {
	if it.batch != nil {
		return it.batch, nil
	}
	return reader.read(c.spill, it.at)
}

// replay returns an operator that gives the rows of a collection.
func (x *execution) replay(c *collection) *operator {
	rows, _ := c.size()
	return &operator{columns: c.spill.columns, rows: int64(rows), run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.scanCollection(ctx, c, column.ScanRequest{Columns: ascending(0, len(c.spill.columns))}, to)
	}}
}

func (x *execution) scanCollection(ctx context.Context, c *collection, request column.ScanRequest, to *outlet) error {
	var morsels [][]item
	for start, rows, i := 0, 0, 0; i < len(c.items); i++ {
		if rows += c.items[i].rows; rows >= rangeMorselRows || i == len(c.items)-1 {
			morsels, start, rows = append(morsels, c.items[start:i+1]), i+1, 0
		}
	}
	return x.feedTasks(ctx, to.through(thinning), len(morsels), func(int) task {
		sieve, sieveErr := column.NewSieve(request)
		reader, wanted := new(spillReader), new(column.Batch)
		return func(_ context.Context, morsel int, next push) error {
			for _, it := range morsels[morsel] {
				b, err := c.read(it, reader)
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

// load returns all batches in memory. Those from disk belong to into.
func (x *execution) load(ctx context.Context, c *collection, into *held) (column.Chunk, error) {
	batches, reader, arena := make(column.Chunk, len(c.items)), new(spillReader), into.newArena(x.memory)
	for i, it := range c.items {
		if batches[i] = it.batch; it.batch != nil {
			continue
		}
		b, err := c.read(it, reader)
		if err = cmp.Or(err, x.check(ctx)); err != nil {
			return nil, err
		}
		batches[i] = b.Clone(arena)
	}
	return batches, nil
}
