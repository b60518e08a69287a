package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec/keys"
	"github.com/cairn/cairn/query/function/aggregate"
)

// maxHashedGroups is the most groups that a worker hashes into before it partitions.
const maxHashedGroups = 1 << 19

// A grouping is one run of a reduce, over all its rows or one part of them. Each worker fills a
// table of its own, and the tables are merged at the end. A worker whose table outgrows the caches
// or the memory partitions the rest of its rows instead, and then each part gets a grouping.
type grouping struct {
	*reduce
	x        *execution
	memory   *resource.Account // of the codec and the groupers
	codec    *keys.Codec
	groupers []*grouper
	overflow *partitioning
	// groups is how many were given out without partitioning.
	groups int
}

func (r *reduce) newGrouping(x *execution, newCodec func(*resource.Account) *keys.Codec) *grouping {
	g := &grouping{reduce: r, x: x, memory: x.memory.Child()}
	g.codec = newCodec(g.memory)
	g.overflow = x.newPartitioning(r.input.columns, ascending(r.firstKey(), len(r.input.columns)))
	return g
}

func (g *grouping) free() {
	for _, grouper := range g.groupers {
		grouper.free()
	}
	g.overflow.free()
	g.codec.Free()
}

// newWorker returns the stage that fills a grouper.
func (g *grouping) newWorker(own *grouper) push {
	var overflow *partitioner
	if len(g.keys) > 0 && g.x.level < maxLevels {
		overflow = g.overflow.newWorker()
	}
	full := false
	return func(b *column.Batch) error {
		if overflow != nil && !full {
			// A table may double at the next batch.
			full = own.table.Len() > maxHashedGroups && own.table.Hashing() ||
				own.table.Len() > keys.Partitions && g.x.crowded(2*int(g.memory.Used())/g.x.workers)
		}
		if full {
			return overflow.add(b)
		}
		return own.add(b)
	}
}

// feed gives the results, once all rows have come.
func (g *grouping) feed(ctx context.Context, to *outlet) error {
	if g.overflow.hasRows() || !g.canMerge() {
		return g.feedParts(ctx, to)
	}
	all, err := g.mergeAll(ctx)
	if err != nil {
		return err
	}
	g.groups = all.table.Len()
	return g.x.feedRange(ctx, to, g.groups, func() batchMaker { return g.newResults(all).batch })
}

// canMerge reports whether there is room for one table with the groups of all.
func (g *grouping) canMerge() bool {
	return len(g.groupers) < 2 || len(g.keys) == 0 || 3*g.memory.Used() < g.memory.Spare()
}

