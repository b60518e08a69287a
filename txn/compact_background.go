package txn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

const (
	// mostTails is the number of a table's tails at which its writers wait for the merger.
	mostTails = 8
	// retryAfter is the merger's pause after an error.
	retryAfter = time.Second
)

// The merger is the goroutine that rewrites parts and returns space, and its list of work.
type merger struct {
	db      *DB
	wake    chan struct{}
	cancel  context.CancelFunc
	stopped chan struct{}
	working *semaphore.Weighted // held while anyone merges or purges, and granted in order
	passed  signal
	settler settler
	// overtaken counts the merges that have given way.
	overtaken atomic.Int64
	// erasedBytes is the size of the chunks erased since the records were compacted. working guards it.
	erasedBytes int64

	mu        sync.Mutex
	toCompact map[uint64]bool
	written   bool // a commit has asked for a pass
	toReview  map[*generation]bool
	toErase   []uint64 // generations
	obsolete  []store.Obsolete
	err       error // of the last pass
}

func (m *merger) start(db *DB) {
	ctx, cancel := context.WithCancel(context.Background())
	m.db, m.cancel, m.toCompact = db, cancel, map[uint64]bool{}
	m.wake, m.working, m.stopped = make(chan struct{}, 1), semaphore.NewWeighted(1), make(chan struct{})
	for _, id := range db.tableIDs() {
		m.toCompact[id] = true
	}
	// What Close left undone can wait for a write, so that reading a database changes no file.
	if db.store.Replayed() {
		m.nudge()
	}
	go m.run(ctx)
}

func (m *merger) stop() {
	m.cancel()
	<-m.stopped
	m.passed.broadcast()
}

func (m *merger) nudge() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// consider asks for a look at some tables, and at all if their tails take too much memory.
func (m *merger) consider(tables []uint64) {
	if len(tables) == 0 && !m.shortOfMemory() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range tables {
		m.toCompact[id], m.written = true, true
	}
	m.nudge()
}

func (m *merger) tailBytes() int64    { return resource.HeapBytes(m.db.main.tailMemory.Used()) }
func (m *merger) shortOfMemory() bool { return 2*m.tailBytes() > m.db.limits.allTailBytes }

func (m *merger) purgeLater(obsolete ...store.Obsolete) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.obsolete = append(m.obsolete, obsolete...)
	m.nudge()
}

// run makes a pass over the tables that need compaction whenever it is woken. After an error it tries them again.
func (m *merger) run(ctx context.Context) {
	defer close(m.stopped)
	for m.db.store.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-m.settler.due:
			if err := m.settleSome(ctx); err != nil && ctx.Err() == nil {
				m.db.FailedInBackground("merging", err)
			}
			continue
		case <-m.wake:
		}
		m.mu.Lock()
		tables := slices.Sorted(maps.Keys(m.toCompact))
		clear(m.toCompact)
		written := m.written
		m.mu.Unlock()
		goal := mergeInBackground
		if m.shortOfMemory() {
			tables, goal = m.db.tableIDs(), mergeAllTails
		}
		err := m.pass(ctx, tables, goal)
		if ctx.Err() != nil {
			return
		}
		m.db.indexer.consider(tables)
		if written {
			m.settler.schedule(m.db)
		}
		m.mu.Lock()
		m.err = err
		m.mu.Unlock()
		m.passed.broadcast()
		if err != nil {
			m.db.FailedInBackground("merging", err)
			select {
			case <-ctx.Done():
			case <-time.After(retryAfter):
				m.consider(tables)
				m.nudge()
			}
		}
	}
	m.passed.broadcast()
}

// alone does some work while no one else merges or purges.
func (m *merger) alone(ctx context.Context, work func() error) error {
	if err := m.working.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.working.Release(1)
	return work()
}

// mayMerge leaves a database of an older format as it is, since only a statement may upgrade that.
func (db *DB) mayMerge(goal mergeGoal) bool {
	return !db.noMerges && (!db.store.Outdated() || goal >= mergeAtCheckpoint)
}

// pass merges some tables and adds their synopses, and then returns all space that no version needs. Passes take turns
// round by round, so that a long VACUUM does not hold up the merging of tails, for which writers wait.
func (m *merger) pass(ctx context.Context, tables []uint64, goal mergeGoal) (err error) {
	if m.db.mayMerge(goal) {
		err = m.compact(ctx, tables, goal)
	}
	return cmp.Or(err, m.alone(ctx, func() error { return cmp.Or(m.reclaim(), m.eraseGenerations(ctx)) }))
}

// compact renews dictionaries first, so that a row group that is due for a merge is not rewritten twice.
func (m *merger) compact(ctx context.Context, tables []uint64, goal mergeGoal) error {
	db := m.db
	addSynopses := func() error { return db.addSynopses(ctx, tables) }
	if goal == mergeAtClose {
		return cmp.Or(db.mergeTables(ctx, &db.main, tables, goal), m.alone(ctx, addSynopses))
	}
	err := m.alone(ctx, func() error {
		draining, err := m.reviewDictionaries(ctx, goal)
		tables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(tables, draining))))
		return err
	})
	return cmp.Or(err, db.mergeTables(ctx, &db.main, tables, goal), m.drain(ctx, tables, goal), m.alone(ctx, addSynopses))
}

func (m *merger) reclaim() error {
	m.db.main.collect()
	m.db.evictDictionaries()
	m.mu.Lock()
	obsolete := m.obsolete
	m.obsolete = nil
	m.mu.Unlock()
	err := m.db.store.Purge(obsolete)
	if err != nil {
		m.purgeLater(obsolete...)
	}
	return err
}

// maintain makes a pass over all tables on the calling goroutine.
func (db *DB) maintain(ctx context.Context, goal mergeGoal) error {
	err := cmp.Or(db.merger.pass(ctx, db.tableIDs(), goal), db.indexer.pass(ctx, db.tableIDs(), goal))
	if err != nil {
		return err
	}
	return db.merger.alone(ctx, db.merger.reclaim) // what the indexer has dropped, or had pinned
}

func (db *DB) tableIDs() (ids []uint64) {
	for id := range db.main.visible.Load().tables.all() {
		ids = append(ids, id)
	}
	return ids
}

// waitForRoom holds a writer back while the merger is behind with the tails.
func (m *merger) waitForRoom(ctx context.Context, tables tree[uint64, bool]) error {
	for m.isBehind(tables) && !m.db.store.Outdated() {
		passed := m.passed.next()
		if err := m.db.store.Err(); err != nil {
			return err
		}
		if m.db.closed.Load() {
			return ErrClosed
		}
		m.nudge()
		select {
		case <-passed:
		case <-ctx.Done():
			return ctx.Err()
		}
		m.mu.Lock()
		err := m.err
		m.mu.Unlock()
		if err != nil && m.isBehind(tables) {
			return fmt.Errorf("recent writes fill their share of memory, and cannot be merged: %w", err)
		}
	}
	return nil
}

func (m *merger) isBehind(tables tree[uint64, bool]) bool {
	visible := m.db.main.visible.Load()
	for id := range tables.all() {
		if t := visible.tables.get(id); t != nil && len(t.tails) >= mostTails {
			return true
		}
	}
	return m.tailBytes() > m.db.limits.allTailBytes
}
