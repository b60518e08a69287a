package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// Commit ends the transaction, whatever it returns. On success the changes are durable and visible.
// A *ConflictError means that a concurrent transaction won. After any error but an
// *UnknownOutcomeError nothing has changed. The context ends only the waits that precede the write.
func (tx *Tx) Commit(ctx context.Context) (err error) {
	defer tx.Rollback()
	if err := tx.usable(); err != nil || !tx.main.changed() && !tx.temp.changed() {
		return err
	}
	defer resource.Recover(&err)
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.statement != nil {
		return errors.New("the transaction is still running a statement")
	}
	if err = ctx.Err(); err != nil {
		return err
	}
	if tx.temp.changed() {
		err = tx.commitBoth(ctx)
	} else {
		err = tx.commitMain(ctx)
	}
	if _, lost := errors.AsType[*ConflictError](err); lost {
		tx.db.conflicts.Add(1)
	} else if err == nil {
		tx.keepKeys()
		tx.db.commits.Add(1)
	}
	return err
}

// commitBoth validates the temporary changes first, since they cannot fail after that.
func (tx *Tx) commitBoth(ctx context.Context) error {
	s := tx.temp.space
	err := func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		c := tx.db.newCommit(s)
		if err := c.replay(tx, &tx.temp); err != nil {
			return err
		}
		if tx.main.changed() {
			if err := tx.commitMain(ctx); err != nil {
				return err
			}
		}
		tx.made.loads = c.adopt(tx.made.loads)
		s.publish(c.advance())
		return nil
	}()
	if err == nil {
		tx.db.tidyTemporary(tx.options.Owner, tx.temp.changedTables)
	}
	return err
}

// tryCommitMain validates the transaction against the newest version and repeats its edits there, under the mutex
// that orders commits. The waiting and the serialising come first, outside it.
func (tx *Tx) tryCommitMain(ctx context.Context) error {
	db := tx.db
	if err := db.merger.waitForRoom(ctx, tx.main.changedTables); err != nil {
		return err
	}
	entries, err := tx.newEntries()
	if err != nil {
		return err
	}
	if err := tx.lockForCommit(ctx); err != nil {
		return err
	}
	var c *commit
	var loads []*load
	submitted, err := db.commitLocked(func(next *commit) error {
		c = next
		c.entries = entries
		if err := c.checkReads(tx); err != nil {
			return err
		}
		if tx.options.Expires {
			if err := c.checkExpiry(tx); err != nil {
				return err
			}
		}
		if err := c.replay(tx, &tx.main); err != nil {
			return err
		}
		loads = c.adopt(tx.made.loads)
		return nil
	})
	if submitted {
		tx.made.loads = loads
		tx.made.dictionaries = slices.DeleteFunc(tx.made.dictionaries, func(d *dictionary) bool { return c.dictionaries[d] })
	}
	return err
}

