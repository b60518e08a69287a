package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// This file validates a transaction's edits against the head of a space, and repeats them there.
// Of a table, base is what the transaction began with, and own is what it made of that.

// What the winner of a conflict did.
const (
	changedDefinition = "changed its definition"
	changedRows       = "changed its rows"
	changedSameRow    = "changed or deleted the same row"
	wroteSameKey      = "wrote the same key"
)

// checkReads validates a serializable transaction.
func (c *commit) checkReads(tx *Tx) error {
	if !tx.options.Serializable {
		return nil
	}
	base := tx.main.base
	for id := range tx.read.all() {
		if then, now := base.tables.get(id), c.tables.get(id); then != nil && (now == nil || now.writes != then.writes) {
			return &ConflictError{then.name(), changedRows}
		}
	}
	if c.schemaVersion != base.schemaVersion {
		return &ConflictError{"catalog", changedDefinition}
	}
	return nil
}

func (c *commit) replay(tx *Tx, w *workspace) error {
	if err := c.replayEdits(tx, w); err != nil {
		return err
	}
	return c.checkDependencies(tx, w)
}

func (c *commit) replayEdits(tx *Tx, w *workspace) error {
	for id := range w.changedTables.all() {
		if err := c.replayTable(tx, w.base.tables.get(id), w.tables.get(id)); err != nil {
			return err
		}
	}
	if w.schemaVersion == w.base.schemaVersion {
		return nil
	}
	for key := range w.changedNames.all() {
		old := c.names.get(key)
		if old != w.base.names.get(key) {
			return &ConflictError{nameIn(key), changedDefinition}
		}
		c.replayName(key, old, w.names.get(key))
	}
	if c.schemaVersion == w.base.schemaVersion {
		c.schemaVersion = w.schemaVersion
		return nil
	}
	c.schemaVersion = lastSchemaVersion.Add(1)
	return c.checkReferences()
}

func (c *commit) replayName(key string, old, own object) {
	c.bind(key, own)
	if old.dictionary != nil && old != own {
		c.discardDictionary(old.dictionary)
	}
	c.noteDictionary(own.dictionary)
	c.replayCounter(old.definition, own.definition)
	switch {
	case c.batch == nil:
	case own.view != nil || own.dictionary != nil || own.definition != nil:
		c.batch.Set(nameRecordKey(key), appendObject(nil, own))
	case old.view != nil || old.dictionary != nil || old.definition != nil:
		c.batch.Delete(nameRecordKey(key))
	}
}

func (c *commit) noteDictionary(d *dictionary) {
	if c.dictionaries == nil {
		c.dictionaries = map[*dictionary]bool{}
	}
	c.dictionaries[d] = true
}

// checkReferences finds what two changes of different definitions can break between them.
func (c *commit) checkReferences() error {
	indexes := map[string]bool{}
	for _, t := range c.tables.all() {
		for _, col := range t.schema.columns {
			if d := col.dictionary; d != nil && !d.private() && c.names.get(dictionaryKey(d.name)).dictionary != d {
				return &ConflictError{d.name, "dropped or began to use it"}
			}
		}
		for _, name := range indexNames(t.schema.def) {
			if indexes[nameKey(name)] {
				return &ConflictError{name, "made an index of that name"}
			}
			indexes[nameKey(name)] = true
		}
	}
	return nil
}

// replayTable applies the difference between base and own to the head: the definition, the deletes, and then the
// new parts. The first committer wins, so each step fails if the head has changed what it touches.
func (c *commit) replayTable(tx *Tx, base, own *table) error {
	if base == nil {
		if own == nil {
			return nil
		}
		base = newTable(own.id, nil)
		c.tables = c.tables.with(own.id, base)
	}
	head := c.tables.get(base.id)
	if reason := definitionConflict(base, own, head); reason != "" {
		return &ConflictError{base.name(), reason}
	}
	if own == nil {
		c.dropTable(head)
		return nil
	}
	if err := c.checkRevisions(head, base, own); err != nil {
		return err
	}
	next := head.edited()
	if own.schema != base.schema {
		c.replaySchema(next, own.schema)
	}
	if err := c.replayDeletes(next, base, own); err != nil {
		return err
	}
	c.replayRevisions(next, own)
	m := tx.migrationOf(base, own)
	err := c.convertRest(tx, m, next, own)
	// The transaction's own rows, as the table is now defined.
	mine, added := own, own.partsFrom(base.nextOrder)
	if err == nil && own.schema != next.schema {
		mine, added, err = tx.conform(next, own, added)
	}
	if err != nil {
		return err
	}
	if head.writes != base.writes {
		if m != nil && m.added.readsRows() {
			if err := m.fitsInMutex(m.unchecked(next, own), &c.db.limits); err != nil {
				return err
			}
		}
		if err := checkNewKeys(tx.reader(next), tx.reader(mine), base, added); err != nil {
			return err
		}
	}
	if err := c.replayParts(next, tx.reader(mine), added); err != nil {
		return err
	}
	if head.writes != base.writes {
		if err := c.checkRest(tx, m, next, own); err != nil {
			return err
		}
	}
	switch removes := !own.ownDeletes.empty() || !own.ownChanges.empty(); {
	case removes && c.expires:
		next.expiries++
	case removes:
		next.writes, next.deletes = next.writes+1, next.deletes+1
	case len(added) > 0:
		next.writes++
	}
	c.logIdentities(next)
	c.setTable(next)
	return nil
}

