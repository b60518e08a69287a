package txn

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// This file lets a transaction's first statement wait for others that are changing the same rows. The transaction has
// seen nothing yet, so the statement can be undone and run again on a later snapshot, and no one can tell.

// A claim is what a transaction has changed of one table.
type claim struct {
	seq       uint64 // of its snapshot
	base, own *table
	// keys has the hashes of the keys that it looked for in vain, as an upsert does before it inserts them.
	keys []uint64
	// signature has a bit for each of those and for each changed position, modulo 64. Most pairs of claims share none.
	signature uint64
}

// mostClaimedKeys bounds the work for keys. Transactions that fight over one are small.
const mostClaimedKeys = 64

// noteAbsent remembers the keys that a lookup has not found.
func (h *handle) noteAbsent(keys *keyindex.Keys, rowIDs []int64) {
	tx := h.tx
	if len(keys.Rows) > mostClaimedKeys || h.workspace != &tx.main {
		return
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	absent := tx.main.absentKeys.get(h.table.id)
	before := len(absent)
	for i, row := range keys.Rows {
		if rowIDs[row] < 0 && len(absent) < mostClaimedKeys {
			absent = append(absent, keys.Hashes()[i])
		}
	}
	if len(absent) > before {
		tx.main.absentKeys = tx.main.absentKeys.with(h.table.id, absent)
	}
}

func (w *workspace) claims() (claims []claim) {
	for id := range w.changedTables.all() {
		c := claim{seq: w.base.seq, base: w.base.tables.get(id), own: w.tables.get(id), keys: w.absentKeys.get(id)}
		if c.base == nil || c.own == nil {
			continue
		}
		for _, hash := range c.keys {
			c.signature |= 1 << (hash % 64)
		}
		for _, rows := range c.rows {
			if c.signature |= rows.Signature(); c.signature == math.MaxUint64 {
				break
			}
		}
		if c.signature != 0 {
			claims = append(claims, c)
		}
	}
	return claims
}

// rows yields the rows of the snapshot that the transaction has deleted or revised, by part.
func (c *claim) rows(yield func(*part, *bitmap.Set) bool) {
	for _, changes := range [...]tree[uint64, *bitmap.Set]{c.own.ownDeletes, c.own.ownChanges} {
		for id, rows := range changes.all() {
			if p := c.base.part(id); p != nil && !yield(p, rows) {
				return
			}
		}
	}
}

func (c *claim) rowsOf(part uint64) *bitmap.Set {
	return c.own.ownDeletes.get(part).Union(c.own.ownChanges.get(part))
}

// overlaps reports whether two claims have a row or a key in common.
func (c *claim) overlaps(o *claim, moves *moves) bool {
	switch {
	case c.base.id != o.base.id, c.base.groups == o.base.groups && c.signature&o.signature == 0:
		return false
	case slices.ContainsFunc(c.keys, func(hash uint64) bool { return slices.Contains(o.keys, hash) }):
		return true
	case c.seq > o.seq:
		c, o = o, c
	}
	found, _ := c.findRows(moves, o.base, o.rowsOf)
	return found
}

// findRows looks for the claim's rows among some of a later version. It also reports whether a merge has dropped any,
// or a revision has changed any.
func (c *claim) findRows(moves *moves, later *table, among func(part uint64) *bitmap.Set) (found, dropped bool) {
	for p, rows := range c.rows {
		if now := later.part(p.id); now != nil && now.revision() == p.revision() {
			found = among(p.id).Intersects(rows)
		} else {
			positions := rows.AppendPositions(nil)
			now, kept := moves.follow(later, p, positions)
			set := among(now)
			found = kept && slices.ContainsFunc(positions, func(position uint16) bool { return set.Has(int(position)) })
			dropped = dropped || !kept
		}
		if found {
			break
		}
	}
	return found, dropped
}

// overlapsAny reports whether a locker has claimed a part of c.
func (o *locker) overlapsAny(c *claim, moves *moves) bool {
	for i := range o.claims {
		if c.overlaps(&o.claims[i], moves) {
			return true
		}
	}
	return false
}

// claim brings the transaction's claims up to date, and waits for no one.
func (tx *Tx) claim() {
	claims, l := tx.main.claims(), &tx.db.locks
	if claims == nil && tx.locker == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	me := l.entry(tx)
	me.claims, tx.claimedLate = claims, true
	me.settle()
}

// firstStatement runs a statement until no other transaction stands in the way of its commit, or until it has waited too long.
func (tx *Tx) firstStatement(ctx context.Context, run func() error) (err error) {
	settled := false
	defer func() {
		if !settled {
			tx.claim()
			tx.claimedLate = false
		}
	}()
	var repeated time.Duration // spent on running it again
	for again := (time.Time{}); ; again = time.Now() {
		if err := tx.runStatement(ctx, run); err != nil {
			return err
		}
		if !again.IsZero() {
			repeated += time.Since(again)
		}
		claims := tx.main.claims()
		if claims == nil || tx.noRetry.Load() || repeated > tx.lockTimeout {
			settled = claims == nil && tx.locker == nil
			return nil
		}
		settled, err = tx.claimOrWait(ctx, claims)
		if settled {
			return nil
		}
		tx.undoTo(savepoint{main: tx.main.untouched(), temp: tx.temp.untouched()})
		if gaveUp(err) {
			repeated = forever
		} else if err != nil {
			return err
		}
		tx.moveSnapshot()
	}
}

func (w *workspace) untouched() edits {
	if w.base == nil {
		return edits{}
	}
	return edits{state: w.base.state}
}

// claimOrWait makes some claims unless another transaction has them, or has had them since the snapshot. Then it
// returns false, when it is time to try again.
func (tx *Tx) claimOrWait(ctx context.Context, claims []claim) (claimed bool, err error) {
	l := &tx.db.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	me, table := l.entry(tx), claims[0].base.id
	if heir := l.other(me, func(o *locker) bool { return o.running(table) }); heir != nil && !me.isHeir && len(me.tables) == 0 {
		if err := l.wait(ctx, me, heir, untilSettled, table, tx.lockTimeout); err != nil && !gaveUp(err) {
			return false, err
		}
	}
	for i := range claims {
		c := &claims[i]
		if own := me.lockOn(c.base.id); own != nil && own.granted {
			continue
		}
		if holder := l.other(me, func(o *locker) bool { return o.lockOn(c.base.id) != nil || o.overlapsAny(c, &tx.db.main.moves) }); holder != nil {
			return false, l.wait(ctx, me, holder, inLine, c.base.id, tx.lockTimeout)
		}
	}
	// Holders leave only once their commits are visible, so no change of these rows can go unnoticed. Update runs a
	// transaction again anyway, which makes the search a waste.
	me.claims = claims
	if !tx.retried {
		l.mu.Unlock()
		outdated := tx.outdated(claims)
		l.mu.Lock()
		if outdated {
			me.claims, me.isHeir, me.heirOf = nil, true, table
			me.moveLine()
			return false, nil
		}
	}
	me.settle()
	return true, nil
}

// outdated reports whether a commit since the snapshot has already beaten one of some claims.
func (tx *Tx) outdated(claims []claim) bool {
	s := &tx.db.main
	visible := s.acquire()
	defer s.release(visible)
	return slices.ContainsFunc(claims, func(c claim) bool {
		now := visible.tables.get(c.base.id)
		if now == nil || now.schema.rules != c.base.schema.rules || now.schema.converted != c.base.schema.converted {
			return true
		}
		if now.writes == c.base.writes && now.expiries == c.base.expiries {
			return false
		}
		found, dropped := c.findRows(&s.moves, now, func(part uint64) *bitmap.Set { return now.deleted.get(part).rows })
		return found || dropped || c.keys != nil && checkNewKeys(tx.reader(now), tx.reader(c.own), c.base, c.own.partsFrom(c.base.nextOrder)) != nil
	})
}

// moveSnapshot starts a transaction that has seen and changed nothing over, on what is visible now.
func (tx *Tx) moveSnapshot() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	old := tx.main.base
	tx.main.open(&tx.db.main)
	tx.db.main.release(old)
	tx.read = tree[uint64, bool]{}
	tx.dictSnapshots.forget()
	for i := range tx.savepoints {
		tx.savepoints[i].main = tx.main.edits
	}
	tx.db.snapshotTimes.remove(tx.begun)
	tx.begun = tx.db.snapshotTimes.add()
}
