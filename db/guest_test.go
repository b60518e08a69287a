package db_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
)

func openTight(t *testing.T, path, setup string) *db.DB {
	t.Helper()
	checkGoroutines(t)
	store := must(db.Open(path, &db.Options{Threads: 2, MemoryLimit: 32 << 20, Files: t.TempDir()}))(t)
	t.Cleanup(func() { closeChecked(t, store) })
	must(store.Exec(t.Context(), setup))(t)
	return store
}

func TestConcurrentQueriesShareTheMemory(t *testing.T) {
	store := openTight(t, t.TempDir(), "CREATE TABLE t AS SELECT i * 7919 % 300007 * 1000003 AS k, i FROM range(300000) r(i)")
	var group errgroup.Group
	for range 2 {
		for _, sql := range []string{"SELECT k, sum(i) FROM t GROUP BY 1", "FROM t ORDER BY k", "SELECT sum(a.i + b.i) FROM t a JOIN t b USING (k)"} {
			group.Go(func() error {
				_, err := store.Exec(t.Context(), sql)
				return err
			})
		}
	}
	check(t, group.Wait())
}

// A whole batch of these rows takes a sixth of the limit.
func TestWideRowsWithinTheLimit(t *testing.T) {
	store := openTight(t, t.TempDir(), `
		CREATE TABLE t AS SELECT i, repeat(md5(i::VARCHAR), 80) AS s FROM range(12000) r(i); DELETE FROM t WHERE i % 6 = 5;
		CREATE TABLE vectors AS SELECT i, list_transform(range(300), lambda x: (i + x)::FLOAT) AS v FROM range(10000) r(i)`)
	for sql, want := range map[string]string{
		"SELECT count(*) FROM (SELECT DISTINCT s FROM t)":                                         "10000",
		"SELECT sum(strlen(most)) FROM (SELECT max(s) AS most FROM t GROUP BY i // 2)":            "15360000",
		"SELECT sum(strlen(upper(s) || lower(s))) FROM t":                                         "51200000",
		"SELECT count(*) FROM t a JOIN t b USING (i) WHERE a.s >= b.s":                            "10000",
		"SELECT count(*) FROM (SELECT DISTINCT v FROM vectors)":                                   "10000",
		"SELECT count(DISTINCT hash(v)) FROM vectors":                                             "10000",
		"COPY t TO 't.csv'; SELECT count(*) FROM 't.csv' WHERE s = repeat(md5(i::VARCHAR), 80)":   "10000",
		"COPY vectors TO 'v.parquet'; SELECT count(*) FROM 'v.parquet' WHERE v[300] - v[1] = 299": "10000",
	} {
		if before, query, found := strings.Cut(sql, "; "); found {
			must(store.Exec(t.Context(), before))(t)
			sql = query
		}
		wantRows(t, store, want, sql)
	}
}

func TestWhatCannotSpillFailsAlone(t *testing.T) {
	store := openTight(t, t.TempDir(), "CREATE TABLE t AS SELECT 1 AS i")
	for _, sql := range []string{
		"SELECT median(i) FROM range(100000000) r(i)",
		"SELECT string_agg(i::VARCHAR) FROM range(100000000) r(i)",
		"SELECT list(i % 3 = 0) FROM range(5000000) r(i)", // it would fit as bytes, but not once it is copied
	} {
		_, err := store.Exec(t.Context(), sql)
		wantAs[*db.MemoryError](t, err)
		wantRows(t, store, "1", "FROM t")
	}
}

// None of the statements would end by itself. The scenarios in bench hold cancellation to a deadline.
func TestCancellingLeavesNothing(t *testing.T) {
	const endless = "(SELECT i * 7919 % 1000000007 AS k, i FROM range(100000000000) r(i))"
	store := openTight(t, t.TempDir(), "CREATE TABLE t (k BIGINT, i BIGINT PRIMARY KEY)")
	for _, sql := range []string{
		"FROM %s ORDER BY k", "SELECT k, count(*) FROM %s GROUP BY 1", "SELECT sum(i) OVER (ORDER BY k) FROM %s",
		"SELECT count(*) FROM %[1]s a JOIN %[1]s b USING (k)", "SELECT count(*) FROM %s, range(100000) s(j) WHERE k + j < 0",
		"INSERT INTO t FROM %s", "COPY (FROM %s) TO 'out.parquet'", "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL FROM c) SELECT count(*) FROM c, %s",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := store.Exec(ctx, fmt.Sprintf(sql, endless))
		cancel()
		wantIs(t, err, context.DeadlineExceeded)
		if held := store.Stats().QueryBytes; held != 0 {
			t.Errorf("%s still holds %d bytes", sql, held)
		}
	}
	wantRows(t, store, "0", "SELECT count(*) FROM t")
}

