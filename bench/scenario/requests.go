package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const (
	containerBytes = 512 << 20
	ingestWriters  = 32
	rowsPerSecond  = 5000
	// Ingested rows have user ids from here on, each its own.
	firstLiveUser = 1 << 40
)

var serviceOptions = db.Options{MemoryLimit: containerBytes / 2}

type request struct {
	Time   time.Time `cairn:"ts"`
	Tenant string
	UserID int64
	Route  string
	Status int16
	Ms     float64
	Attrs  string
}

func appendRequest(ctx context.Context, store *db.DB, user int64) error {
	return db.Insert(ctx, store, "events", []request{{time.Now(), "t1", user, "/a", int16(200 + user%2*300), float64(user % 900), `{"region":"eu"}`}})
}

// runRequests is request analytics inside a service: dashboards and upkeep during a steady ingest.
func runRequests(ctx context.Context, s *setup) error {
	err := s.within(containerBytes, func() error {
		return using(ctx, s.path("db"), &serviceOptions, func(store *db.DB) error { return serveRequests(ctx, s, store) })
	})
	if err != nil {
		return err
	}
	return surviveKill(ctx, s.path("db"))
}

// serveRequests loads 60 days of events. Then, side by side, writers append at a fixed rate, a dashboard is shown again
// and again, backups are streamed, and retention starts. At the end every appended row must be there, and every expired one in
// the daily totals, also in a restored copy.
func serveRequests(ctx context.Context, s *setup, store *db.DB) error {
	// The values are hashed: regular ones would compress to almost nothing.
	_, err := store.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE events(ts TIMESTAMPTZ NOT NULL, tenant TEXT NOT NULL, user_id BIGINT, route TEXT, status SMALLINT, ms DOUBLE, attrs JSON);
		INSERT INTO events SELECT now() - INTERVAL ((%[1]d - i) * 60 * 86400 // %[1]d) SECOND, 't' || (a %% 19), b %% 100003,
			'/' || chr((97 + a // 19 %% 23)::INTEGER), CASE WHEN a // 1000 %% 50 = 0 THEN 500 ELSE 200 END, b // 100003 %% 100019 / 100,
			'{"region":"r' || (a // 50000 %% 7) || '","bytes":' || b // 7 %% 65521 || '}'
		FROM (SELECT i, (hash(i) // 2)::BIGINT a, (hash(-i) // 2)::BIGINT b FROM range(%[1]d) r(i));
		CREATE MATERIALIZED VIEW daily KEEP EXPIRED AS
			SELECT ts::DATE AS day, attrs->>'region' AS region, count(*) AS requests, avg(ms) AS ms, approx_count_distinct(user_id) AS users FROM events GROUP BY ALL;
		CHECKPOINT`, s.scaled(50_000_000)))
	if err != nil {
		return err
	}
	s.logf("loaded %d MiB", store.Stats().DiskBytes>>20)
	var backups backupChain
	if err := backups.extend(ctx, s, store); err != nil {
		return err
	}
	var erased int64
	length := s.lasts(10 * time.Minute)
	group, ctx := errgroup.WithContext(ctx)
	running, stop := context.WithTimeout(ctx, length)
	defer stop()
	var appended atomic.Int64
	start := time.Now()
	for range ingestWriters {
		group.Go(func() error {
			for pause(running, time.Until(start.Add(time.Duration(appended.Load())*time.Second/rowsPerSecond))) {
				user := firstLiveUser + appended.Add(1)
				err := appendRequest(ctx, store, user)
				if err == nil && user%500 == 1 {
					err = expect(ctx, store, 1, "SELECT count(*) FROM events WHERE user_id = ?", user)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		var slowest time.Duration
		for more := true; more && err == nil; more = pause(running, min(5*time.Second, length/4)) {
			began := time.Now()
			err = showDashboard(ctx, s, store)
			slowest = max(slowest, time.Since(began))
		}
		s.logf("the slowest dashboard took %d ms", slowest.Milliseconds())
		return err
	})
	group.Go(func() error {
		pause(running, length/3)
		return errors.Join(backups.extend(ctx, s, store), retain(ctx, s, store, &erased), s.cancelsInTime(ctx, store, statement("sort", "FROM events, range(1000) ORDER BY ms"), length/100))
	})
	if err := group.Wait(); err != nil {
		return err
	}
	rate := float64(appended.Load()) / length.Seconds()
	s.logf("appended %.0f rows a second", rate)
	if s.timed && rate < 0.95*rowsPerSecond {
		return errors.New("the ingest fell behind")
	}
	ctx = context.WithoutCancel(ctx)
	verify := func(store *db.DB) error {
		return errors.Join(
			expect(ctx, store, appended.Load(), "SELECT count(*) FROM events WHERE user_id > ? AND country = 'unknown'", firstLiveUser),
			expect(ctx, store, int64(s.scaled(50_000_000))+appended.Load()-erased, "SELECT sum(requests) FROM daily"))
	}
	if err := errors.Join(verify(store), backups.extend(ctx, s, store), backups.restore(ctx, s.path("restored"))); err != nil {
		return err
	}
	return using(ctx, s.path("restored"), &db.Options{MemoryLimit: restoreBytes}, verify)
}

// restoreBytes is the memory limit of the copy, which is open beside the original.
const restoreBytes = 64 << 20

// A backupChain is the files of a whole backup and its increments.
type backupChain struct {
	paths []string
	mark  io.Reader
}

func (c *backupChain) extend(ctx context.Context, s *setup, store *db.DB) error {
	file, err := os.CreateTemp(s.folder, "backup")
	if err != nil {
		return err
	}
	mark, err := store.BackupTo(ctx, file, c.mark)
	size, _ := file.Seek(0, io.SeekCurrent) // only to report it
	s.logf("backup %d takes %d KiB", len(c.paths)+1, size>>10)
	c.paths, c.mark = append(c.paths, file.Name()), bytes.NewReader(mark)
	return errors.Join(err, file.Close())
}

func (c *backupChain) restore(ctx context.Context, path string) error {
	var chain []io.Reader
	for _, name := range c.paths {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		chain = append(chain, file)
	}
	return db.Restore(ctx, path, &db.Options{MemoryLimit: restoreBytes}, chain...)
}

type bucket struct {
	B                       time.Time
	Route                   string
	Requests, Errors, Users int64
	P95                     float64
}

// showDashboard runs the dashboard's queries in one snapshot, and fails if its main query differs between SQL and the
// Frame API.
func showDashboard(ctx context.Context, s *setup, store *db.DB) error {
	if s.timed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	since := time.Now().Add(-24 * time.Hour)
	return store.View(ctx, func(tx *db.Tx) error {
		rows, err := tx.Query(ctx, `SELECT time_bucket(INTERVAL '5 minutes', ts) AS b, route, count(*) AS requests,
			count(*) FILTER (WHERE status >= 500) AS errors, quantile_cont(ms, 0.95) AS p95, count(DISTINCT user_id) AS users
			FROM events WHERE tenant = ? AND ts >= ? GROUP BY 1, 2 ORDER BY 1, 2`, "t1", since)
		if err != nil {
			return err
		}
		bySQL, sqlErr := db.ScanAll[bucket](rows)
		byFrame, frameErr := db.Collect[bucket](ctx, tx, q.Table("events").Filter(q.Col("tenant").Eq("t1")).Filter(q.Col("ts").Ge(since)).
			GroupBy(q.Call("time_bucket", 5*time.Minute, q.Col("ts")).As("b"), q.Col("route")).
			Agg(q.Count().As("requests"), q.Count().Filter(q.Col("status").Ge(500)).As("errors"),
				q.Call("quantile_cont", q.Col("ms"), 0.95).As("p95"), q.Col("user_id").CountDistinct().As("users")).
			Sort(q.Col("b"), q.Col("route")))
		if err := errors.Join(sqlErr, frameErr); err != nil {
			return err
		}
		if len(bySQL) == 0 || !slices.Equal(bySQL, byFrame) {
			return fmt.Errorf("the dashboard's %d rows from SQL differ from the %d from the frame", len(bySQL), len(byFrame))
		}
		_, err = tx.Exec(ctx, `SELECT attrs->>'region', count(*) FROM events WHERE route IN ? GROUP BY 1 ORDER BY 2 DESC LIMIT 10;
			SELECT day, region, requests, users FROM daily ORDER BY day DESC LIMIT 50;
			SELECT * FROM events WHERE tenant = ? AND ts < ? ORDER BY ts DESC LIMIT 100`, []string{"/a", "/b"}, "t1", time.Now())
		return err
	})
}

// retain changes the schema, erases one user, whose rows it counts, and lets the older half of the rows expire.
func retain(ctx context.Context, s *setup, store *db.DB, erased *int64) (err error) {
	before, cutoff := store.Stats().DiskBytes, time.Now().AddDate(0, 0, -30)
	if *erased, err = store.Exec(ctx, "ALTER TABLE events ADD COLUMN country TEXT DEFAULT 'unknown'; DELETE FROM events WHERE user_id = ?", 42); err == nil {
		_, err = store.Exec(ctx, "ALTER TABLE events SET TTL ts + INTERVAL 30 DAY")
	}
	if err == nil {
		err = errors.Join(store.Erase(ctx), expect(ctx, store, 0, "SELECT count(*) FROM events WHERE ts < ? OR user_id = 42", cutoff))
	}
	after := store.Stats().DiskBytes
	// Below a few megabytes, the log of the ingest outweighs the table.
	s.logf("retention took the disk from %d to %d KiB", before>>10, after>>10)
	if err == nil && before > 32<<20 && after >= before {
		err = errors.New("the disk did not shrink")
	}
	return err
}

// victimVariable names the database that a copy of this program appends to until it is killed.
const victimVariable = "CAIRN_SCENARIO_VICTIM"

// beVictim prints a line for each acknowledged row. It returns only if the process is no victim.
func beVictim() {
	path := os.Getenv(victimVariable)
	if path == "" {
		return
	}
	store, err := db.Open(path, &serviceOptions)
	for user := int64(-1); err == nil; user-- {
		if err = appendRequest(context.Background(), store, user); err == nil {
			_, err = fmt.Println(user)
		}
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// surviveKill starts a copy of this program that appends rows, and kills it in mid-work. Every row that it had
// acknowledged must be there after reopening.
func surviveKill(ctx context.Context, path string) error {
	const killAfter = 200
	self, err := os.Executable()
	if err != nil {
		return err
	}
	victim := exec.CommandContext(ctx, self)
	victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+path), os.Stderr
	output, err := victim.StdoutPipe()
	if err == nil {
		err = victim.Start()
	}
	if err != nil {
		return err
	}
	acknowledged := 0
	for lines := bufio.NewScanner(output); lines.Scan(); {
		acknowledged++
		if acknowledged == killAfter {
			_ = victim.Process.Kill() // Wait tells how it ended
		}
	}
	if err := victim.Wait(); acknowledged < killAfter {
		return fmt.Errorf("the writer ended by itself: %w", err)
	}
	return using(ctx, path, &serviceOptions, func(store *db.DB) error {
		return expect(ctx, store, acknowledged, "SELECT count(*) FROM events WHERE user_id BETWEEN ? AND -1", -acknowledged)
	})
}
