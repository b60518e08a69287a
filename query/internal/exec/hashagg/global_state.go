package hashagg

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
)

const (
	// maxHashedGroups is the most groups that a worker hashes into before it partitions, unless its
	// rows come rowsPerGroupToHash to a group. Then it goes on, up to maxRepeatedGroups.
	maxHashedGroups    = 1 << 19
	maxRepeatedGroups  = 1 << 22
	rowsPerGroupToHash = 4
	// Groups are costly to move into the partitions, so the workers give up sooner on keys that hardly repeat: at
	// loneKeys between them, but not before each has seen enough to tell.
	loneKeys, leastLoneKeys = 1 << 18, 1 << 14
	// Partitioning copies a key several times. For a longer one that costs more than the cache misses that it saves.
	longKeyBytes = 64
	// Where states grow with the rows, they outgrow the caches far sooner.
	maxGroupsWithLists = 1 << 15
)

// A globalState is one run of a hash aggregate, over all its rows or one partition of them. It has the thread-local
// states, the codec on which they agree, and the rows that workers partitioned once their tables were full.
type globalState struct {
	*hashAggregate
	x        *pipeline.Execution
	memory   *resource.Account // of the codec and the local states
	codec    *keys.Codec
	locals   []*localState
	overflow *spill.Partitioning
	cutoffs  []cutoff
	// groups is how many were given out without partitioning.
	groups int
}

func (r *hashAggregate) newGlobalState(x *pipeline.Execution, cutoffs []cutoff, newCodec func(*resource.Account) *keys.Codec) *globalState {
	g := &globalState{hashAggregate: r, x: x, cutoffs: cutoffs, memory: x.Memory.Child()}
	g.codec = newCodec(g.memory)
	g.overflow = spill.NewPartitioning(x, r.input.Columns, pipeline.Ascending(r.firstKey(), len(r.input.Columns)))
	return g
}

func (g *globalState) free() {
	for _, grouper := range g.locals {
		grouper.free()
	}
	g.overflow.Free()
	g.codec.Free()
}

// newWorker returns a worker's stage. It aggregates into own until that is full, and partitions all later rows.
func (g *globalState) newWorker(own *localState) pipeline.Push {
	var overflow *spill.PartitionWriter
	if len(g.keys) > 0 && g.x.Level < spill.MaxLevels {
		overflow = g.overflow.NewWriter()
	}
	full, listsScatter := false, g.holistic() && g.x.Level == 0
	return func(b *column.Batch) error {
		if overflow != nil && !full {
			// A table may double at the next batch.
			full = own.outgrown(g.x.Level, g.x.Workers) || listsScatter && own.table.Len() > maxGroupsWithLists ||
				g.worthSplitting(own) && g.x.UnderPressure(2*int(g.memory.Used())/g.x.Workers)
		}
		if full {
			return overflow.Add(b)
		}
		return own.add(b)
	}
}

// worthSplitting reports whether partitions would take less memory than the table. A small partition does not gain by being split again.
func (g *globalState) worthSplitting(own *localState) bool {
	const smallBytes = 512 << 10
	groups := own.table.Len()
	many := groups > keys.Partitions || groups > 1 && groups*own.encoder.KeyBytes() > g.memory.BatchBytes()
	return many && (g.x.Level == 0 || g.memory.Used() > smallBytes)
}

// outgrown reports whether partitioning the rest of the rows would be faster than aggregating them into this table.
func (g *localState) outgrown(level, workers int) bool {
	if g.encoder.KeyBytes() > longKeyBytes {
		return false
	}
	groups := g.table.Len()
	strings, stringRows := g.encoder.Interned()
	// Strings that repeat have a cheap code here, but each partition would copy, hash and intern them again.
	if strings > 0 && stringRows > rowsPerGroupToHash*strings && groups <= maxRepeatedGroups {
		return false
	}
	fewRepeats, maxLoneKeys := groups+groups/32, max(loneKeys/max(workers, 2), leastLoneKeys)
	if strings > maxLoneKeys && stringRows < fewRepeats || level == 0 && g.table.Hashing() && groups > maxLoneKeys && g.rowsSeen < fewRepeats {
		return true
	}
	return groups > maxHashedGroups && (g.table.Hashing() || strings > maxHashedGroups) && (groups > maxRepeatedGroups || g.rowsSeen < rowsPerGroupToHash*groups)
}

