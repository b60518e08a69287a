package txn

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// This file commits online schema changes: a new type, NOT NULL, CHECK or key, on a table that others go on writing.
//
// The statement has dealt with the rows of its snapshot. Its commit catches up with the rest in rounds, outside the mutex:
// it has the tails sealed, and converts and checks the row groups that are new. Only what has come since the last
// round is left for the mutex. Writers that began under the old schema bring their own rows up to date when they commit.

const (
	// freeRounds is how often a commit tries to catch up with writers before it makes them wait for one round.
	freeRounds = 3
	// The mutex is held for the rows of at most so many small writes.
	smallWritesInMutex = 4
	// mostLateRows bounds what a writer converts and checks under the mutex. With more it has a conflict.
	mostLateRows = segment.MaxRows
)

var errBehind = errors.New("a change of the table has not caught up with its writers")

// A migration is the progress of one table's catching up.
type migration struct {
	base  *schema
	steps []*conversion // none unless a column that they compute is left
	added addedConstraints

	revisions map[uint64]*part // by the revision that each was made from
	checked   map[*part]bool
	// last makes the commit do under the mutex whatever it can.
	last bool
}

// migrationOf returns nil if a transaction's version of a table needs nothing of the rows that others write.
func (tx *Tx) migrationOf(base, own *table) *migration {
	if base == nil || own == nil || base.schema == nil || own.schema == base.schema {
		return nil
	}
	if m := tx.migrations[own.id]; m != nil {
		return m
	}
	m := &migration{
		base: base.schema, added: own.schema.constraintsSince(base.schema),
		revisions: map[uint64]*part{}, checked: map[*part]bool{}, last: own.schema.def.Temporary,
	}
	if steps, _ := own.schema.conversionsSince(base.schema); len(converter{to: own, steps: steps}.outputs()) > 0 {
		m.steps = steps
	} else if m.added.none() {
		return nil
	}
	if tx.migrations == nil {
		tx.migrations = map[uint64]*migration{}
	}
	tx.migrations[own.id] = m
	return m
}

// convertedGroups returns the revisions that the rounds have made. m may be nil.
func (m *migration) convertedGroups() []*part {
	if m == nil {
		return nil
	}
	return slices.Collect(maps.Values(m.revisions))
}

// converter returns one for the parts of t that others have written.
func (m *migration) converter(tx *Tx, t *table) converter {
	from := t.edited()
	from.schema = m.base
	return converter{tx.reader(from), t, m.steps}
}

// foreignGroups returns the row groups of t that need converting, since own has no revision of them.
func (m *migration) foreignGroups(t, own *table) []*part {
	if m.steps == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.groups.list), func(p *part) bool { return own.ownChanges.get(p.id) != nil })
}

func (m *migration) uncheckedGroups(t, own *table) []*part {
	return slices.DeleteFunc(slices.Clone(t.groups.list), func(p *part) bool { return m.checked[p] || own.part(p.id) == p })
}