// Each of these is one batch, and would take from minutes to hours.
func TestCancellingStopsAFunction(t *testing.T) {
	const texts = "(SELECT substr(repeat('ab', 100000), i) AS s, i FROM range(2000) r(i))"
	store := open(t, "SELECT 1")
	for _, sql := range []string{
		"SELECT levenshtein(repeat('a', 400000), repeat('b', 400000))",
		"SELECT count(*) FROM " + texts + " WHERE regexp_matches(s, '(a|b)*a(a|b){20}[' || i + 1 || 'c]')",
		"SELECT count(*) FROM " + texts + " WHERE s LIKE '%' || repeat('a_', 200) || 'c%'",
		"SELECT sum(list_reduce(range(10000), lambda n, x: n + list_reduce(range(i + x), lambda a, b: a + b, 0))) FROM range(1, 20) r(i)",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := store.Exec(ctx, sql)
		cancel()
		wantIs(t, err, context.DeadlineExceeded)
	}
}

// A context that has ended is noticed before the fault at the end of the statement is.
func TestCancellingStopsParsing(t *testing.T) {
	store := open(t, "SELECT 1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := store.Exec(ctx, "SELECT "+series(10_000, "%d", ",")+" FROM FROM")
	wantIs(t, err, context.Canceled)
}

func TestDefaultLimitFollowsGOMEMLIMIT(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(400 << 20))
	if limit := open(t, "SELECT 1").Stats().MemoryLimit; limit != 100<<20 {
		t.Errorf("the limit is %d", limit)
	}
}

func TestOpenRemovesSpillFiles(t *testing.T) {
	path := t.TempDir()
	closeChecked(t, must(db.Open(path, nil))(t))
	left := filepath.Join(path, "scratch", "cairn-spill-1")
	check(t, errors.Join(os.Mkdir(filepath.Dir(left), 0o700), os.WriteFile(left, []byte("rows"), 0o600)))
	openTight(t, path, "SELECT 1")
	_, err := os.Stat(left)
	wantIs(t, err, fs.ErrNotExist)
}

func TestFilesArePrivateAndStatsAreFilled(t *testing.T) {
	root := t.TempDir()
	store := openTight(t, filepath.Join(root, "db"), "CREATE TABLE t AS FROM range(10000) r(i); INSERT INTO t VALUES (1); CHECKPOINT; INSERT INTO t VALUES (2)")
	check(t, store.Backup(t.Context(), filepath.Join(root, "backup")))
	must(store.Exec(t.Context(), "FROM t; FROM t"))(t)
	s := store.Stats()
	if min(s.MemoryBytes, s.CacheBytes, s.CacheHits, s.CacheMisses, s.DiskBytes, s.RowGroups, s.TailRows, s.TailBytes, s.Commits, s.Merges) <= 0 {
		t.Errorf("a measure is missing from %+v", s)
	}
	if text := string(must(json.Marshal(s))(t)); strings.Count(text, "{") != 1 {
		t.Errorf("expvar would not get one flat object: %s", text)
	}
	if runtime.GOOS == "windows" {
		return
	}
	check(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() && path != root && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))
}

func TestLoggerHearsOfStorage(t *testing.T) {
	var heard atomic.Bool
	notice := func(_ []string, attr slog.Attr) slog.Attr {
		heard.Store(true)
		return attr
	}
	logger := slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: notice}))
	path := t.TempDir()
	for range 2 {
		closeChecked(t, must(db.Open(path, &db.Options{Logger: logger}))(t))
	}
	if !heard.Load() {
		t.Error("reopening a database logged nothing")
	}
}
