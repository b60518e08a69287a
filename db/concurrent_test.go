package db_test

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/db"
)

func execute(t testing.TB, on db.Querier, text string, args ...any) int64 {
	t.Helper()
	return must(on.Exec(t.Context(), text, args...))(t)
}

func TestConcurrentUpdateAgainstDelete(t *testing.T) {
	pool := must(sql.Open("cairn", t.TempDir()+"?lock_timeout=1ms"))(t)
	defer pool.Close()
	must(pool.Exec("CREATE TABLE bal (id INTEGER PRIMARY KEY, cents INTEGER); INSERT INTO bal VALUES (1, 100), (2, 200)"))(t)
	a, b := must(pool.Begin())(t), must(pool.Begin())(t)
	must(a.Exec("UPDATE bal SET cents = cents + 50 WHERE id = 1"))(t)
	must(b.Exec("DELETE FROM bal WHERE id = 1"))(t)
	check(t, a.Commit())
	wantAs[*db.ConflictError](t, b.Commit())
	var rows, cents int
	check(t, pool.QueryRow("SELECT count(*), sum(cents) FROM bal").Scan(&rows, &cents))
	if rows != 2 || cents != 350 {
		t.Errorf("%d rows have %d cents", rows, cents)
	}
}

func TestConcurrentCompactionAndDelete(t *testing.T) {
	path := t.TempDir()
	store := must(db.Open(path, nil))(t)
	execute(t, store, "CREATE TABLE t (id INTEGER, v INTEGER); INSERT INTO t VALUES (1, 10), (2, 20); CHECKPOINT; INSERT INTO t VALUES (3, 30)")
	a := store.Conn()
	execute(t, a, "BEGIN; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (2, 21)")
	execute(t, store, "CHECKPOINT")
	wantRows(t, store, "3", `SELECT rows FROM cairn_segments('t') WHERE "column" = 'id'`)
	execute(t, a, "COMMIT")
	for range 2 {
		wantRows(t, store, "1 | 10; 2 | 21; 3 | 30", "FROM t ORDER BY id")
		wantRows(t, store, "3 | 61", "SELECT count(*), sum(v) FROM t")
		closeChecked(t, store)
		store = must(db.Open(path, nil))(t)
	}
	closeChecked(t, store)
}