// catchUp makes one round for each table that the transaction migrates. The caller holds mu.
func (tx *Tx) catchUp(ctx context.Context, round int) error {
	w := &tx.main
	if w.schemaVersion == w.base.schemaVersion {
		return nil
	}
	var tables []uint64
	for id := range w.changedTables.all() {
		if tx.migrationOf(w.base.tables.get(id), w.tables.get(id)) != nil {
			tables = append(tables, id)
		}
	}
	for _, id := range tables {
		if err := tx.sealTails(ctx, id); err != nil {
			return err
		}
		if err := tx.catchUpWith(ctx, id); err != nil {
			return err
		}
	}
	if round != freeRounds || len(tables) == 0 {
		return nil
	}
	if err := tx.lockTables(ctx, tables, tableLock{turn: true, abrupt: true}, max(tx.lockTimeout, 1)); err != nil {
		return err
	}
	for _, id := range tables {
		tx.migrations[id].last = true
		if err := tx.catchUpWith(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// sealTails turns recent writes into row groups, which do not grow while they are converted and checked.
func (tx *Tx) sealTails(ctx context.Context, table uint64) error {
	m, t := tx.migrations[table], tx.db.main.visible.Load().tables.get(table)
	if m.last || t == nil || m.steps == nil && t.writes == tx.main.base.tables.get(table).writes || tx.db.limits.areSmall(t.tails, 1) {
		return nil
	}
	return tx.db.merger.pass(ctx, []uint64{table}, mergeAllTails)
}

// catchUpWith builds the row groups that the table would have if the transaction were committed now, and checks them.
func (tx *Tx) catchUpWith(ctx context.Context, id uint64) error {
	s := &tx.db.main
	visible := s.acquire()
	tx.pinned = append(tx.pinned, visible) // the revisions share its segments
	m, base, head := tx.migrations[id], tx.main.base.tables.get(id), visible.tables.get(id)
	if reason := definitionConflict(base, tx.main.tables.get(id), head); reason != "" {
		return &ConflictError{base.name(), reason}
	}
	trial := &commit{db: tx.db, space: s}
	err := trial.checkRevisions(head, base, tx.main.tables.get(id))
	if overtaken, ok := errors.AsType[*overtakenError](err); ok {
		err = tx.moveChangedRows(ctx, overtaken)
	}
	own, t := tx.main.tables.get(id), head.edited()
	if t.schema = own.schema; err == nil {
		err = trial.replayDeletes(t, base, own)
	}
	if err != nil {
		return err
	}
	foreign, revisions := m.foreignGroups(t, own), map[uint64]*part{}
	if err := m.convertGroups(ctx, tx, t, foreign); err != nil || head.writes == base.writes {
		return err
	}
	for _, p := range foreign {
		revisions[p.id] = m.revisions[p.revision()]
	}
	for _, p := range own.revisedParts() {
		revisions[p.id] = p
	}
	t.swap(revisions)
	// The tails are checked against everything at the commit.
	loaded := slices.DeleteFunc(own.partsFrom(base.nextOrder), (*part).extensible)
	t.replace(t.tails, loaded)
	for _, p := range loaded {
		t.setDeleted(p.id, own.deleted.get(p.id))
	}
	tx.noteKeys(t, m.added)
	unchecked := m.uncheckedGroups(t, own)
	if err := m.added.check(ctx, tx.reader(t), unchecked); err != nil {
		return err
	}
	for _, p := range unchecked {
		m.checked[p] = true
	}
	return nil
}

func (m *migration) convertGroups(ctx context.Context, tx *Tx, t *table, groups []*part) error {
	groups = slices.DeleteFunc(slices.Clone(groups), func(p *part) bool { return m.revisions[p.revision()] != nil })
	if len(groups) == 0 {
		return nil
	}
	l := tx.newLoad(ctx, false)
	revisions, err := m.converter(tx, t).revise(ctx, l, groups)
	if err != nil {
		return err
	}
	for i, p := range groups {
		m.revisions[p.revision()] = revisions[i]
	}
	return l.finish()
}

func (m *migration) unchecked(t, own *table) []*part {
	return append(m.uncheckedGroups(t, own), t.tails...)
}

// areSmall reports whether some parts hold no more than a number of small writes do.
func (l *limits) areSmall(parts []*part, writes int) bool {
	bytes := 0
	for _, p := range parts {
		bytes += p.bytes
	}
	return rowsIn(parts) <= int64(writes*l.smallRows) && bytes <= writes*l.smallBytes
}

// fitsInMutex returns errBehind if some parts are too many to deal with while all writers wait.
func (m *migration) fitsInMutex(parts []*part, l *limits) error {
	if !m.last && !l.areSmall(parts, smallWritesInMutex) {
		return errBehind
	}
	return nil
}

// convertRest puts converted parts in the place of all that others have written. t has the transaction's deletes and revisions.
func (c *commit) convertRest(tx *Tx, m *migration, t, own *table) error {
	if m == nil || m.steps == nil {
		return nil
	}
	if err := m.fitsInMutex(t.tails, &c.db.limits); err != nil {
		return err
	}
	revisions := map[uint64]*part{}
	for _, old := range m.foreignGroups(t, own) {
		if revisions[old.id] = m.revisions[old.revision()]; revisions[old.id] == nil {
			return errBehind
		}
		c.replayRevision(t, old, revisions[old.id], noRows)
	}
	t.swap(revisions)
	converter := m.converter(tx, t)
	for _, old := range t.tails {
		p, err := converter.tail(context.Background(), old, c.db.store.NewID())
		if err != nil {
			return err
		}
		deleted := t.deleted.get(old.id).rows
		t.replace([]*part{old}, []*part{p})
		c.addMove(old, &move{part: p.id, to: p.id, rows: p.rows})
		c.batch.DeleteSpan(store.Prefix(partPrefix(t.id, old.id)))
		c.batch.Set(partKey(t.id, p.id, headerRecord), encodeHeader(p))
		c.batch.Set(rowsKey(t.id, p.id, 0), encodeRows(p))
		if deleted != nil {
			c.delete(t, p.id, deleted, deleted)
		}
	}
	c.toCompact = append(c.toCompact, t.id)
	return nil
}

// noRows is what a revision has changed if it only converts.
var noRows = (*bitmap.Set)(nil).With(nil)

// checkRest holds the parts that no round has checked against the new constraints. t is the table as it will be committed.
func (c *commit) checkRest(tx *Tx, m *migration, t, own *table) error {
	if m == nil || m.added.none() {
		return nil
	}
	tx.noteKeys(t, m.added)
	return m.added.check(context.Background(), tx.reader(t), m.unchecked(t, own))
}

// conform returns the rows that a transaction has added, as a table of their own under the schema of head, which has the
// transaction's deletes and revisions. If a concurrent change of the schema refuses them, it is a conflict: another
// attempt then meets the new definition, and reports the fault.
func (tx *Tx) conform(head, own *table, added []*part) (mine *table, _ []*part, _ error) {
	mine = own.edited()
	mine.schema = head.schema
	steps, known := head.schema.conversionsSince(own.schema)
	constraints := head.schema.constraintsSince(own.schema)
	if len(added) == 0 && own.ownChanges.empty() || known && len(steps) == 0 && constraints.none() {
		return mine, added, nil
	}
	ctx, conflict := context.Background(), &ConflictError{own.name(), changedDefinition}
	if !known || (len(steps) > 0 || constraints.readsRows()) && rowsIn(added)+rowsIn(own.revisedParts()) > mostLateRows {
		return nil, nil, conflict
	}
	mine = newTable(own.id, head.schema)
	for _, p := range added {
		if len(steps) == 0 {
			mine.replace(nil, []*part{p})
			mine.setDeleted(p.id, own.deleted.get(p.id))
			continue
		}
		rows, err := converter{tx.reader(own), mine, steps}.liveRows(ctx, p, head.schema.allColumns(), nil)
		if err != nil || own.liveBytes(p) > tx.db.limits.tailBytes {
			return nil, nil, conflict
		}
		if len(rows) > 0 {
			tail := newTail(tx.db.store.NewID(), head.schema.layout, rows)
			tail.order = p.order
			mine.replace(nil, []*part{tail})
		}
	}
	added = mine.parts()
	err := errors.Join(constraints.check(ctx, tx.reader(mine), added), constraints.check(ctx, tx.reader(head), own.revisedParts()))
	for _, key := range constraints.keys {
		err = errors.Join(err, checkKeyAgainst(tx.reader(head), tx.reader(mine), key, added, skipNone))
	}
	if _, broken := errors.AsType[*ConstraintError](err); broken {
		err = conflict
	}
	return mine, added, err
}
