package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/txn/internal/store"
)

// This file commits the revisions that table_revision.go makes. Conflicts stay a matter of rows: a revision is a
// move that leaves each row in its place and drops the changed ones, so a concurrent writer of those loses.

// An overtakenError says that a merge or another bulk update has rewritten row groups since a transaction
// revised them. That is no conflict. The transaction moves those rows, as a small update does, and commits again.
type overtakenError struct {
	table uint64
	parts []uint64
}

func (*overtakenError) Error() string { return "row groups were rewritten during an update" }

// checkRevisions validates those of a transaction against the head, before its deletes are there.
func (c *commit) checkRevisions(head, base, own *table) error {
	var overtaken []uint64
	for id, changed := range own.ownChanges.all() {
		then, now := base.part(id), head.part(id)
		if now == then && head.deleted.get(id).rows == base.deleted.get(id).rows {
			continue
		}
		positions := changed.AppendPositions(nil)
		if head.expiries != base.expiries {
			positions = c.space.moves.withoutExpired(then, positions, false)
		}
		if _, err := c.followRows(head, then, positions); err != nil && len(positions) > 0 {
			return err
		}
		if now != then || len(positions) < changed.Count() {
			overtaken = append(overtaken, id)
		}
	}
	if overtaken != nil {
		return &overtakenError{base.id, overtaken}
	}
	return nil
}

// followRows returns the part of t that has some rows of an earlier one, and changes their positions to those there.
// It is a conflict if one of them has been changed or deleted.
func (c *commit) followRows(t *table, p *part, positions []uint16) (part uint64, _ error) {
	part, found := c.space.moves.follow(t, p, positions)
	deleted := t.deleted.get(part).rows
	if !found || slices.ContainsFunc(positions, func(position uint16) bool { return deleted.Has(int(position)) }) {
		return 0, &ConflictError{t.name(), changedSameRow}
	}
	return part, nil
}

// replayRevisions puts a transaction's revisions in the place of the row groups that they were made from.
func (c *commit) replayRevisions(t, own *table) {
	if own.ownChanges.empty() {
		return
	}
	revisions := map[uint64]*part{}
	for id, changed := range own.ownChanges.all() {
		revisions[id] = own.part(id)
		c.replayRevision(t, t.part(id), revisions[id], changed)
	}
	t.swap(revisions)
	c.toCompact = append(c.toCompact, t.id)
}

// replayRevision does all that putting p in the place of old takes, but for the swap in t.
func (c *commit) replayRevision(t *table, old, p *part, changed *bitmap.Set) {
	c.place(p)
	c.addMove(old, &move{to: p.revision(), part: p.id, rows: p.rows, changed: changed})
	c.batch.Set(partKey(t.id, p.id, headerRecord), encodeHeader(p))
	c.discardSuperseded(old, p)
	c.discardUnused(p, nil, t.schema)
	c.carrySynopses(t, old, p)
	for _, g := range p.generationsIn(t.schema) {
		c.logEntries(g)
	}
	for key := range old.heldKeys.all {
		c.forgetKeys([]*part{old}, []uint64{key})
	}
}

// discardSuperseded frees the segments of a revision that a later one neither shares nor refers to.
func (c *commit) discardSuperseded(old, next *part) {
	shared := make(map[store.SegmentID]bool, len(next.segments))
	for _, id := range next.segments {
		shared[id] = true
	}
	for slot := range old.metas {
		if id := old.segmentID(slot); !shared[id] && !old.metas[slot].IsConstant() {
			c.discardColumn(old, slot)
		}
		for _, r := range old.metas[slot].References {
			if id := old.referenceID(r.Slot); !shared[id] && !next.refersTo(id) {
				c.discardSegment(id)
			}
		}
	}
}

// discardColumn leaves a segment in the store if another is coded against it.
func (c *commit) discardColumn(p *part, slot int) {
	db, id := c.db, p.segmentID(slot)
	if !p.refersTo(id) {
		c.discardSegments(id.Group(), store.Obsolete{First: id, End: id + 1})
	}
	c.retire(id.Group(), func() {
		db.cache.Forget(id)
		p.releaseGeneration(slot)
	})
}

func (c *commit) discardSegment(id store.SegmentID) {
	db := c.db
	c.discardSegments(id.Group(), store.Obsolete{First: id, End: id + 1})
	c.retire(id.Group(), func() { db.cache.Forget(id) })
}

// discardOwnRevision frees what a transaction wrote for a revision that it did not commit, because
// it revised the row group again, moved the rows or dropped the table. kept is what it did commit, or nil.
func (c *commit) discardOwnRevision(p, kept *part) {
	for slot := range p.metas {
		id := p.segments[slot]
		if id.Group() == p.revised && !p.metas[slot].IsConstant() && (kept == nil || !slices.Contains(kept.segments, id)) {
			c.discardColumn(p, slot)
		}
	}
	c.db.forgetHeldKeys(p)
}

// carrySynopses hands those of the columns that have not changed on to a revision. The merger builds the others anew.
func (c *commit) carrySynopses(t *table, old, p *part) {
	s := t.schema
	for _, indexed := range s.indexedColumns() {
		id := s.synopsisID(indexed)
		switch stored := old.synopses.load(id); {
		case stored == nil:
		case old.segmentID(old.slot(s, indexed.index)) == p.segmentID(p.slot(s, indexed.index)):
			p.synopses.values.Store(id, stored)
		default:
			c.batch.Delete(synopsisKey(t.id, p.id, id))
			c.discardSynopsis(old, stored)
		}
	}
}

// commitMain commits to the main space, as often as revisions are overtaken. Each time there are fewer of them.
// It also tries again while a migration is behind.
func (tx *Tx) commitMain(ctx context.Context) error {
	for round := 0; ; round++ {
		if err := tx.catchUp(ctx, round); err != nil {
			return err
		}
		err := tx.tryCommitMain(ctx)
		if errors.Is(err, errBehind) {
			continue
		}
		overtaken, ok := errors.AsType[*overtakenError](err)
		if !ok {
			return err
		}
		if err := tx.moveChangedRows(ctx, overtaken); err != nil {
			return err
		}
	}
}

// moveChangedRows turns some revisions into deletes and new row groups.
func (tx *Tx) moveChangedRows(ctx context.Context, overtaken *overtakenError) error {
	w := &tx.main
	base, own := w.base.tables.get(overtaken.table), w.tables.get(overtaken.table)
	t, onlyChanged := own.edited(), own.edited()
	originals := map[uint64]*part{}
	var merges []*merge
	for _, id := range overtaken.parts {
		p, changed, deleted := own.part(id), own.ownChanges.get(id), own.deleted.get(id).rows
		originals[id], t.ownChanges = base.part(id), t.ownChanges.without(id)
		if changed.Count() == 0 {
			continue // it was only converted
		}
		onlyChanged.setDeleted(id, deletion{rows: changed.Complement(p.rows).Union(deleted)})
		t.setDeleted(id, deletion{rows: deleted.Union(changed)})
		t.ownDeletes = t.ownDeletes.with(id, t.ownDeletes.get(id).Union(changed))
		merges = append(merges, &merge{table: onlyChanged, old: []*part{p}})
	}
	if err := tx.newLoad(ctx, false).rewriteAll(ctx, tx.db.threads, merges); err != nil {
		return err
	}
	t.swap(originals)
	var added []*part
	for _, m := range merges {
		for _, p := range m.new {
			t.place(p)
			added = append(added, p)
		}
	}
	t.replace(nil, added)
	w.setTable(t)
	return nil
}
