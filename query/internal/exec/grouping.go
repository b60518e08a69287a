package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
)

const (
	// maxHashedGroups is the most groups that a worker hashes into before it partitions, unless its
	// rows come rowsPerGroupToHash to a group. Then it goes on, up to maxRepeatedGroups.
	maxHashedGroups    = 1 << 19
	maxRepeatedGroups  = 1 << 22
	rowsPerGroupToHash = 4
	// Groups are costly to move into the parts, so a worker gives up sooner on keys that hardly repeat.
	maxLoneKeys = 1 << 17
	// Where states grow with the rows, they outgrow the caches far sooner.
	maxGroupsWithLists = 1 << 15
)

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
	full, listsScatter := false, g.holistic() && g.x.level == 0
	return func(b *column.Batch) error {
		if overflow != nil && !full {
			// A table may double at the next batch.
			full = own.outgrown(g.x.level) || listsScatter && own.table.Len() > maxGroupsWithLists ||
				own.table.Len() > keys.Partitions && g.x.crowded(2*int(g.memory.Used())/g.x.workers)
		}
		if full {
			return overflow.add(b)
		}
		return own.add(b)
	}
}

func (g *grouper) outgrown(level int) bool {
	groups := g.table.Len()
	strings, stringRows := g.encoder.Interned()
	fewRepeats := groups + groups/32
	if strings > maxLoneKeys && stringRows < fewRepeats || level == 0 && g.table.Hashing() && groups > maxLoneKeys && g.rowsMet < fewRepeats {
		return true
	}
	return groups > maxHashedGroups && (g.table.Hashing() || strings > maxHashedGroups) && (groups > maxRepeatedGroups || g.rowsMet < rowsPerGroupToHash*groups)
}

// feed gives the results, once all rows have come.
func (g *grouping) feed(ctx context.Context, to *outlet) error {
	var err error
	complete := g.groupers
	switch {
	case g.overflow.hasRows():
		return g.feedParts(ctx, to)
	case g.allAscend():
		err = g.mergeCommon(func(earlier, later *keys.Table) (to, from []uint32, _ error) {
			to, from = keys.Common(earlier, later)
			return to, from, nil
		})
	case g.fewAndLarge():
		err = g.mergeCommon(func(earlier, later *keys.Table) (to, from []uint32, _ error) {
			return g.findCommon(ctx, earlier, later)
		})
	case g.mergesInParts():
		return g.feedParts(ctx, to)
	default:
		complete = make([]*grouper, 1)
		complete[0], err = g.mergeAll(ctx)
	}
	if err != nil {
		return err
	}
	return g.feedResults(ctx, to, complete)
}

// feedResults gives the groups of all tables in one feed, in short morsels, since keys are slow to decode.
func (g *grouping) feedResults(ctx context.Context, to *outlet, complete []*grouper) error {
	const morselGroups = 2 * column.BatchRows
	type stretch struct{ table, start, end int }
	var stretches []stretch
	for table, from := range complete {
		g.groups += from.table.Len()
		for start := 0; start < from.table.Len(); start += morselGroups {
			stretches = append(stretches, stretch{table, start, min(start+morselGroups, from.table.Len())})
		}
	}
	return g.x.feedTasks(ctx, to, len(stretches), func(int) task {
		results := make([]*groupResults, len(complete))
		return func(_ context.Context, morsel int, next push) error {
			s := stretches[morsel]
			if results[s.table] == nil {
				results[s.table] = g.newResults(complete[s.table])
			}
			return pushRange(s.start, s.end, results[s.table].batch, next)
		}
	})
}

// mergesInParts reports whether one table with all groups would not fit, or keep one worker busy for long.
func (g *grouping) mergesInParts() bool {
	const longListsBytes = 4 << 20
	if len(g.groupers) < 2 || len(g.keys) == 0 {
		return false
	}
	return 3*g.memory.Used() > g.memory.Spare() || g.holistic() && g.memory.Used() > longListsBytes
}

func (g *grouping) allAscend() bool {
	for _, other := range g.groupers {
		if !keys.Comparable(g.groupers[0].table, other.table) {
			return false
		}
	}
	return len(g.groupers) > 0
}

// fewAndLarge reports whether looking each table's keys up in the others beats moving them.
func (g *grouping) fewAndLarge() bool {
	const few = 4
	return len(g.groupers) > 1 && len(g.groupers) <= few && !g.holistic() && 2*g.memory.Used() < g.memory.Spare() &&
		!slices.ContainsFunc(g.groupers, func(other *grouper) bool { return other.table.Len() < rangeMorselRows })
}

// findCommon returns the groups of the keys that both tables have.
func (g *grouping) findCommon(ctx context.Context, earlier, later *keys.Table) (to, from []uint32, err error) {
	earlier.Index()
	found := resource.Alloc[uint32](g.memory, later.Len()+1)
	defer resource.Free(g.memory, found)
	err = resource.ForEach(ctx, g.x.workers, later.Len()/rangeMorselRows+1, func(_, task int) error {
		finder, reader, live := earlier.NewCursor(), later.NewCursor(), bitmap.Mask(nil)
		for groups := range keys.Range(max(task*rangeMorselRows, 1), min((task+1)*rangeMorselRows, len(found))) {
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
func (g *grouping) mergeCommon(common func(earlier, later *keys.Table) (to, from []uint32, err error)) error {
	for j, later := range g.groupers {
		later.moved = bitmap.New(later.table.Len() + 1)
		for _, earlier := range g.groupers[:j] {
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
