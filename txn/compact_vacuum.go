package txn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// VACUUM erases: when it ends, no file has a value that was deleted before it began. It rewrites each part that has such
// a value, with its statistics and indexes, renews each dictionary that has one, and then has the store rewrite the
// files of the old ones. Only others' work can prevent that, which it then reports.

// ErrNotErased reports that VACUUM has done all that it could, and that deleted values may still be on disk.
var ErrNotErased = sqlstate.ObjectInUse.New("deleted values may still be on disk")

const (
	// mostVacuumRounds bounds the passes that concurrent bulk updates can force.
	mostVacuumRounds = 3
	// releasePoll is how often VACUUM looks whether the snapshots that it waits for have ended.
	releasePoll = 2 * time.Millisecond
)

// Vacuum is Checkpoint, and also settles all row groups and drops all deleted rows and unused dictionary entries. It returns
// their space to the file system, but for what open transactions can still see or have encoded rows with.
func (db *DB) Vacuum(ctx context.Context) error {
	_, err := db.Erase(ctx, 0)
	return err
}

// Erase is Vacuum, and waits so long for older snapshots to end. If it cannot erase all, notErased is ErrNotErased with the reason.
func (db *DB) Erase(ctx context.Context, patience time.Duration) (notErased, err error) {
	if db.closed.Load() {
		return nil, ErrClosed
	}
	if db.readOnly {
		return nil, ErrOpenReadOnly
	}
	resource.MeterOf(ctx).Expect(db.untidyRows())
	overtaken := true
	for round := 0; overtaken && round < mostVacuumRounds; round++ {
		before := db.merger.overtaken.Load()
		if err := db.maintain(ctx, mergeAtVacuum); err != nil {
			return nil, err
		}
		overtaken = db.merger.overtaken.Load() != before
	}
	if err := db.main.settle(); err != nil {
		return nil, err
	}
	held, err := db.awaitRelease(ctx, patience)
	if err != nil {
		return nil, err
	}
	m := &db.merger
	err = m.alone(ctx, func() error { return cmp.Or(m.reclaim(), m.eraseGenerations(ctx), db.store.Compact(ctx)) })
	reason := ""
	switch {
	case err != nil:
		return nil, err
	case held:
		reason = "a transaction or a query that has been open for " + db.OldestSnapshot().Round(time.Millisecond).String() + " holds replaced data"
	case overtaken:
		reason = "updates kept rewriting the same row groups"
	case db.store.BackingUp():
		reason = "a running backup holds replaced files"
	default:
		return nil, nil
	}
	return sqlstate.ObjectInUse.Errorf("%w: %s; run VACUUM again afterwards", ErrNotErased, reason), nil
}

// awaitRelease waits until no snapshot or load holds what the commits so far have replaced, and reports whether one still does.
func (db *DB) awaitRelease(ctx context.Context, patience time.Duration) (held bool, _ error) {
	seq, deadline := db.main.visible.Load().seq, time.Now().Add(patience)
	var draining []*generation
	for _, use := range db.main.visible.Load().dictionaries() {
		draining = append(draining, slices.DeleteFunc(use.dictionary.allGenerations(), func(g *generation) bool { return !g.draining.Load() })...)
	}
	for {
		// A load that was open during the last pass may have committed codes of such a generation since.
		err := db.merger.drain(ctx, db.tableIDs(), mergeAtVacuum)
		if err == nil {
			err = db.merger.alone(ctx, db.merger.reclaim)
		}
		held = db.main.holdsGarbageUpTo(seq) || slices.ContainsFunc(draining, func(g *generation) bool { return !g.erased.Load() })
		if err != nil || !held || time.Now().After(deadline) {
			return held, err
		}
		time.Sleep(releasePoll)
	}
}

// hasDroppedColumn reports whether a part's header still has the statistics of one.
func (p *part) hasDroppedColumn(s *schema) bool {
	for slot := range p.layout.ids {
		if s.layout.find(p.layout, slot) < 0 {
			return true
		}
	}
	return false
}

// untidy reports whether VACUUM rewrites a part.
func (t *table) untidy(p *part) bool {
	return !p.sealed() || t.liveRows(p) < p.rows || !p.settled(t.schema) || p.hasDroppedColumn(t.schema)
}

func (db *DB) untidyRows() (rows int64) {
	for _, t := range db.main.visible.Load().tables.all() {
		for _, p := range t.parts() {
			if t.untidy(p) {
				rows += int64(p.rows)
			}
		}
	}
	return rows
}

func rowsIn(parts []*part) (rows int64) {
	for _, p := range parts {
		rows += int64(p.rows)
	}
	return rows
}
