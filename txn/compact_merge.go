package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
)

// A mergeGoal says how much rewriting is worth while.
type mergeGoal int

const (
	mergeTemporary    mergeGoal = iota // closed tails, and parts that are mostly deleted
	mergeInBackground                  // closed tails, row groups with many deletes, and small ones of like size
	mergeToSettle                      // row groups that have lasted, as planSettling picks them
	mergeAtClose                       // long tails
	mergeAllTails                      // mergeInBackground, and open tails too, to free memory
	mergeAtCheckpoint                  // that, and all neighbours that fit in one row group
	mergeAtVacuum                      // that, and every part that has a deleted row or is not settled
)

// roundGroups bounds the work between two commits of the merger, in full row groups.
const roundGroups = 16

// sealedAtCloseBytes is the size from which encoding a tail saves more than an sstable and a header take.
const sealedAtCloseBytes = 8 << 10

// needsCompaction reports whether enough of a part is deleted for a rewrite to pay.
func (t *table) needsCompaction(p *part, l *limits) bool {
	deleted := p.rows - t.liveRows(p)
	if p.sealed() {
		return 5*deleted >= p.rows
	}
	// Lookups of a key step over all its dead rows in a tail.
	return 2*deleted >= p.rows && 4*deleted >= l.smallRows
}

// wants reports whether a part should be rewritten even alone.
func (g mergeGoal) wants(t *table, p *part, l *limits) bool {
	switch {
	case g == mergeTemporary:
		return t.needsCompaction(p, l) || p.extensible() && p != t.openTail()
	case g == mergeAtClose:
		return !p.sealed() && (p.rows >= l.smallRows || p.bytes > sealedAtCloseBytes)
	case !p.sealed():
		return g >= mergeAllTails || p != t.openTail() || t.needsCompaction(p, l)
	case g == mergeAtVacuum && t.untidy(p):
		return true
	}
	return t.needsCompaction(p, l) || slices.ContainsFunc(t.schema.keys, func(id uint64) bool { return p.key(id) == nil })
}

// runs returns stretches of neighbouring parts, each of which should become one part or none. It is a size-tiered
// policy: going from the newest part to the oldest, a run takes in a neighbour of up to twice its own size.
func (g mergeGoal) runs(t *table, l *limits) (runs [][]*part) {
	parts := t.parts()
	usable := func(p *part) bool {
		return (g >= mergeAtCheckpoint || !p.unreadable.Load()) && (p.sealed() && g != mergeAtClose || g.wants(t, p, l))
	}
	for end := len(parts); end > 0; {
		start := end - 1
		last := parts[start]
		rows, bytes := t.liveRows(last), t.liveBytes(last)
		for ; start > 0 && rows > 0 && usable(last); start-- {
			p := parts[start-1]
			live := t.liveRows(p)
			// Joining only parts of like size rewrites a row a few times at most.
			tooLarge := g < mergeAtCheckpoint && live > 2*rows && !g.wants(t, p, l)
			if !usable(p) || live == 0 || tooLarge || rows+live > l.groupRows || bytes+t.liveBytes(p) > l.groupBytes {
				break
			}
			rows, bytes = rows+live, bytes+t.liveBytes(p)
		}
		if end-start > 1 || g.wants(t, last, l) && (rows == 0 || usable(last)) {
			runs = append(runs, parts[start:end])
		}
		end = start
	}
	slices.Reverse(runs)
	return runs
}

// A merge is the rewriting of one run.
type merge struct {
	table    *table // as it was when the merge began
	old, new []*part
	places   []uint16 // as sortRows gives them
}

// planMerges picks the merges of one round, and closes their tails. It returns the tables that it
// has not reached.
func (db *DB) planMerges(s *space, tables []uint64, goal mergeGoal) (merges []*merge, rest []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealing = map[uint64]bool{}
	rows := 0
	for i, id := range tables {
		t := s.head.tables.get(id)
		if t == nil {
			continue
		}
		for _, run := range goal.runs(t, &db.limits) {
			if rows >= roundGroups*db.limits.groupRows {
				return merges, tables[i:]
			}
			merges = append(merges, &merge{table: t, old: run})
			for _, p := range run {
				s.sealing[p.id] = true
				rows += t.liveRows(p)
			}
		}
	}
	return merges, nil
}

// mergeTables rewrites what a goal asks for. One call at a time may work on a space of temporary tables.
func (db *DB) mergeTables(ctx context.Context, s *space, tables []uint64, goal mergeGoal) (err error) {
	defer resource.Recover(&err)
	// Busy writers could keep the last table going for ever, and what they add is not owed.
	for rounds := db.roundsFor(s, tables); len(tables) > 0 && rounds > 0 && err == nil; rounds-- {
		tables, err = db.mergeRound(ctx, s, goal, func() ([]*merge, []uint64) { return db.planMerges(s, tables, goal) })
	}
	return err
}

