package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

const (
	cancelDeadline = 100 * time.Millisecond
	// cancelMoments is how often each piece of work is cancelled, evenly over the time that it takes.
	cancelMoments = 5
	spillingLimit = 128 << 20
)

// A longWork can be run again and again.
type longWork struct {
	name string
	run  func(context.Context, *db.DB) error
}

func statement(name, sql string) longWork {
	return longWork{name, func(ctx context.Context, store *db.DB) error {
		_, err := store.Exec(ctx, sql)
		return err
	}}
}

func undone(name, sql string) longWork { return statement(name, "BEGIN; "+sql+"; ROLLBACK") }

// repeated joins the numbers below n, each put into a format.
func repeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

// spillingWork is tried with little memory as well as with much.
var spillingWork = []longWork{
	statement("sort numbers", "FROM t ORDER BY k"),
	statement("sort text", "FROM t ORDER BY s"),
	statement("group", "SELECT s, count(*) FROM t GROUP BY 1"),
	statement("join numbers", "SELECT sum(a.id + b.id) FROM t a JOIN t b USING (k)"),
	statement("join text", "SELECT count(*) FROM t a JOIN t b USING (s)"),
	statement("window", "SELECT rank() OVER (ORDER BY s), max(id) OVER (ORDER BY s ROWS 9 PRECEDING) FROM t"),
	statement("recursive union", "WITH RECURSIVE r(n) AS (SELECT k FROM t UNION SELECT n // 4096 FROM r) SELECT count(*) FROM r"),
	statement("temporary table", "CREATE TEMP TABLE u AS FROM t; SELECT 1"),
	undone("upsert", "CREATE TABLE u (k BIGINT PRIMARY KEY); INSERT INTO u SELECT k FROM t ON CONFLICT DO NOTHING"),
}

// otherWork lists the long operations that are cancelled only with ample memory; see spillingWork for the rest. The
// imports read the files that the exports before them write.
func (s *setup) otherWork() []longWork {
	return []longWork{
		statement("median", "SELECT median(k) FROM t"),
		statement("count distinct", "SELECT count(DISTINCT s) FROM t"),
		statement("ordered list", "SELECT list(id ORDER BY s) FROM t"),
		statement("nested loops", "SELECT count(*) FROM t, range(50) r(i) WHERE (k + i) % 1000 = 1"),
		statement("regular expression", "SELECT max(regexp_replace(s, '(\\d)(\\d)$', '\\2\\1')) FROM t WHERE id % 4 = 0"),
		statement("one large value", fmt.Sprintf("SELECT strlen(upper(repeat('x', %d) || s)) FROM t WHERE id = 1", s.scaled(16<<20))),
		statement("plan an IN list", "FROM t WHERE id < 9 AND k IN ("+repeated(s.scaled(100_000), "%d7")+")"),
		undone("plan VALUES", "INSERT INTO t VALUES "+repeated(s.scaled(100_000), "(-1 - %[1]d, %[1]d, 'row %[1]d')")),
		statement("plan columns", "SELECT "+repeated(s.scaled(5000), "k + %d")+" FROM t WHERE id < 9 ORDER BY 1"),
		statement("export CSV", "COPY t TO 't.csv'"),
		statement("export JSON", "COPY t TO 't.ndjson.gz'"),
		statement("export Parquet", "COPY t TO 't.parquet'"),
		undone("import CSV", "CREATE TABLE u AS FROM 't.csv'"),
		undone("import JSON", "CREATE TABLE u AS FROM 't.ndjson.gz'"),
		undone("import Parquet", "CREATE TABLE u AS FROM 't.parquet'"),
		undone("insert keys", "CREATE TABLE u (k BIGINT PRIMARY KEY); INSERT INTO u SELECT k FROM t"),
		undone("unique index", "CREATE UNIQUE INDEX by_k ON t (k)"),
		undone("update", "UPDATE t SET k = k + 1"),
		undone("delete", "DELETE FROM t WHERE k % 3 = 0"),
		undone("optimize", "OPTIMIZE t"),
		statement("vacuum", "UPDATE t SET s = s WHERE k % 1000 = 7 AND random() < 0.5; VACUUM"),
		{"check", func(ctx context.Context, store *db.DB) error { return store.Check(ctx) }},
		{"backup", func(ctx context.Context, store *db.DB) error {
			return errors.Join(os.RemoveAll(s.path("copy")), store.Backup(ctx, s.path("copy")))
		}},
		{"idle reader", s.readSlowly},
	}
}

