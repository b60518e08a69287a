package db

import (
	"context"
	"time"

	"github.com/cairn/cairn/query/engine"
)

// vacuumPatience is how long a plain VACUUM waits for older snapshots, so that short statements do not keep it from erasing.
const vacuumPatience = 50 * time.Millisecond

// Vacuum erases deleted rows and unused dictionary entries, and returns their space to the file system. If an open
// snapshot keeps some on disk, it tells the Logger and succeeds. Use Erase to be sure.
func (d *DB) Vacuum(ctx context.Context) error {
	return d.do(ctx, func(ctx context.Context) error {
		_, err := d.vacuum(ctx, vacuumPatience)
		return err
	})
}

// Erase is Vacuum, but waits for older snapshots for as long as Options.LockTimeout. If it returns nil, no file of the
// database holds a value that was deleted before the call. If one may, the error is ErrNotErased.
func (d *DB) Erase(ctx context.Context) error {
	_, err := d.Exec(ctx, "VACUUM (ERASE)")
	return err
}

func (d *DB) vacuum(ctx context.Context, patience time.Duration) (notErased, err error) {
	if err := d.upkeep.expireAll(ctx); err != nil {
		return nil, err
	}
	if notErased, err = d.store.Erase(ctx, patience); notErased != nil {
		d.options.Logger.Warn(notErased.Error())
	}
	if err == nil {
		d.upkeep.updateRollups(ctx, 0)
	}
	return notErased, err
}

// checkpoint runs CHECKPOINT or VACUUM.
func (j *job) checkpoint(s *engine.Checkpoint) error {
	d := j.conn.db
	if !s.Vacuum {
		if err := d.upkeep.expireAll(j.ctx); err != nil {
			return err
		}
		if err := d.store.Checkpoint(j.ctx); err != nil {
			return err
		}
		d.upkeep.updateRollups(j.ctx, 0)
		return nil
	}
	patience := vacuumPatience
	if s.Erase {
		patience = j.conn.lockTimeout()
	}
	notErased, err := d.vacuum(j.ctx, patience)
	switch {
	case notErased == nil:
		return err
	case s.Erase:
		return notErased
	}
	j.notes = append(j.notes, notErased.Error())
	return nil
}
