package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A statement holds back its writes until it ends, so that it never reads them.
type statement struct {
	writes                   []*tableWrites
	mainAtStart, tempAtStart state
	// cascaded has, for a foreign key with an action, the version of the parent whose deletes have been acted on.
	cascaded map[linkID]*table
}

type tableWrites struct {
	workspace *workspace
	table     uint64
	deletes   map[uint64]*positionSet
	parts     []*part
	revised   map[uint64]revisedPart // empty while the revision is being made
}

// deletesOf starts the deletes of a part that has none yet.
func (w *tableWrites) deletesOf(part uint64) *positionSet {
	if w.deletes == nil {
		w.deletes = map[uint64]*positionSet{}
	}
	w.deletes[part] = new(positionSet)
	return w.deletes[part]
}

// A positionSet collects positions in a part: as a list while they are few, then as a mask.
type positionSet struct {
	few   []uint16
	many  bitmap.Mask
	whole bool // all the part's live rows, whatever the two above have
}

const fewPositions = 32

// add reports whether a position is new.
func (s *positionSet) add(position uint16) bool {
	if s.whole {
		return false
	}
	if s.many == nil {
		if slices.Contains(s.few, position) {
			return false
		}
		if s.few = append(s.few, position); len(s.few) > fewPositions {
			s.many = bitmap.New(1 << positionBits)
			for _, p := range s.few {
				s.many.Set(int(p))
			}
		}
		return true
	}
	isNew := !s.many.Has(int(position))
	s.many.Set(int(position))
	return isNew
}

func (s *positionSet) list() []uint16 {
	if s.many == nil {
		return s.few
	}
	positions := make([]uint16, s.many.Count())
	simd.Positions(positions, s.many, 0)
	return positions
}

// writable returns an error unless the transaction may write now. The caller holds mu.
func (tx *Tx) writable() error {
	switch err := tx.usable(); {
	case err != nil:
		return err
	case tx.options.ReadOnly:
		return ErrReadOnly
	case tx.statement == nil:
		return errNoStatement
	}
	return nil
}

// writableThrough is writable for one table. The caller holds mu.
func (tx *Tx) writableThrough(h *handle) error {
	if tx.db.readOnly && h.workspace == &tx.main {
		return ErrOpenReadOnly
	}
	return tx.writable()
}

// writesTo returns the running statement's writes to a table. The caller holds mu.
func (tx *Tx) writesTo(h *handle) (*tableWrites, error) {
	if err := tx.writableThrough(h); err != nil {
		return nil, err
	}
	for _, writes := range tx.statement.writes {
		if writes.table == h.table.id {
			return writes, nil
		}
	}
	writes := &tableWrites{workspace: h.workspace, table: h.table.id}
	tx.statement.writes = append(tx.statement.writes, writes)
	return writes, nil
}

func (tx *Tx) finishStatement(ctx context.Context) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.usable(); err != nil {
		return err
	}
	if tx.db.readOnly && tx.main.changed() {
		return ErrOpenReadOnly
	}
	if err := tx.applyWrites(ctx); err != nil {
		return err
	}
	if err := tx.checkDependencies(ctx); err != nil {
		return err
	}
	for _, writes := range tx.statement.writes {
		if err := tx.compactOwnTail(writes.workspace, writes.table); err != nil {
			return err
		}
		if err := tx.sealOwnTails(writes.workspace, writes.table); err != nil {
			return err
		}
	}
	return tx.chargeOwnTails()
}

// chargeOwnTails refuses to pass the memory limit only with temporary rows, since the merger frees
// the open tails of other tables.
func (tx *Tx) chargeOwnTails() error {
	bytes := tx.ownTailCost()
	if bytes > tx.MemoryBytes() && tx.temp.ownTailBytes() > 0 {
		if err := tx.db.memory.Need(bytes - tx.MemoryBytes()); err != nil {
			return err
		}
	}
	tx.charge(bytes)
	return nil
}

func (tx *Tx) ownTailCost() int64 {
	return resource.HeapCost(tx.main.ownTailBytes() + tx.temp.ownTailBytes())
}

func (w *workspace) ownTailBytes() (bytes int) {
	for id := range w.changedTables.all() {
		if t := w.tables.get(id); t != nil {
			bytes += t.tailBytesFrom(w.firstOwnOrder(id))
		}
	}
	return bytes
}

// applyWrites makes the statement's writes so far part of the transaction. The caller holds mu.
func (tx *Tx) applyWrites(ctx context.Context) error {
	for _, writes := range tx.statement.writes {
		w, added := writes.workspace, writes.parts
		t := w.tables.get(writes.table)
		if t == nil || len(writes.deletes) == 0 && len(added) == 0 && len(writes.revised) == 0 {
			continue
		}
		t = t.edited()
		t.applyRevisions(writes.revised)
		for id, set := range writes.deletes {
			if err := ctx.Err(); err != nil {
				return err
			}
			if set.whole {
				t.deleteWhole(id)
				continue
			}
			positions := set.list()
			t.setDeleted(id, deletion{rows: t.deleted.get(id).rows.With(positions)})
			t.ownDeletes = t.ownDeletes.with(id, t.ownDeletes.get(id).With(positions))
		}
		if err := tx.addParts(ctx, t, added, w.firstOwnOrder(t.id)); err != nil {
			return err
		}
		w.setTable(t)
		writes.parts, writes.deletes, writes.revised = nil, nil, nil
	}
	return nil
}

// deleteWhole deletes the live rows of a part in a transaction's copy of the table.
func (t *table) deleteWhole(id uint64) {
	rows := t.part(id).rows
	t.ownDeletes = t.ownDeletes.with(id, t.ownDeletes.get(id).Union(t.deleted.get(id).rows.Complement(rows)))
	t.setDeleted(id, deletion{rows: (*bitmap.Set)(nil).Complement(rows)})
}

// addParts checks the keys of new parts on a trial copy of the table, and then appends them: small ones to the
// transaction's own tail, and large ones as they are.
func (tx *Tx) addParts(ctx context.Context, t *table, added []*part, firstOwn uint64) error {
	if len(added) == 0 {
		return nil
	}
	if len(t.schema.keys) > 0 {
		trial := t.edited()
		for _, p := range added {
			trial.place(p)
		}
		trial.replace(nil, added)
		for key := range t.schema.keys {
			if err := tx.reader(trial).checkUnique(ctx, key, added); err != nil {
				return err
			}
		}
	}
	var large []*part
	for _, p := range added {
		if p.extensible() {
			t.extend(p, &tx.db.limits, func(open *part) bool { return open.order >= firstOwn })
		} else {
			t.place(p)
			large = append(large, p)
		}
	}
	if len(large) > 0 {
		t.replace(nil, large)
	}
	return nil
}

// sealOwnTails encodes the transaction's tails that are full, so that many small statements take
// no more memory than one large one.
func (tx *Tx) sealOwnTails(w *workspace, table uint64) error {
	t := w.tables.get(table)
	if t == nil {
		return nil
	}
	for _, tail := range t.tails {
		if tail.order < w.firstOwnOrder(table) || tail == t.openTail() {
			continue
		}
		l := tx.db.newLoad(w.space.temporary)
		tx.made.loads = append(tx.made.loads, l)
		sealed, _, err := l.rewrite(tx.reader(t), []*part{tail})
		if err == nil {
			err = l.finish()
		}
		if err != nil {
			return err
		}
		t = t.edited()
		t.replace([]*part{tail}, sealed)
		t.ownDeletes = t.ownDeletes.without(tail.id)
		w.setTable(t)
	}
	return nil
}