// feed gives the results, once all rows have come. It first brings together the groups that several workers have, in
// the cheapest way: in place if the tables ascend or are few and large, by partition if rows have been partitioned or
// one table would be too large, and else by merging all tables into one.
func (g *globalState) feed(ctx context.Context, to *pipeline.Sink) error {
	var err error
	g.dropIdle()
	complete := g.locals
	switch {
	case g.overflow.HasRows():
		return g.feedPartitions(ctx, to)
	case g.allAscend():
		err = g.mergeCommon(func(earlier, later *keys.Table) (to, from []uint32, _ error) {
			to, from = keys.Common(earlier, later)
			return to, from, nil
		})
	case g.fewAndLarge():
		err = g.mergeCommon(func(earlier, later *keys.Table) (to, from []uint32, _ error) {
			return g.findCommon(ctx, earlier, later)
		})
	case g.mergesByPartition():
		return g.feedPartitions(ctx, to)
	default:
		complete = make([]*localState, 1)
		complete[0], err = g.mergeAll(ctx)
	}
	if err != nil {
		return err
	}
	return g.feedResults(ctx, to, complete)
}

// dropIdle forgets the workers that got no rows, whose empty tables would rule out merging in place.
func (g *globalState) dropIdle() {
	g.locals = slices.DeleteFunc(g.locals, func(own *localState) bool {
		idle := own.table.Len() == 0
		if idle {
			own.free()
		}
		return idle
	})
}

// feedResults gives the groups of all tables in one feed, in short morsels, since keys are slow to decode.
func (g *globalState) feedResults(ctx context.Context, to *pipeline.Sink, complete []*localState) error {
	morselGroups := 2 * column.BatchRows
	for _, own := range g.locals { // long keys are decoded a few at a time
		if fitting := g.memory.BatchBytes() / max(own.encoder.KeyBytes(), 1); fitting < column.BatchRows {
			morselGroups = min(morselGroups, max(fitting, 1))
		}
	}
	type stretch struct{ table, start, end int }
	var stretches []stretch
	for table, from := range complete {
		g.groups += from.table.Len()
		for start := 0; start < from.table.Len(); start += morselGroups {
			stretches = append(stretches, stretch{table, start, min(start+morselGroups, from.table.Len())})
		}
	}
	return g.x.FeedTasks(ctx, to, len(stretches), func(int) pipeline.Task {
		results := make([]*groupResults, len(complete))
		return func(_ context.Context, morsel int, next pipeline.Push) error {
			s := stretches[morsel]
			if results[s.table] == nil {
				results[s.table] = g.newResults(complete[s.table])
			}
			return pipeline.PushRange(s.start, s.end, results[s.table].batch, next)
		}
	})
}

// mergesByPartition reports whether one table with all groups would not fit, or keep one worker busy for long.
func (g *globalState) mergesByPartition() bool {
	const longListsBytes = 4 << 20
	if len(g.locals) < 2 || len(g.keys) == 0 {
		return false
	}
	return 3*g.memory.Used() > g.memory.Spare() || g.holistic() && g.memory.Used() > longListsBytes
}

// allAscend reports whether all tables got their keys in order, so that a merge finds those that they share.
func (g *globalState) allAscend() bool {
	for _, other := range g.locals {
		if !keys.Comparable(g.locals[0].table, other.table) {
			return false
		}
	}
	return len(g.locals) > 0
}

// fewAndLarge reports whether looking each table's keys up in the others beats moving them.
func (g *globalState) fewAndLarge() bool {
	const few = 4
	return len(g.locals) > 1 && len(g.locals) <= few && !g.holistic() && 2*g.memory.Used() < g.memory.Spare() &&
		!slices.ContainsFunc(g.locals, func(other *localState) bool { return other.table.Len() < pipeline.MorselRows })
}

// findCommon returns the groups of the keys that both tables have.
func (g *globalState) findCommon(ctx context.Context, earlier, later *keys.Table) (to, from []uint32, err error) {
	earlier.Index()
	found := resource.Alloc[uint32](g.memory, later.Len()+1)
	defer resource.Free(g.memory, found)
	err = resource.ForEach(ctx, g.x.Workers, later.Len()/pipeline.MorselRows+1, func(_, task int) error {
		finder, reader, live := earlier.NewCursor(), later.NewCursor(), bitmap.Mask(nil)
		for groups := range keys.Range(max(task*pipeline.MorselRows, 1), min((task+1)*pipeline.MorselRows, len(found))) {
			live = live.Filled(len(groups))
			copy(found[groups[0]:], finder.Find(reader.Keys(groups), len(groups), live))
			for row := range live.Missing(len(groups)) {
				found[groups[row]] = 0
			}
		}
		return nil
	})
	for group := 1; group < len(found) && err == nil; group++ {
		if found[group] != 0 {
			to, from = append(to, found[group]), append(from, uint32(group))
		}
	}
	return to, from, err
}