// whileWriting adds a row and counts it in the row with id 0, from several goroutines, until work
// returns. It returns how many were added.
func whileWriting(t *testing.T, store *db.DB, work func()) int64 {
	var stop atomic.Bool
	var added atomic.Int64
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			for ok := true; ok; ok = !stop.Load() {
				id := added.Add(1)
				err := store.Update(t.Context(), func(tx *db.Tx) error {
					_, err := tx.Exec(t.Context(), "INSERT INTO t (id, n, s) VALUES (?, 0, ?); UPDATE t SET n = n + 1 WHERE id = 0", -id, fmt.Sprint("s", id%5))
					return err
				})
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	func() {
		defer writers.Wait()
		defer stop.Store(true)
		work()
	}()
	return added.Load()
}

func TestConcurrentSchemaChangesLoseNoWrite(t *testing.T) {
	store := open(t, `CREATE DICTIONARY d; CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, s VARCHAR);
		INSERT INTO t SELECT i, 0, 'old ' || i % 100 FROM range(5000) r(i)`)
	added := whileWriting(t, store, func() {
		for _, change := range []string{
			"ALTER TABLE t ALTER n TYPE BIGINT", "ALTER TABLE t ADD COLUMN extra INTEGER DEFAULT 7", "CREATE INDEX by_s ON t (s, n)", "CHECKPOINT",
			"ALTER TABLE t RENAME extra TO other", "ALTER TABLE t ALTER s SET DICTIONARY d", "DELETE FROM t WHERE s = 'old 1'", "VACUUM",
			"ALTER TABLE t ALTER id TYPE DECIMAL(12, 0)", "DROP INDEX by_s", "ALTER TABLE t DROP COLUMN other",
		} {
			execute(t, store, change)
		}
	})
	wantRows(t, store, fmt.Sprintf("%d | %[1]d | 4950 | BIGINT", added),
		"SELECT count(*) FILTER (id < 0), sum(n), count(*) FILTER (id >= 0), typeof(max(n)) FROM t")
}

func TestConcurrentVacuumFailsNoWriter(t *testing.T) {
	store := open(t, `CREATE DICTIONARY d; CREATE TABLE t (id INTEGER PRIMARY KEY, s VARCHAR, shared VARCHAR DICTIONARY d);
		INSERT INTO t SELECT i, 's' || i % 10, 'd' || i % 10 FROM range(5000) r(i); DELETE FROM t WHERE id % 10 > 4`)
	writer := store.Conn()
	defer writer.Close()
	execute(t, writer, "BEGIN; UPDATE t SET s = 'new' WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (-1, 's9', 'd9')")
	execute(t, store, "VACUUM")
	wantRows(t, store, "d | 5; t.s | 5", "SELECT name, entries FROM cairn_dictionaries()")
	wantRows(t, writer, "s3 | d3", "SELECT s, shared FROM t WHERE id = 3")
	execute(t, writer, "COMMIT")
	wantRows(t, store, "-1 | s9 | d9; 0 | s0 | d0; 1 | new | d1; 3 | s3 | d3", "FROM t WHERE id < 4 ORDER BY id")

	// A load that has codes of the old generations keeps them.
	execute(t, store, "DELETE FROM t WHERE s = 's4'")
	execute(t, writer, "BEGIN; INSERT INTO t SELECT i, 'loaded', 'd4' FROM range(5000, 10000) r(i)")
	execute(t, store, "VACUUM")
	execute(t, writer, "COMMIT")
	wantRows(t, store, "5000", "SELECT count(*) FROM t WHERE s = 'loaded' AND shared = 'd4'")

	// One that began before they were renewed takes codes of the new ones.
	execute(t, writer, "BEGIN")
	execute(t, store, "VACUUM")
	execute(t, writer, "INSERT INTO t SELECT i, 'late ' || i % 2, 'late' FROM range(10000, 15000) r(i)")
	execute(t, writer, "COMMIT")
	wantRows(t, store, "late 0 | late | 2500; late 1 | late | 2500", "SELECT s, shared, count(*) FROM t WHERE id >= 10000 GROUP BY ALL ORDER BY s")
}

func TestConcurrentLoadsShareADictionary(t *testing.T) {
	path := t.TempDir()
	store := must(db.Open(path, nil))(t)
	type visit struct {
		Loader int
		Place  string `cairn:"place,dictionary=places"`
	}
	execute(t, store, "CREATE DICTIONARY places")
	errAborted := errors.New("aborted")
	var loaders sync.WaitGroup
	for loader := range 4 {
		check(t, db.CreateTable[visit](t.Context(), store, fmt.Sprint("t", loader%2)))
		visits := make([]visit, 5000)
		for i := range visits {
			visits[i] = visit{loader, fmt.Sprint("place ", 50*loader+i%100)}
		}
		loaders.Go(func() {
			err := store.Update(t.Context(), func(tx *db.Tx) error {
				if err := db.Insert(t.Context(), tx, fmt.Sprint("t", loader%2), visits); err != nil || loader != 1 {
					return err
				}
				return errAborted
			})
			if err != nil && !errors.Is(err, errAborted) {
				t.Error(err)
			}
		})
	}
	loaders.Wait()
	closeChecked(t, store)
	store = must(db.Open(path, nil))(t)
	defer closeChecked(t, store)
	wantRows(t, store, "0 | 100 | 0 | 99; 2 | 100 | 100 | 199; 3 | 100 | 150 | 249",
		"SELECT loader, count(DISTINCT place), min(place[7:]::INTEGER), max(place[7:]::INTEGER) FROM (FROM t0 UNION ALL FROM t1) GROUP BY 1 ORDER BY 1")
	wantRows(t, store, "50", "SELECT count(DISTINCT place) FROM t0 JOIN t1 USING (place)")
}