func (db *DB) roundsFor(s *space, tables []uint64) int {
	visible, parts := s.visible.Load(), 1
	for _, id := range tables {
		if t := visible.tables.get(id); t != nil {
			parts += len(t.groups.list) + len(t.tails)
		}
	}
	return parts
}

// mergeRound makes and commits the merges that plan picks, and returns the tables that it has not reached.
func (db *DB) mergeRound(ctx context.Context, s *space, goal mergeGoal, plan func() ([]*merge, []uint64)) (rest []uint64, err error) {
	if !s.temporary {
		if err := db.merger.working.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer db.merger.working.Release(1)
	}
	defer s.release(s.acquire())
	merges, rest := plan()
	if len(merges) == 0 {
		return rest, nil
	}
	l, adopted := db.newLoad(s.temporary), false
	defer func() {
		s.mu.Lock()
		s.sealing = nil
		s.mu.Unlock()
		if !adopted {
			l.abandon()
		}
	}()
	workers := db.threads
	l.settles = goal == mergeToSettle || goal == mergeAtVacuum
	if goal == mergeInBackground || goal == mergeToSettle {
		workers = 1
	}
	if err = l.rewriteAll(ctx, workers, merges); err == nil {
		adopted, err = db.commitMerges(s, merges, l)
	}
	return rest, err
}

// mergesAtOnce returns how many of some merges fit in memory together; at least one.
func (l *load) mergesAtOnce(merges []*merge) int {
	largest := 1
	for _, m := range merges {
		bytes := 0
		for _, p := range m.old {
			bytes += m.table.liveBytes(p)
		}
		largest = max(largest, bytes)
	}
	if l.settles {
		largest *= settleRoom
	}
	return max(l.db.limits.mergeBytes/largest, 1)
}

// rewriteAll makes the new parts of some merges, and finishes the load.
func (l *load) rewriteAll(ctx context.Context, workers int, merges []*merge) error {
	err := resource.ForEach(ctx, min(workers, l.mergesAtOnce(merges)), len(merges), func(_, task int) (err error) {
		if l.settles {
			defer resource.BeginUpkeep().GiveWay(ctx)
		}
		m := merges[task]
		m.new, m.places, err = l.rewrite(tableReader{l.db, m.table, new(dictSnapshots)}, m.old)
		resource.MeterOf(ctx).Advance(rowsIn(m.old))
		return err
	})
	if err != nil {
		return err
	}
	return l.finish()
}

func (db *DB) commitMerges(s *space, merges []*merge, l *load) (adopted bool, err error) {
	entries := map[*generation]newEntries{}
	for _, m := range merges {
		if err := entriesFor(m.table, m.new, entries, 1); err != nil {
			return false, err
		}
	}
	build := func(c *commit) error {
		c.entries = entries
		for _, m := range merges {
			c.applyMerge(m)
		}
		c.adopt([]*load{l})
		return nil
	}
	s.mu.Lock()
	if !s.temporary {
		return db.commitLocked(build)
	}
	defer s.mu.Unlock()
	c := db.newCommit(s)
	err = build(c)
	s.publish(c.advance())
	return true, err
}

// applyMerge swaps the parts, and carries over the deletes that were committed meanwhile. It gives way to a bulk update,
// and to a change of a column's type.
func (c *commit) applyMerge(m *merge) {
	head := c.tables.get(m.table.id)
	if head == nil || slices.ContainsFunc(m.old, func(p *part) bool { return head.part(p.id) == nil || head.part(p.id).revision() != p.revision() }) {
		c.db.merger.overtaken.Add(1)
		return
	}
	var carried []uint16
	first := 0
	for _, p := range m.old {
		if len(m.new) == 0 {
			break
		}
		then := m.table.deleted.get(p.id).rows
		moved := &move{part: m.new[0].id, to: m.new[0].id, rows: p.rows, first: first, dropped: then.AppendPositions(nil), places: m.places}
		if now := head.deleted.get(p.id).rows; now != then {
			since := slices.DeleteFunc(now.AppendPositions(nil), func(position uint16) bool { return then.Has(int(position)) })
			moved.translate(since)
			carried = append(carried, since...)
		}
		c.addMove(p, moved)
		first += m.table.liveRows(p)
	}
	t := head.edited()
	c.replaceParts(t, m.old, m.new)
	if len(carried) > 0 {
		deleted := (*bitmap.Set)(nil).With(carried)
		c.delete(t, m.new[0].id, deleted, deleted)
	}
	c.setTable(t)
	c.db.merges.Add(1)
}