// mergeCommon moves each group that several tables have into the first of them. The others stay where they are.
func (g *globalState) mergeCommon(common func(earlier, later *keys.Table) (to, from []uint32, err error)) error {
	for j, later := range g.locals {
		later.moved = bitmap.New(later.table.Len() + 1)
		for _, earlier := range g.locals[:j] {
			to, from, err := common(earlier.table, later.table)
			if err != nil {
				return err
			}
			kept := 0
			for i, group := range from {
				if !later.moved.Has(int(group)) {
					later.moved.Set(int(group))
					to[kept], from[kept] = to[i], group
					kept++
				}
			}
			if err := earlier.mergeStates(later, from[:kept], to[:kept]); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeAll merges the workers' groups, pair by pair, and returns the local state that has them all.
func (g *globalState) mergeAll(ctx context.Context) (*localState, error) {
	if len(g.locals) == 0 {
		g.newLocalState()
	}
	left := slices.Clone(g.locals)
	slices.SortStableFunc(left, func(a, b *localState) int { return b.table.Len() - a.table.Len() })
	for len(left) > 1 {
		kept := (len(left) + 1) / 2
		err := resource.ForEach(ctx, g.x.WorkersFor(left[0].table.Len()), len(left)-kept, func(_, i int) error {
			from := left[kept+i]
			defer from.free()
			cursor := from.table.NewCursor()
			for groups := range keys.Range(1, from.table.Len()+1) {
				if err := g.x.Check(ctx); err != nil {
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

// partitionedGroups is the groups of a local state, sorted by partition.
type partitionedGroups struct {
	from   *localState
	groups []uint32
	starts *[keys.Partitions + 1]int
}

func (g *globalState) partitionGroups(from *localState, arena *resource.Arena) partitionedGroups {
	parts, cursor := resource.Take[uint8](arena, from.table.Len()), from.table.NewCursor()
	hasher := keys.Partitioner{Level: g.x.Level}
	for groups := range keys.Range(1, from.table.Len()+1) {
		hasher.Partition(parts[groups[0]-1:][:len(groups)], from.encoder.Decode(cursor.Keys(groups)))
	}
	sorted := resource.Take[uint32](arena, len(parts))
	return partitionedGroups{from, sorted, spill.SortByPartition(sorted, parts, 1)}
}

// feedPartitions aggregates each partition by itself. It merges in the workers' groups first and then adds the
// partitioned rows, which came later, so that aggregates see each worker's rows in order.
func (g *globalState) feedPartitions(ctx context.Context, to *pipeline.Sink) error {
	var lists spill.Arenas
	defer lists.Free()
	for range g.locals {
		lists.NewArena(g.x.Memory)
	}
	early := make([]partitionedGroups, len(g.locals))
	err := resource.ForEach(ctx, g.x.Workers, len(early), func(_, i int) error {
		early[i] = g.partitionGroups(g.locals[i], lists.All[i])
		return nil
	})
	if err == nil {
		err = g.overflow.Finish(ctx)
	}
	if err != nil {
		return err
	}
	var lastGroups atomic.Int64
	return spill.EachPartition(ctx, g.x, to, func(ctx context.Context, alone *pipeline.Execution, part int, to *pipeline.Sink) error {
		sub := g.newGlobalState(alone, g.cutoffs, g.codec.Fork)
		defer sub.free()
		own := sub.newLocalState()
		own.table.ExpectGroups(int(lastGroups.Load() * 9 / 8))
		for _, parted := range early {
			if err := own.mergePartition(parted, part, g.codec.NewEncoder()); err != nil {
				return err
			}
		}
		err := g.overflow.Partition(alone, part).Run(ctx, nil, alone.NewSink(func(int) (pipeline.Push, error) { return sub.newWorker(own), nil }))
		if err == nil {
			err = sub.feed(ctx, to)
		}
		lastGroups.Store(int64(sub.groups))
		return err
	})
}
