package txn

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/txn/internal/store"
)

// Temporary tables keep their large parts in memory, unencoded, until they have taken their share of
// it. Further parts are row groups whose segments stay marked as obsolete, so no crash leaves them behind.

// holdsTemporary reports whether some more temporary rows may stay in memory.
func (db *DB) holdsTemporary(rows column.Chunk) bool {
	bytes := 0
	for _, b := range rows {
		for _, v := range b.Columns {
			bytes += v.Footprint()
		}
	}
	return db.temporaryMemory.Used()+int64(bytes) <= db.limits.temporaryBytes
}

// An overflow is the files of one load of temporary row groups.
type overflow struct {
	loader *store.Loader
	groups atomic.Int64 // that have not been purged
}

// purge removes a row group that no version has, and with the last one the marks of the files.
func (o *overflow) purge(db *DB, p *part) {
	if o.groups.Add(-1) == 0 {
		db.merger.purgeLater(o.loader.Abandon()...)
	} else {
		db.merger.purgeLater(store.WholeGroup(p.id))
	}
}

// tidyTemporary rewrites the full tails and the mostly deleted parts of temporary tables, which have no merger.
func (db *DB) tidyTemporary(o *Owner, changed tree[uint64, bool]) {
	var tables []uint64
	for id := range changed.all() {
		if t := o.space.visible.Load().tables.get(id); t != nil && (!t.deleted.empty() || len(t.tails) > 1) {
			tables = append(tables, id)
		}
	}
	o.merging.Lock()
	defer o.merging.Unlock()
	if err := db.mergeTables(context.Background(), &o.space, tables, mergeTemporary); err != nil {
		db.FailedInBackground("merging a temporary table", err)
	}
}

// An Owner has the temporary tables and views of one connection.
type Owner struct {
	db      *DB
	space   space
	merging sync.Mutex
	// lastNumbers has the number that the connection last took from each sequence, by its id.
	lastNumbers sync.Map

	mu                   sync.Mutex
	main, temp, combined uint64 // the last answer of combine
}

// NewOwner returns an owner that has nothing yet.
func (db *DB) NewOwner() *Owner {
	o := &Owner{db: db, space: space{temporary: true, tailMemory: db.memory.Child()}}
	o.space.start(state{}, math.MaxUint64, o.space.collect)
	return o
}

// Release drops all that the owner has. Its memory returns when its last transaction has ended.
func (o *Owner) Release() {
	s := &o.space
	s.mu.Lock()
	c := o.db.newCommit(s)
	for _, t := range s.head.tables.all() {
		c.dropTable(t)
	}
	c.state = state{}
	empty := c.advance()
	s.mu.Unlock()
	s.publish(empty)
}

func (o *Owner) combine(main, temp uint64) uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.main != main || o.temp != temp {
		o.main, o.temp, o.combined = main, temp, lastSchemaVersion.Add(1)
	}
	return o.combined
}