func definitionConflict(base, own, head *table) (reason string) {
	switch {
	case head == nil:
		return "dropped, truncated or replaced it"
	case own != nil && own.schema == base.schema:
		if head.schema.rules != base.schema.rules {
			return changedDefinition
		}
	case head.schema != base.schema:
		return changedDefinition
	case head.writes != base.writes && (own == nil || own.schema.rules != base.schema.rules):
		return changedRows
	}
	return ""
}

// replaySchema stores a new definition, and frees what only the old one needed.
func (c *commit) replaySchema(t *table, s *schema) {
	old := t.schema
	t.schema = s
	if old != nil {
		c.forgetKeys(t.groups.list, slices.DeleteFunc(slices.Clone(old.keys), func(id uint64) bool { return slices.Contains(s.keys, id) }))
	}
	if c.batch == nil {
		return
	}
	c.batch.Set(tableKey(t.id, schemaRecord), appendSchema(nil, s))
	for _, col := range s.columns {
		c.noteDictionary(col.dictionary)
	}
	if old == nil {
		return
	}
	for i, col := range old.columns {
		if s.layout.find(old.layout, i) < 0 && col.dictionary.private() {
			c.discardDictionary(col.dictionary)
		}
	}
	for _, p := range t.groups.list {
		c.discardUnused(p, old, s)
		c.dropUnusedSynopses(t, p)
	}
	c.toCompact = append(c.toCompact, t.id)
}

func (c *commit) forgetKeys(parts []*part, keys []uint64) {
	db := c.db
	for _, id := range keys {
		c.retire(anyVersion, func() {
			for _, p := range parts {
				db.forgetKey(p, id)
			}
		})
	}
}

// discardUnused frees the segments of a row group for columns and keys that a schema has lost.
// If old is nil, none of them has been freed before.
func (c *commit) discardUnused(p *part, old, s *schema) {
	for slot := range p.layout.ids {
		if s.layout.find(p.layout, slot) < 0 && (old == nil || old.layout.find(p.layout, slot) >= 0) && !p.metas[slot].IsConstant() {
			c.discardColumn(p, slot)
			if members, ok := p.members[slot]; ok {
				first := p.segmentID(members.first)
				c.discardSegments(first.Group(), store.Obsolete{First: first, End: first + store.SegmentID(members.count)})
			}
		}
	}
	for _, key := range p.keys {
		if !slices.Contains(s.keys, key.id) && (old == nil || slices.Contains(old.keys, key.id)) && key.size > 0 {
			c.discardSegment(p.indexSegment(key))
		}
	}
}

// replayDeletes deletes the rows of base that the transaction deleted, wherever they are now.
func (c *commit) replayDeletes(t, base, own *table) error {
	for id, rows := range own.ownDeletes.all() {
		then, now := base.part(id), t.part(id)
		if then == nil {
			continue
		}
		if now != nil && now.revision() == then.revision() && t.deleted.get(id).rows == base.deleted.get(id).rows {
			c.delete(t, id, own.deleted.get(id).rows, rows)
			c.noteDeleted(now, rows)
			continue
		}
		positions := rows.AppendPositions(nil)
		if t.expiries != base.expiries {
			if positions = c.spareExpired(then, positions); len(positions) == 0 {
				continue
			}
		}
		id, err := c.followRows(t, then, positions)
		if err != nil {
			return err
		}
		rows = (*bitmap.Set)(nil).With(positions)
		c.delete(t, id, t.deleted.get(id).rows.With(positions), rows)
		c.noteDeleted(t.part(id), rows)
	}
	return nil
}

