package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
)

const (
	// insertDeadline is the longest that a schema change may hold an insert up.
	insertDeadline = 100 * time.Millisecond

	migrateWriters, migrateBatch, migratePeriod = 4, 50, 10 * time.Millisecond
	// insertCoded suits each type that the columns take. Codes are unique, and in no order.
	insertCoded = `INSERT INTO events (id, code, amount, note)
		SELECT i, (i * 2654435761 % 4294967311)::VARCHAR, i % 1000, 'note ' || i % 5000 FROM range($1, $2) r(i)`
)

// Each of the migrations is made twice, and undone in between.
var migrations = []struct{ change, undo string }{
	{"ALTER TABLE events ALTER code TYPE BIGINT", "ALTER TABLE events ALTER code TYPE VARCHAR"},
	{"ALTER TABLE events ALTER amount TYPE DECIMAL(12, 2)", "ALTER TABLE events ALTER amount TYPE INTEGER"},
	{"ALTER TABLE events ALTER note SET NOT NULL", "ALTER TABLE events ALTER note DROP NOT NULL"},
	{"CREATE UNIQUE INDEX by_code ON events (code)", "DROP INDEX by_code"},
	{"CREATE UNIQUE INDEX by_code ON events (lower(code)) WHERE amount > 0", "DROP INDEX by_code"},
	{"ALTER TABLE events ADD CONSTRAINT small CHECK (amount < 1000)", "ALTER TABLE events DROP CONSTRAINT small"},
	{"ALTER TABLE events ADD twice INTEGER AS (amount * 2) STORED", "ALTER TABLE events DROP twice"},
}

// An ingest adds events at a steady rate, and times its inserts.
type ingest struct {
	store *db.DB
	rows  atomic.Int64

	mu      sync.Mutex
	inserts int
	longest time.Duration
}

// runMigrate changes a table's types and constraints while it is being written.
func runMigrate(ctx context.Context, s *setup) error {
	return using(ctx, s.path("db"), nil, func(store *db.DB) error {
		in := &ingest{store: store}
		_, err := store.Exec(ctx, "CREATE TABLE events (id BIGINT PRIMARY KEY, code VARCHAR, amount INTEGER, note VARCHAR)")
		if err != nil {
			return err
		}
		if err := in.insert(ctx, int64(s.scaled(2_500_000))); err != nil {
			return err
		}
		var done atomic.Bool
		writers, alive := errgroup.WithContext(ctx)
		for range migrateWriters {
			writers.Go(func() error { return in.write(alive, &done) })
		}
		err = in.migrateAll(alive, s)
		done.Store(true)
		if err := errors.Join(err, writers.Wait()); err != nil {
			return err
		}
		return errors.Join(
			expect(ctx, store, 0, "SELECT count(*) FROM events WHERE code IS DISTINCT FROM (id * 2654435761 % 4294967311)::VARCHAR OR amount IS DISTINCT FROM id % 1000"),
			expect(ctx, store, in.rows.Load(), "SELECT count(*) FROM events"))
	})
}

func (in *ingest) insert(ctx context.Context, rows int64) error {
	end := in.rows.Add(rows)
	_, err := in.store.Exec(ctx, insertCoded, end-rows, end)
	return err
}

func (in *ingest) write(ctx context.Context, done *atomic.Bool) error {
	ticker := time.NewTicker(migratePeriod)
	defer ticker.Stop()
	for ; !done.Load(); <-ticker.C {
		start := time.Now()
		if err := in.insert(ctx, migrateBatch); err != nil {
			return err
		}
		in.mu.Lock()
		in.inserts, in.longest = in.inserts+1, max(in.longest, time.Since(start))
		in.mu.Unlock()
	}
	return nil
}

// awaitInserts returns once some more have been committed.
func (in *ingest) awaitInserts(ctx context.Context, n int) error {
	count := func() int {
		in.mu.Lock()
		defer in.mu.Unlock()
		return in.inserts
	}
	for goal := count() + n; count() < goal && pause(ctx, time.Millisecond); {
		continue
	}
	return ctx.Err()
}

// measure runs some work, and returns how long that and the longest insert took. That includes the inserts just after
// it, which may have been waiting.
func (in *ingest) measure(ctx context.Context, work func() error) (took, longest time.Duration, err error) {
	in.mu.Lock()
	in.longest = 0
	in.mu.Unlock()
	start := time.Now()
	err = work()
	took = time.Since(start)
	err = errors.Join(err, in.awaitInserts(ctx, 5*migrateWriters))
	in.mu.Lock()
	defer in.mu.Unlock()
	return took, in.longest, err
}

func (in *ingest) migrateAll(ctx context.Context, s *setup) (faults error) {
	_, usual, err := in.measure(ctx, func() error { return in.awaitInserts(ctx, s.scaled(1000)) })
	if err != nil {
		return err
	}
	s.logf("longest insert with no change: %d ms", usual.Milliseconds())
	for _, m := range migrations {
		for _, open := range []bool{false, true} {
			for _, sql := range []string{m.change, m.undo} {
				conflicts := in.store.Stats().Conflicts
				took, longest, err := in.measure(ctx, func() error { return in.migrate(ctx, sql, open) })
				if err != nil {
					return fmt.Errorf("%s: %w", sql, err)
				}
				s.logf("%5d ms, longest insert %3d ms, in a transaction: %-5t %s", took.Milliseconds(), longest.Milliseconds(), open, sql)
				if lost := in.store.Stats().Conflicts - conflicts; lost > 0 {
					faults = errors.Join(faults, fmt.Errorf("%s: %d commits lost a conflict", sql, lost))
				}
				if s.timed && longest > insertDeadline {
					faults = errors.Join(faults, fmt.Errorf("%s: an insert took %s", sql, longest))
				}
			}
		}
	}
	return faults
}

// migrate runs a statement on its own, or in a transaction that stays open until others have committed.
func (in *ingest) migrate(ctx context.Context, sql string, open bool) error {
	if !open {
		_, err := in.store.Exec(ctx, sql)
		return err
	}
	tx, err := in.store.Begin(ctx, nil)
	if err != nil {
		return err
	}
	if _, err = tx.Exec(ctx, sql); err == nil {
		err = in.awaitInserts(ctx, migrateWriters)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
