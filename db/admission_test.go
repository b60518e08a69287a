package db_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
)

const admissionRows = `CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, s VARCHAR);
	INSERT INTO t SELECT i, i * 7919 % 50021 * 1000003, 'text ' || i FROM range(140000) r(i)`

func countAll(ctx context.Context, store *db.DB, sql string) (count int, _ error) {
	rows, err := store.Query(ctx, sql)
	if err != nil {
		return 0, err
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		count += b.Len
	}
	return count, rows.Close()
}

func TestManyQueriesAtOnceAllSucceed(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	var group errgroup.Group
	for range 40 {
		group.Go(func() error {
			count, err := countAll(t.Context(), store, "SELECT k FROM t GROUP BY k HAVING sum(id) < 0")
			if count != 0 {
				t.Errorf("got %d rows", count)
			}
			return err
		})
	}
	check(t, group.Wait())
}

// occupy starts endless scans until one has to wait, and returns a function that ends them.
func occupy(t *testing.T, store *db.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			_, err := store.Exec(ctx, "SELECT sum(i % 7) FROM range(1000000000000) r(i)")
			return err
		})
	}
	if !eventually(func() bool { return store.Stats().WaitingStatements > 0 }) {
		t.Error("none had to wait")
	}
	return func() {
		cancel()
		wantIs(t, group.Wait(), context.Canceled)
	}
}

func TestSmallStatementsPassLongScans(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	stop := occupy(t, store)
	wantRows(t, store, "text 7", "SELECT s FROM t WHERE id = 7")
	wantRows(t, store, "1000", "SELECT count(s) FROM t WHERE id < 1000")
	must(store.Exec(t.Context(), "INSERT INTO t VALUES (-1, 0, ''); UPDATE t SET k = 1 WHERE id = 7"))(t)
	check(t, store.Update(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), "DELETE FROM t WHERE id = 8")
		return err
	}))
	stop()
	if stats := store.Stats(); stats.WaitingStatements != 0 || stats.AdmissionWaits != 1 {
		t.Errorf("only the third scan should have waited: %+v", stats)
	}
}

func TestLockHoldersPassTheQueueWhileOthersWaitForThem(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	holder := must(store.Begin(t.Context(), nil))(t)
	must(holder.Exec(t.Context(), "UPDATE t SET k = 1 WHERE id = 7"))(t)
	stop := occupy(t, store)
	defer stop()
	var group errgroup.Group
	group.Go(func() error {
		_, err := holder.Exec(t.Context(), "SELECT count(DISTINCT s) FROM t")
		return errors.Join(err, holder.Commit())
	})
	if !eventually(func() bool { return store.Stats().WaitingStatements == 2 }) {
		t.Error("the holder passed the queue before anyone waited for it")
	}
	must(store.Exec(t.Context(), "BEGIN; SET lock_timeout = '1min'; UPDATE t SET k = k + 1 WHERE id = 7; COMMIT"))(t)
	check(t, group.Wait())
	wantRows(t, store, "2", "SELECT k FROM t WHERE id = 7")
}

func TestStatementsThatWaitForLocksHoldNoAdmission(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	holder := must(store.Begin(t.Context(), nil))(t)
	must(holder.Exec(t.Context(), "UPDATE t SET k = 0 WHERE id = 7"))(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := store.Exec(t.Context(), "SET lock_timeout = '1min'; UPDATE t SET k = k + 1 WHERE id * id = 49")
			return err
		})
	}
	const locked = "FROM cairn_activity() WHERE state = 'waiting for lock'"
	if !eventually(func() bool { return must(countAll(t.Context(), store, locked))(t) == 4 }) {
		t.Error("not all of them wait for the lock")
	}
	before := store.Stats().AdmissionWaits
	wantRows(t, store, "140000", "SELECT count(DISTINCT s) FROM t")
	if store.Stats().AdmissionWaits != before {
		t.Error("a scan has waited for them")
	}
	check(t, holder.Commit())
	check(t, group.Wait())
	wantRows(t, store, "4", "SELECT k FROM t WHERE id = 7")
}

func TestFunctionsThatQueryDoNotWait(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	var calls atomic.Int64
	check(t, db.RegisterFunc(store, "inner_count", func(int64) (int64, error) {
		calls.Add(1)
		count, err := countAll(t.Context(), store, "SELECT id FROM t WHERE id % 1000 = 0")
		return int64(count), err
	}))
	stop := occupy(t, store)
	wantRows(t, store, "420", "SELECT sum(inner_count(id)) FROM t WHERE id < 3")
	stop()
	if waits := store.Stats().AdmissionWaits; waits != 1 || calls.Load() != 3 {
		t.Errorf("%d statements waited, in %d calls", waits, calls.Load())
	}
}

func TestOpenRowsAreCountedAndBounded(t *testing.T) {
	store := openTight(t, t.TempDir(), admissionRows)
	before, limit := liveBytes(), store.Stats().MemoryLimit
	var open []*db.Rows
	var err error
	for queries := []string{"FROM t", "SELECT repeat(s, 10) FROM t LIMIT 2000", "SELECT hash(id), count(*) FROM t GROUP BY 1"}; err == nil && len(open) < 1000; {
		var rows *db.Rows
		if rows, err = store.Query(t.Context(), queries[len(open)%len(queries)]); err == nil {
			rows.Next()
			open = append(open, rows)
		}
	}
	wantIs(t, err, db.ErrTooManyOpenRows)
	stats := store.Stats()
	if held, live := stats.QueryBytes+stats.ResultBytes, liveBytes()-before; held < limit/2 || live > limit {
		t.Errorf("%d Rows count as %d bytes, and take %d", len(open), held, live)
	}
	wantRows(t, store, "140000", "SELECT count(DISTINCT id) FROM t")
	must(store.Exec(t.Context(), "INSERT INTO t VALUES (-1, 0, '')"))(t)
	_, err = store.Query(t.Context(), "DELETE FROM t WHERE id < 5000 RETURNING *")
	wantIs(t, err, db.ErrTooManyOpenRows)

	for _, rows := range open {
		check(t, rows.Close())
	}
	if count := must(countAll(t.Context(), store, "FROM t"))(t); count != 140001 || store.Stats().ResultBytes != 0 {
		t.Errorf("after Close: %d rows, %+v", count, store.Stats())
	}
}

func TestDroppedRowsStopCounting(t *testing.T) {
	store := open(t, "")
	must(store.Query(t.Context(), "SELECT 'text ' || i FROM range(2000) r(i)"))(t)
	if !eventually(func() bool { runtime.GC(); return store.Stats().ResultBytes == 0 }) {
		t.Error("Rows that have been collected still count")
	}
}

func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
