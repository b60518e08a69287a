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

// smallTable is about 7 MB on disk at scale 1.
func (s *setup) smallTable() string {
	return fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, v BIGINT, s VARCHAR); CREATE TABLE log (n BIGINT);
		INSERT INTO t SELECT i, hash(i) %% 200000, hash(-i) %% 1000000000, left(md5(i::VARCHAR), 14) FROM range(%d) r(i)`, s.scaled(500_000))
}

var crowdQueries = []struct{ name, sql string }{
	{"scan", "SELECT id FROM t WHERE upper(s) LIKE '%ABC%'"},
	{"group", "SELECT k, count(*), sum(v), max(s) FROM t GROUP BY k HAVING count(*) > 8"},
	{"join", "SELECT a.id FROM t a JOIN t b USING (s) WHERE a.v + b.v < 1000000"},
	{"sort", "FROM t ORDER BY v"},
}

// runCrowd starts 500 queries at once, of one kind after another.
func runCrowd(ctx context.Context, s *setup) error {
	return s.usingTight(ctx, 0, s.smallTable(), func(store *db.DB) (faults error) {
		s.logf("the table takes %.1f MB", float64(store.Stats().DiskBytes)/1e6)
		for _, q := range crowdQueries {
			if !s.wants(q.name) {
				continue
			}
			if err := s.crowd(ctx, store, q.name, q.sql); err != nil {
				faults = errors.Join(faults, fmt.Errorf("%s: %w", q.name, err))
			}
		}
		return faults
	})
}

func (s *setup) crowd(ctx context.Context, store *db.DB, name, sql string) error {
	const slowdown = 1.5
	callers := max(s.scaled(500), 20)
	want, err := countRows(ctx, store, sql)
	if err != nil {
		return err
	}
	run := func(atOnce int) error {
		var group errgroup.Group
		group.SetLimit(atOnce)
		for range callers {
			group.Go(func() error {
				got, err := countRows(ctx, store, sql)
				if err == nil && got != want {
					err = fmt.Errorf("got %d rows, want %d", got, want)
				}
				return err
			})
		}
		return group.Wait()
	}
	serial := worker.Measure(func() { err = run(1) })
	if err != nil {
		return err
	}
	crowded, stop := context.WithCancel(ctx)
	var beside errgroup.Group
	beside.Go(func() error { return s.passCrowd(crowded, store) })
	before, cpu, start := store.Stats(), worker.CPUTime(), time.Now()
	err = s.withinBound(func() error { return run(callers) })
	took, after := time.Since(start), store.Stats()
	stop()
	s.logf("%s: %d in turn take %.2f s (CPU %.2f s), and at once %.2f s (CPU %.2f s); %d waited, and %d MiB spilled", name, callers,
		serial.Wall.Seconds(), serial.CPU.Seconds(), took.Seconds(), (worker.CPUTime() - cpu).Seconds(),
		after.AdmissionWaits-before.AdmissionWaits, (after.SpillBytes-before.SpillBytes)>>20)
	if s.timed && took.Seconds() > slowdown*serial.Wall.Seconds() {
		err = errors.Join(err, fmt.Errorf("at once they take %.2f times as long", took.Seconds()/serial.Wall.Seconds()))
	}
	return errors.Join(err, beside.Wait())
}

// passCrowd looks a key up and commits a row, again and again until the context ends.
func (s *setup) passCrowd(ctx context.Context, store *db.DB) error {
	const deadline = 100 * time.Millisecond
	var times []time.Duration
	for pause(ctx, 20*time.Millisecond) {
		start, whole := time.Now(), context.WithoutCancel(ctx)
		_, err := store.Exec(whole, "INSERT INTO log VALUES (1)")
		if err = errors.Join(err, expect(whole, store, 0, "SELECT id FROM t WHERE id = 0")); err != nil {
			return err
		}
		times = append(times, time.Since(start))
	}
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	slow := times[len(times)*9/10]
	s.logf("a commit and a lookup beside them: median %s, 90th percentile %s", times[len(times)/2], slow)
	if s.timed && slow > deadline {
		return errors.New("commits and lookups are stuck behind the queries")
	}
	return nil
}