// readSlowly leaves a query waiting for its reader.
func (s *setup) readSlowly(ctx context.Context, store *db.DB) error {
	rows, err := store.Query(ctx, "FROM t")
	if err != nil {
		return err
	}
	defer rows.Close()
	pause(ctx, time.Duration(s.scaled(int(time.Second))))
	for rows.NextBatch() != nil {
		continue
	}
	return rows.Err()
}

// runLatency cancels each kind of long work at several moments, and times lookups beside long queries.
func runLatency(ctx context.Context, s *setup) error {
	roomy := using(ctx, s.path("db"), &db.Options{Files: s.folder}, func(store *db.DB) error {
		_, err := store.Exec(ctx, fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, s VARCHAR);
			INSERT INTO t SELECT i, i * 2654435761 %% 4294967311, 'text ' || (i * 7919 %% 10000019) FROM range(%d) r(i)`, s.scaled(10_000_000)))
		if err != nil {
			return err
		}
		return errors.Join(lookUpBesideScans(ctx, s, store), s.cancelEach(ctx, store, slices.Concat(spillingWork, s.otherWork())))
	})
	s.logf("with a memory limit of %d MiB:", spillingLimit>>20)
	return errors.Join(roomy, using(ctx, s.path("db"), &db.Options{MemoryLimit: spillingLimit}, func(store *db.DB) error {
		return s.cancelEach(ctx, store, spillingWork)
	}))
}

func (s *setup) cancelEach(ctx context.Context, store *db.DB, all []longWork) (faults error) {
	for _, work := range all {
		if !s.wants(work.name) {
			continue
		}
		start := time.Now()
		err := work.run(ctx, store)
		if whole := time.Since(start); err == nil {
			delays := make([]time.Duration, cancelMoments)
			for i := range delays {
				delays[i] = whole * time.Duration(2*i+1) / (2 * cancelMoments)
			}
			goroutines := runtime.NumGoroutine()
			err = errors.Join(s.cancelsInTime(ctx, store, work, delays...), s.leftNothing(ctx, store, goroutines))
		}
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: %w", work.name, err))
		}
	}
	return faults
}

// leftNothing gives the merger, which has goroutines and files of its own, time to finish.
func (s *setup) leftNothing(ctx context.Context, store *db.DB, goroutines int) error {
	if held := store.Stats().QueryBytes; held != 0 {
		return fmt.Errorf("%d bytes are still held", held)
	}
	for deadline := time.Now().Add(30 * time.Second); ; pause(ctx, 5*time.Millisecond) {
		files, _ := os.ReadDir(s.path("db/scratch")) // there may be no such folder
		extra := runtime.NumGoroutine() - goroutines
		if len(files) == 0 && extra <= 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%d files and %d goroutines were left behind", len(files), extra)
		}
	}
}

// cancelsInTime runs some work once for each delay, and cancels it after that.
func (s *setup) cancelsInTime(ctx context.Context, store *db.DB, work longWork, delays ...time.Duration) error {
	var worst worker.Usage
	for _, delay := range delays {
		ctx, cancel := context.WithCancel(ctx)
		ended := make(chan error)
		go func() { ended <- work.run(ctx, store) }()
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
			return err
		}
	}
	s.logf("stops in %3d ms (CPU %3d ms): %s", worst.Wall.Milliseconds(), worst.CPU.Milliseconds(), work.name)
	if s.timed && worst.Wall > cancelDeadline {
		return fmt.Errorf("cancelling took %s", worst.Wall)
	}
	return nil
}

// lookUpBesideScans times key lookups while eight scans run. If deadlines are checked, it fails when the 99th
// percentile passes cancelDeadline.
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
	s.logf("a lookup beside %d scans: median %s, 99th percentile %s", scans, waits[lookups/2], slow)
	if s.timed && slow > cancelDeadline {
		return errors.New("lookups are stuck behind the scans")
	}
	return nil
}
