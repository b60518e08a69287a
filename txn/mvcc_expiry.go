package txn

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/bitmap"
)

// This file keeps expiry from failing writers. An expiry is a transaction that deletes rows, but commits as if it came
// after all that are open: it counts as no write, and the first of them to update or delete an expired row is not held
// to that row. An update then adds its new row, which expires in its turn if it is due.
//
// That would be wrong for an expiry that also adds rows, as it does for ON DELETE SET NULL or the totals of a rollup,
// since they stand for the old ones. Such an expiry commits like any transaction, and yields to those that have its rows.

// ErrExpiryYields reports that an expiry has not committed, because an open transaction would have lost to it.
var ErrExpiryYields = errors.New("an open transaction has changed rows that are due to expire")

// checkExpiry validates an expiry, and decides how it commits.
func (c *commit) checkExpiry(tx *Tx) error {
	w := &tx.main
	if c.schemaVersion != w.base.schemaVersion { // the TTL may be longer now
		return &ConflictError{"catalog", changedDefinition}
	}
	c.expires = true
	for id := range w.changedTables.all() {
		c.expires = c.expires && len(w.tables.get(id).partsFrom(w.firstOwnOrder(id))) == 0
	}
	if c.expires {
		return nil
	}
	claims, l := w.claims(), &c.db.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range claims {
		if l.other(tx.locker, func(o *locker) bool { return o.overlapsAny(&claims[i], &c.space.moves) }) != nil {
			return ErrExpiryYields
		}
	}
	return nil
}

// noteDeleted remembers the rows of a part that the commit deletes, if it is an expiry.
func (c *commit) noteDeleted(p *part, rows *bitmap.Set) {
	if !c.expires {
		return
	}
	ms := &c.space.moves
	c.onSuccess = append(c.onSuccess, func() {
		ms.mu.Lock()
		defer ms.mu.Unlock()
		ms.addExpired(p.revision(), rows)
	})
}

func (ms *moves) addExpired(revision uint64, rows *bitmap.Set) {
	if ms.expired == nil {
		ms.expired = map[uint64]*bitmap.Set{}
	}
	ms.expired[revision] = ms.expired[revision].Union(rows)
}

// spareExpired returns those of some rows of an earlier part that have not expired since. If the commit succeeds, the
// others no longer count as expired, so a second writer of one loses to this.
func (c *commit) spareExpired(p *part, positions []uint16) []uint16 {
	ms := &c.space.moves
	rest := ms.withoutExpired(p, positions, false)
	if len(rest) < len(positions) {
		c.onSuccess = append(c.onSuccess, func() { ms.withoutExpired(p, positions, true) })
	}
	return rest
}

// withoutExpired follows rows through their moves, and leaves out each where it is found expired. With take it unmarks them.
func (ms *moves) withoutExpired(p *part, positions []uint16, take bool) []uint16 {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if len(ms.expired) == 0 {
		return positions
	}
	rest, moved := slices.Clone(positions), slices.Clone(positions)
	for revision := p.revision(); ; {
		expired, kept := ms.expired[revision], 0
		var met []uint16
		for i, position := range moved {
			if expired.Has(int(position)) {
				met = append(met, position)
			} else {
				rest[kept], moved[kept], kept = rest[i], position, kept+1
			}
		}
		rest, moved = rest[:kept], moved[:kept]
		if take && met != nil {
			ms.expired[revision] = expired.Complement(bitmap.MaxSetRows).With(met).Complement(bitmap.MaxSetRows)
		}
		m := ms.from[revision]
		if m == nil || !m.translate(moved) {
			return rest
		}
		revision = m.to
	}
}

// retireExpired forgets the expired rows of a part that is gone, once no snapshot sees it.
func (c *commit) retireExpired(p *part) {
	ms := &c.space.moves
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.expired[p.revision()] == nil {
		return
	}
	c.retire(p.revision(), func() {
		ms.mu.Lock()
		defer ms.mu.Unlock()
		ms.passExpiredBack(p.revision())
	})
}

// passExpiredBack hands the marks of a part to the earlier parts that its rows came from. The caller holds mu.
func (ms *moves) passExpiredBack(revision uint64) {
	expired := ms.expired[revision]
	if expired == nil {
		return
	}
	delete(ms.expired, revision)
	for _, earlier := range ms.into[revision] {
		m := ms.from[earlier]
		var rows []uint16
		for row := range m.rows {
			if position := []uint16{uint16(row)}; m.translate(position) && expired.Has(int(position[0])) {
				rows = append(rows, uint16(row))
			}
		}
		if rows != nil {
			ms.addExpired(earlier, (*bitmap.Set)(nil).With(rows))
		}
	}
}
