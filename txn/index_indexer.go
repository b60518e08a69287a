package txn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

const (
	// Row groups get a run once a lookup would ask fewestCovered of their indexes. If together they have fewer rows than
	// two full ones, the merger is likely to rewrite them soon, so those wait until there are mostLoose.
	fewestCovered = 4
	mostLoose     = 12
	// A new run absorbs those of up to runRatio times its size, as in a leveled log-structured merge tree. So a lookup
	// reads about one page for each factor of runRatio in the table's size, and an entry is rewritten about three times for each.
	runRatio = 4
	// mostPasses bounds how often the making of one run reads the same index.
	mostPasses = 4
)

// The indexer keeps the runs of keys. It works apart from the merger, since rewriting a large run takes seconds, and
// writers wait for the merger. It has a goroutine only while there are tables to look at.
type indexer struct {
	db      *DB
	working chan struct{} // holds a token while anyone changes runs
	running sync.WaitGroup

	mu      sync.Mutex
	toIndex map[uint64]bool // nil while there is no goroutine
	stopped bool
}

func (x *indexer) start(db *DB) { x.db, x.working = db, make(chan struct{}, 1) }

// stop lets the work in hand finish, since Close would otherwise do it again.
func (x *indexer) stop() {
	x.mu.Lock()
	x.stopped = true
	x.mu.Unlock()
	x.running.Wait()
}

// consider asks for a look at some tables.
func (x *indexer) consider(tables []uint64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(tables) == 0 || x.stopped {
		return
	}
	if x.toIndex == nil {
		x.toIndex = map[uint64]bool{}
		x.running.Go(x.run)
	}
	for _, id := range tables {
		x.toIndex[id] = true
	}
}

// run does not try again after an error: lookups work without runs, and the next change to the table brings it back.
func (x *indexer) run() {
	for tables := x.next(); len(tables) > 0; tables = x.next() {
		if err := x.pass(context.Background(), tables, mergeInBackground); err != nil {
			x.db.FailedInBackground("indexing keys", err)
		}
	}
}

func (x *indexer) next() []uint64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	tables := slices.Sorted(maps.Keys(x.toIndex))
	if clear(x.toIndex); len(tables) == 0 {
		x.toIndex = nil
	}
	return tables
}

// pass brings the runs of some tables up to date. An error in one table does not hold up the others.
func (x *indexer) pass(ctx context.Context, tables []uint64, goal mergeGoal) (err error) {
	if !x.db.mayMerge(goal) {
		return nil
	}
	select {
	case x.working <- struct{}{}:
		defer func() { <-x.working }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer resource.Recover(&err)
	for _, id := range tables {
		t := x.db.main.visible.Load().tables.get(id)
		if t == nil {
			continue
		}
		for _, key := range t.indexedKeys() {
			// Busy writers could keep a key going for ever, and what they add is not owed.
			for steps, more := len(t.groups.list)+len(t.runs), true; more && steps > 0; steps-- {
				var stepErr error
				more, stepErr = x.step(ctx, id, key, goal)
				err = cmp.Or(err, stepErr)
			}
		}
	}
	return err
}

// indexedKeys returns the table's keys, and those that were dropped and still have runs.
func (t *table) indexedKeys() []uint64 {
	keys := slices.Clone(t.schema.keys)
	for _, run := range t.runs {
		if !slices.Contains(keys, run.key) {
			keys = append(keys, run.key)
		}
	}
	return keys
}

// A runMerge makes one run of some loose row groups and of the live members of other runs.
type runMerge struct {
	loose []route
	old   []covered
}

func (m *runMerge) members() []route {
	members := slices.Clone(m.loose)
	for _, c := range m.old {
		members = append(members, c.routes...)
	}
	members = slices.DeleteFunc(members, func(r route) bool { return r.part == nil })
	slices.SortFunc(members, func(a, b route) int { return cmp.Compare(a.part.indexSegment(a.key), b.part.indexSegment(b.key)) })
	return members
}

// sortBytes is the memory in which the indexer sorts. The merger may be at work beside it.
func (l *limits) sortBytes() int { return l.mergeBytes / 2 }

// planRun returns the next step for one key, which is empty if there is nothing to do.
func (g mergeGoal) planRun(all *routing, l *limits) (m runMerge) {
	for _, c := range all.covered {
		if c.damaged.Load() || entriesOf(c.routes) == 0 {
			m.old = append(m.old, covered{keyRun: c.keyRun})
		}
	}
	if len(m.old) > 0 {
		return m
	}
	var whole bool
	if m.loose, whole = g.toCover(all, l); !whole {
		return m // the last batch absorbs the earlier ones, so that each is rewritten once
	}
	runs := slices.SortedFunc(slices.Values(all.covered), func(a, b covered) int { return entriesOf(a.routes) - entriesOf(b.routes) })
	entries, members := entriesOf(m.loose), len(m.loose)
	for _, c := range runs {
		live := entriesOf(c.routes)
		stale := 2*live <= c.shape.Entries || g == mergeAtVacuum && live < c.shape.Entries
		if (stale || live <= runRatio*entries) && members+len(c.routes) <= keyindex.MaxMembers {
			m.old, entries, members = append(m.old, c), entries+live, members+len(c.routes)
		}
	}
	return m
}

// toCover returns the loose row groups that should get a run. If they are too many for one step, whole is false.
func (g mergeGoal) toCover(all *routing, l *limits) (loose []route, whole bool) {
	loose = slices.DeleteFunc(slices.Clone(all.loose), func(r route) bool { return g < mergeAtCheckpoint && r.part.unreadable.Load() })
	loose = crowded(loose, fewestCovered)
	if len(loose) < mostLoose && entriesOf(loose) < 2*l.groupRows {
		return nil, true
	}
	most := min(keyindex.MaxMembers, max(mostPasses*min(l.sortBytes(), mostSortBytes)/keyindex.EntryBytes/l.groupRows, mostLoose))
	if len(loose) <= most {
		return loose, true
	}
	// Batches of like size leave enough for the last.
	return loose[:len(loose)/((len(loose)+most-1)/most)], false
}

// step makes and commits at most one run, and reports whether there was anything to do.
func (x *indexer) step(ctx context.Context, table, key uint64, goal mergeGoal) (changed bool, _ error) {
	db := x.db
	visible := db.main.acquire()
	defer db.main.release(visible)
	t := visible.tables.get(table)
	if t == nil {
		return false, nil
	}
	m := goal.planRun(t.storedRouting(key), &db.limits)
	if len(m.loose) == 0 && len(m.old) == 0 {
		return false, nil
	}
	workers := db.threads
	if goal == mergeInBackground {
		workers = 1
	}
	loader, submitted := db.store.NewPageLoader(), false
	defer func() {
		if !submitted {
			db.merger.purgeLater(loader.Abandon()...)
		}
	}()
	var run *keyRun
	var err error
	if members := m.members(); len(members) > 0 {
		sort := tableReader{db: db, table: t}.newKeySort(members, m.old, workers, db.limits.sortBytes())
		if run, err = sort.writeRun(ctx, key, loader); err != nil {
			return false, err
		}
	}
	var old []*keyRun
	for _, c := range m.old {
		old = append(old, c.keyRun)
	}
	db.main.mu.Lock()
	submitted, err = db.commitLocked(func(c *commit) error {
		c.batch.Keep(loader)
		c.replaceRuns(table, old, run)
		return nil
	})
	return err == nil, err
}