// newEntries serialises dictionary entries before the commit takes the mutex.
func (tx *Tx) newEntries() (map[*generation]newEntries, error) {
	if len(tx.made.loads) == 0 {
		return nil, nil
	}
	entries := map[*generation]newEntries{}
	for id := range tx.main.changedTables.all() {
		if t := tx.main.tables.get(id); t != nil {
			parts := slices.Concat(t.partsFrom(tx.main.firstOwnOrder(id)), t.revisedParts(), tx.migrations[id].convertedGroups())
			if err := entriesFor(t, parts, entries, tx.db.threads); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// A commit is the next version of a space in the making, under the space's mutex. Until it is
// submitted it changes nothing that others see.
type commit struct {
	db    *DB
	space *space
	state
	batch   *store.Batch // nil for temporary tables
	garbage []garbage
	// onSuccess has its changes to what versions share, which a commit that fails later must not make.
	onSuccess []func()

	entries      map[*generation]newEntries
	logged       []*generation        // those of entries that the batch has
	dictionaries map[*dictionary]bool // those in definitions that it writes
	adopted      []*load
	placed       map[uint64]*part // the large parts and the revisions that it adds
	moves        map[uint64]*move // by revision
	expires      bool             // it is an expiry that fails no writer
	tailGrowth   int
	toCompact    []uint64 // tables that the merger should look at
}

func (db *DB) newCommit(s *space) *commit {
	c := &commit{db: db, space: s, state: s.head.state}
	if !s.temporary {
		c.batch = &s.batch
		c.batch.Reset()
	}
	return c
}

// commitLocked takes over the main space's mutex, under which it calls build and queues the result.
// It syncs outside the mutex, so that commits share a sync, and only then shows the new version.
func (db *DB) commitLocked(build func(*commit) error) (submitted bool, _ error) {
	c, next, receipt, err := db.submit(build)
	if err != nil {
		return false, err
	}
	if err := receipt.Wait(); err != nil {
		return true, &UnknownOutcomeError{err}
	}
	for _, g := range c.logged {
		g.MarkStored(c.entries[g].length)
	}
	for _, l := range c.adopted {
		l.releaseGenerations(false)
	}
	db.main.publish(next)
	db.merger.consider(c.toCompact)
	select {
	case db.committed <- struct{}{}:
	default:
	}
	return true, nil
}

func (db *DB) submit(build func(*commit) error) (c *commit, next *version, receipt *store.Receipt, err error) {
	s := &db.main
	defer s.mu.Unlock()
	c = db.newCommit(s)
	if db.store.Outdated() {
		c.toCompact = db.tableIDs() // the merger has left them alone so far
	}
	if err = db.store.Upgrade(); err == nil {
		err = build(c)
	}
	if err == nil {
		receipt, err = db.store.Submit(c.batch)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	for _, g := range c.logged {
		g.logged = max(g.logged, c.entries[g].length)
	}
	s.receipt = receipt
	return c, c.advance(), receipt, nil
}

// advance makes the commit the head of its space.
func (c *commit) advance() *version {
	s := c.space
	for _, change := range c.onSuccess {
		change()
	}
	s.tailMemory.Charge(resource.HeapCost(c.tailGrowth))
	for id, m := range c.moves {
		s.moves.add(id, m)
		c.retire(id, func() { s.moves.forget(id) })
	}
	return s.advance(c.state, c.lastID(), c.garbage)
}

// setTable stores a new version of a table.
func (c *commit) setTable(t *table) {
	c.tailGrowth += t.tailBytes()
	if old := c.tables.get(t.id); old != nil {
		c.tailGrowth -= old.tailBytes()
	}
	c.tables = c.tables.with(t.id, t)
}

func (c *commit) place(p *part) {
	if c.placed == nil {
		c.placed = map[uint64]*part{}
	}
	c.placed[p.id] = p
}

func (c *commit) addMove(from *part, m *move) {
	if c.moves == nil {
		c.moves = map[uint64]*move{}
	}
	c.moves[from.revision()] = m
}

// adopt takes over the loads that are for its space, and returns the others.
func (c *commit) adopt(loads []*load) (others []*load) {
	for _, l := range loads {
		if l.temporary != c.space.temporary || len(l.parts)+len(l.revisions) == 0 || !l.finished {
			others = append(others, l)
			continue
		}
		c.adopted = append(c.adopted, l)
		if c.batch != nil {
			c.batch.Keep(l.loader)
		}
		for _, p := range l.parts {
			if c.placed[p.id] == nil {
				c.discard(p)
			}
		}
		for _, p := range l.revisions {
			if kept := c.placed[p.id]; kept != p {
				c.discardOwnRevision(p, kept)
			}
		}
	}
	return others
}

// discard frees a part once no version has it.
func (c *commit) discard(p *part) {
	db := c.db
	c.retireExpired(p)
	if p.overflow != nil {
		c.retire(p.id, func() { p.overflow.purge(db, p) })
	} else if p.sealed() {
		for _, group := range p.groups() {
			c.discardSegments(group, store.WholeGroup(group))
		}
	}
	for _, stored := range p.synopses.all {
		c.discardSynopsis(p, stored)
	}
	if !p.extensible() {
		c.retire(p.id, func() { db.forget(p) })
	}
}

// discardSegments takes the id that retire does.
func (c *commit) discardSegments(id uint64, obsolete store.Obsolete) {
	db := c.db
	c.batch.Discard(obsolete)
	c.retire(id, func() { db.merger.purgeLater(obsolete) })
}

func (c *commit) discardDictionary(d *dictionary) { c.retire(d.id, d.drop) }

func (c *commit) dropTable(t *table) {
	for _, p := range t.groups.list {
		c.discard(p)
	}
	for _, p := range t.tails {
		c.retireExpired(p)
	}
	for _, run := range t.runs {
		c.discardRun(run)
	}
	for _, col := range t.schema.columns {
		if col.dictionary.private() {
			c.discardDictionary(col.dictionary)
		}
	}
	if c.batch != nil {
		c.batch.DeleteSpan(store.Prefix(recordKey(tableRecord, t.id)))
	}
	c.tailGrowth -= t.tailBytes()
	c.tables = c.tables.without(t.id)
}
