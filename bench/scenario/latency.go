package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

const cancelDeadline = 100 * time.Millisecond

// runLatency cancels each kind of long work at several moments, and times lookups beside long queries.
func runLatency(ctx context.Context, s *setup) error {
	return using(ctx, s.path("db"), &db.Options{Files: s.folder}, func(store *db.DB) error {
		_, err := store.Exec(ctx, fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, s VARCHAR);
			INSERT INTO t SELECT i, i * 2654435761 %% 4294967311, 'text ' || (i * 7919 %% 10000019) FROM range(%d) r(i);
			COPY t TO 't.csv'`, s.scaled(10_000_000)))
		if err != nil {
			return err
		}
		for _, sql := range []string{
			"FROM t ORDER BY k", "FROM t ORDER BY s", "SELECT s, count(*) FROM t GROUP BY 1", "SELECT median(k), count(DISTINCT s) FROM t",
			"SELECT count(*) FROM t a JOIN t b USING (s)", "SELECT rank() OVER (ORDER BY s), max(id) OVER (ORDER BY s ROWS 9 PRECEDING) FROM t",
			"SELECT list(id ORDER BY s) FROM t", "BEGIN; CREATE TABLE u AS FROM 't.csv'; ROLLBACK",
			"BEGIN; CREATE TABLE u (k BIGINT PRIMARY KEY); INSERT INTO u SELECT k FROM t; ROLLBACK",
			"BEGIN; UPDATE t SET k = k + 1; ROLLBACK", "COPY t TO 't.parquet'", "DELETE FROM t WHERE id % 1000 = 7; VACUUM",
		} {
			err = errors.Join(err, s.cancelsInTime(ctx, store, sql, 30*time.Millisecond, 200*time.Millisecond, 600*time.Millisecond, 1500*time.Millisecond))
		}
		return errors.Join(err, lookUpBesideScans(ctx, s, store))
	})
}

// cancelsInTime runs a statement once for each delay, and cancels it after that.
func (s *setup) cancelsInTime(ctx context.Context, store *db.DB, sql string, delays ...time.Duration) error {
	var worst worker.Usage
	for _, delay := range delays {
		ctx, cancel := context.WithCancel(ctx)
		ended := make(chan error)
		go func() {
			_, err := store.Exec(ctx, sql)
			ended <- err
		}()
		var err error
		select {
		case err = <-ended:
			cancel()
		case <-time.After(delay):
			start, cpu := time.Now(), worker.CPUTime()
			cancel()
			err = <-ended
			worst = worker.Usage{Wall: max(worst.Wall, time.Since(start)), CPU: max(worst.CPU, worker.CPUTime()-cpu)}
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	if s.logf("stops in %3d ms (CPU %3d ms): %s", worst.Wall.Milliseconds(), worst.CPU.Milliseconds(), sql); s.timed && worst.Wall > cancelDeadline {
		return fmt.Errorf("cancelling took %s: %s", worst.Wall, sql)
	}
	return nil
}

func lookUpBesideScans(ctx context.Context, s *setup, store *db.DB) error {
	const scans, lookups, period = 8, 200, 2 * time.Millisecond
	scanning, stop := context.WithCancel(ctx)
	var group errgroup.Group
	for range scans {
		group.Go(func() (err error) {
			for err == nil {
				_, err = store.Exec(scanning, "SELECT count(*) FROM t WHERE upper(s) LIKE '%77%'")
			}
			return err
		})
	}
	var waits []time.Duration
	var err error
	for len(waits) < lookups && err == nil {
		due := time.Now().Add(period) // so that waiting for a core counts
		pause(ctx, period)
		err = expect(ctx, store, "text 0", "SELECT s FROM t WHERE id = 0")
		waits = append(waits, time.Since(due))
	}
	stop()
	if scanErr := group.Wait(); err != nil || !errors.Is(scanErr, context.Canceled) {
		return errors.Join(err, scanErr)
	}
	slices.Sort(waits)
	slow := waits[lookups*99/100]
	if s.logf("a lookup beside %d scans: median %s, 99th percentile %s", scans, waits[lookups/2], slow); s.timed && slow > cancelDeadline {
		return errors.New("lookups are stuck behind the scans")
	}
	return nil
}