// delete makes all the deleted rows of a part, of which added are new.
func (c *commit) delete(t *table, part uint64, all, added *bitmap.Set) {
	commits := t.deleted.get(part).commits
	t.setDeleted(part, deletion{all, commits + 1})
	if c.batch == nil {
		return
	}
	slot := commits % deleteSlots
	if slot == 0 {
		added = all
	}
	data, _ := added.AppendBinary(nil) // writing to memory does not fail
	c.batch.Set(append(partKey(t.id, part, deleteRecord), byte(slot)), data)
	if t.needsCompaction(t.part(part), &c.db.limits) {
		c.toCompact = append(c.toCompact, t.id)
	}
}

// checkNewKeys looks for the keys of the transaction's rows among those committed since base.
func checkNewKeys(head, mine tableReader, base *table, added []*part) error {
	checked := func(p *part) bool {
		return !p.extensible() && (base.groups == head.table.groups || base.groups.find(p.id) != nil)
	}
	for key := range head.table.schema.keys {
		if err := checkKeyAgainst(head, mine, key, added, checked); err != nil {
			return err
		}
	}
	return nil
}

// checkKeyAgainst looks for one key of some parts of mine in head, outside the parts that skip names.
func checkKeyAgainst(head, mine tableReader, key int, added []*part, skip func(*part) bool) error {
	for _, p := range added {
		err := head.findRowsOf(context.Background(), mine.view(p), key, skip, func(*keyindex.Keys, int, int64) error {
			return &ConflictError{head.table.name(), wroteSameKey}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) replayParts(t *table, mine tableReader, added []*part) error {
	var large []*part
	for _, p := range added {
		if !p.extensible() {
			t.place(p)
			large = append(large, p)
		} else if err := c.extend(t, mine.view(p)); err != nil {
			return err
		}
	}
	if len(large) == 0 {
		return nil
	}
	c.replaceParts(t, nil, large)
	for _, p := range large {
		if deleted := mine.table.deleted.get(p.id).rows; deleted != nil {
			c.delete(t, p.id, deleted, deleted)
		}
	}
	return nil
}

// extend adds the live rows of a transaction's tail to the table's.
func (c *commit) extend(t *table, v *partView) error {
	p := v.part
	if v.deleted != nil || p.layout != t.schema.layout {
		rows, err := v.read(nil, t.schema.allColumns(), nil)
		if err != nil || len(rows) == 0 {
			return err
		}
		p = newTail(p.id, t.schema.layout, rows)
	}
	tail := t.extend(p, &c.db.limits, func(open *part) bool { return !c.space.sealing[open.id] })
	if c.batch == nil {
		return nil
	}
	if tail == p {
		c.batch.Set(partKey(t.id, p.id, headerRecord), encodeHeader(p))
		if len(t.tails) > 1 {
			c.toCompact = append(c.toCompact, t.id)
		}
	}
	c.batch.Set(rowsKey(t.id, tail.id, tail.rows-p.rows), encodeRows(p))
	return nil
}

// replaceParts is table.replace for added parts that are large, with its records.
func (c *commit) replaceParts(t *table, old, added []*part) {
	t.replace(old, added)
	for _, p := range added {
		c.place(p)
	}
	for _, p := range old {
		c.discard(p)
	}
	if c.batch == nil {
		return
	}
	for _, p := range old {
		c.batch.DeleteSpan(store.Prefix(partPrefix(t.id, p.id)))
	}
	for _, p := range added {
		c.batch.Set(partKey(t.id, p.id, headerRecord), encodeHeader(p))
		c.discardUnused(p, nil, t.schema)
		for _, g := range p.generationsIn(t.schema) {
			c.logEntries(g)
		}
	}
	c.toCompact = append(c.toCompact, t.id)
}

func (c *commit) logIdentities(t *table) {
	for i, col := range t.schema.columns {
		if col.identity != nil && c.batch != nil {
			c.batch.Set(identityKey(t.id, t.schema.layout.ids[i]), appendNumbers(nil, col.identity.last.Load()))
		}
	}
}

func indexNames(def *catalog.TableDef) (names []string) {
	for _, key := range def.Keys {
		if key.Name != "" {
			names = append(names, key.Name)
		}
	}
	for _, index := range def.Indexes {
		names = append(names, index.Name)
	}
	for _, index := range def.ExpressionIndexes {
		names = append(names, index.Name)
	}
	return names
}
