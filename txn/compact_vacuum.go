package txn

import (
	"context"

	"github.com/cairn/cairn/internal/resource"
)

// Vacuum is Checkpoint, and also settles all row groups and drops all deleted rows and unused dictionary entries. It returns
// their space to the file system, but for what open transactions can still see or have encoded rows with.
func (db *DB) Vacuum(ctx context.Context) error {
	if db.closed.Load() {
		return ErrClosed
	}
	if db.readOnly {
		return ErrOpenReadOnly
	}
	resource.MeterOf(ctx).Expect(db.untidyRows())
	if err := db.maintain(ctx, mergeAtVacuum); err != nil {
		return err
	}
	if err := db.main.settle(); err != nil {
		return err
	}
	return db.store.Compact(ctx)
}

// untidyRows counts the rows of the tails, and of the row groups that have deletes or are not settled.
func (db *DB) untidyRows() (rows int64) {
	for _, t := range db.main.visible.Load().tables.all() {
		for _, p := range t.parts() {
			if !p.sealed() || t.liveRows(p) < p.rows || !p.settled(t.schema) {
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