// mergeAll merges the workers' groups, pair by pair, and returns the grouper that has them all.
func (g *grouping) mergeAll(ctx context.Context) (*grouper, error) {
	if len(g.groupers) == 0 {
		g.newGrouper()
	}
	left := slices.Clone(g.groupers)
	slices.SortStableFunc(left, func(a, b *grouper) int { return b.table.Len() - a.table.Len() })
	for len(left) > 1 {
		kept := (len(left) + 1) / 2
		err := resource.ForEach(ctx, g.x.workersFor(left[0].table.Len()), len(left)-kept, func(_, i int) error {
			from := left[kept+i]
			defer from.free()
			cursor := from.table.NewCursor()
			for groups := range keys.Range(1, from.table.Len()+1) {
				if err := g.x.check(ctx); err != nil {
					return err
				}
				if err := left[i].merge(from, groups, cursor.Keys(groups)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		left = left[:kept]
	}
	if len(g.keys) == 0 {
		left[0].table.Insert(nil, 1, nil)
		left[0].grow()
	}
	return left[0], nil
}

// partedGroups is the groups of a grouper, sorted by part.
type partedGroups struct {
	from   *grouper
	groups []uint32
	starts *[keys.Partitions + 1]int
}

func (g *grouping) partGroups(from *grouper, arena *resource.Arena) partedGroups {
	parts, cursor := resource.Take[uint8](arena, from.table.Len()), from.table.NewCursor()
	hasher := keys.Partitioner{Level: g.x.level}
	for groups := range keys.Range(1, from.table.Len()+1) {
		hasher.Partition(parts[groups[0]-1:][:len(groups)], from.encoder.Decode(cursor.Keys(groups)))
	}
	sorted := resource.Take[uint32](arena, len(parts))
	return partedGroups{from, sorted, sortByPart(sorted, parts, 1)}
}

// feedParts groups each part by itself: first the groups that the workers have, then the rows after those.
func (g *grouping) feedParts(ctx context.Context, to *outlet) error {
	var lists held
	defer lists.free()
	for range g.groupers {
		lists.newArena(g.x.memory)
	}
	early := make([]partedGroups, len(g.groupers))
	err := resource.ForEach(ctx, g.x.workers, len(early), func(_, i int) error {
		early[i] = g.partGroups(g.groupers[i], lists.arenas[i])
		return nil
	})
	if err == nil {
		err = g.overflow.finish(ctx)
	}
	if err != nil {
		return err
	}
	var lastGroups atomic.Int64
	return g.x.eachPart(ctx, to, func(ctx context.Context, alone *execution, part int, to *outlet) error {
		sub := g.newGrouping(alone, g.codec.Fork)
		defer sub.free()
		own := sub.newGrouper()
		own.table.ExpectGroups(int(lastGroups.Load() * 9 / 8))
		for _, parted := range early {
			if err := own.mergePart(parted, part, g.codec.NewEncoder()); err != nil {
				return err
			}
		}
		err := g.overflow.part(alone, part).run(ctx, nil, alone.newOutlet(func(int) (push, error) { return sub.newWorker(own), nil }))
		if err == nil {
			err = sub.feed(ctx, to)
		}
		lastGroups.Store(int64(sub.groups))
		return err
	})
}

// groupResults makes batches of a grouper's results, on one goroutine.
type groupResults struct {
	*grouping
	from       *grouper
	cursor     *keys.Cursor
	encoder    *keys.Encoder
	wanted     []uint32
	aggregates *column.Batch
	all, out   column.Batch
}

func (g *grouping) newResults(from *grouper) *groupResults {
	return &groupResults{
		grouping: g, from: from, cursor: from.table.NewCursor(), encoder: g.codec.NewEncoder(),
		aggregates: column.NewBatch(len(g.aggregates)),
	}
}

// batch returns the results from start up to end, counting from zero.
func (r *groupResults) batch(start, end int) (*column.Batch, error) {
	r.wanted = slices.Grow(r.wanted[:0], end-start)
	for group := start + 1; group <= end; group++ {
		r.wanted = append(r.wanted, uint32(group))
	}
	for i, f := range r.from.feeders {
		if err := f.accumulator.Finish(r.wanted, r.aggregates.Columns[i]); err != nil {
			return nil, err
		}
	}
	r.all.Len = len(r.wanted)
	r.all.Columns = append(append(r.all.Columns[:0], r.encoder.Decode(r.cursor.Keys(r.wanted))...), r.aggregates.Columns...)
	r.out.Project(&r.all, r.results)
	return &r.out, nil
}

// A grouper is a table of groups with their aggregates.
type grouper struct {
	table    *keys.Table
	encoder  *keys.Encoder
	firstKey int
	feeders  []*feeder
	rows     aggregate.Rows
}

func (g *grouping) newGrouper() *grouper {
	own := &grouper{table: keys.NewTable(g.memory, g.codec.Numbers()), encoder: g.codec.NewEncoder(), firstKey: g.firstKey()}
	for i := range g.aggregates {
		own.feeders = append(own.feeders, g.aggregates[i].newFeeder(g.memory))
	}
	g.groupers = append(g.groupers, own)
	return own
}

func (g *grouper) grow() {
	for _, f := range g.feeders {
		f.accumulator.Grow(g.table.Len() + 1)
	}
}

func (g *grouper) add(b *column.Batch) error {
	g.table.Assign(g.encoder.Encode(b.Columns[g.firstKey:], b.Live), b.Len, b.Live, &g.rows)
	g.grow()
	for _, f := range g.feeders {
		if err := f.update(b, &g.rows); err != nil {
			return err
		}
	}
	return nil
}

// merge adds some groups of another grouper, at most a batch of them, given the numbers of their keys.
func (g *grouper) merge(from *grouper, groups []uint32, numbers []*column.Vector) error {
	to := g.table.Insert(numbers, len(groups), nil)
	g.grow()
	for i, f := range g.feeders {
		if err := f.accumulator.Merge(from.feeders[i].accumulator, groups, to); err != nil {
			return err
		}
	}
	return nil
}

// mergePart adds one part's groups from a grouper with another codec, which decoder uses.
func (g *grouper) mergePart(parted partedGroups, part int, decoder *keys.Encoder) error {
	cursor := parted.from.table.NewCursor()
	for groups := range slices.Chunk(parted.groups[parted.starts[part]:parted.starts[part+1]], column.BatchRows) {
		if err := g.merge(parted.from, groups, g.encoder.Encode(decoder.Decode(cursor.Keys(groups)), nil)); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) free() {
	g.table.Free()
	for _, f := range g.feeders {
		f.accumulator.Free()
	}
}
