package db_test

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const counters = "CREATE TABLE c (id BIGINT PRIMARY KEY, n BIGINT); INSERT INTO c VALUES (1, 0), (2, 0)"

// endless has more rows than any test reads.
const endless = "SELECT i, 'row ' || i FROM range(1000000000000) r(i)"

func TestUpdateRollsBackOnErrorAndPanic(t *testing.T) {
	store, ctx := open(t, counters), t.Context()
	refused := errors.New("refused")
	var kept *db.Tx
	wantIs(t, store.Update(ctx, func(tx *db.Tx) error {
		kept = tx
		must(tx.Exec(ctx, "DELETE FROM c"))(t)
		wantRows(t, tx, "0", "SELECT count(*) FROM c")
		wantRows(t, store, "2", "SELECT count(*) FROM c")
		return refused
	}), refused)
	_, err := kept.Exec(ctx, "DELETE FROM c")
	wantIs(t, err, db.ErrTxDone)

	func() {
		defer func() {
			if recover() != "the caller's own" {
				t.Error("the panic was lost")
			}
		}()
		_ = store.Update(ctx, func(tx *db.Tx) error {
			must(tx.Exec(ctx, "DELETE FROM c"))(t)
			panic("the caller's own")
		})
	}()
	wantIs(t, store.View(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM c")
		return err
	}), db.ErrReadOnly)
	wantRows(t, store, "2", "SELECT count(*) FROM c")
}

func TestConflictsAreRetried(t *testing.T) {
	store, ctx := open(t, counters), t.Context()
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			for range 20 {
				_, err := store.Exec(ctx, "UPDATE c SET n = n + 1 WHERE id = 1")
				err = errors.Join(err, store.Update(ctx, func(tx *db.Tx) error {
					n, err := db.Collect[int](ctx, tx, q.SQL("SELECT n FROM c WHERE id = 2"))
					if err == nil {
						_, err = tx.Exec(ctx, "UPDATE c SET n = ? WHERE id = 2", n[0]+1)
					}
					return err
				}))
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantRows(t, store, "120; 120", "SELECT n FROM c")
}

func TestTypedErrors(t *testing.T) {
	store, ctx := open(t, counters), t.Context()
	first, second := must(store.Begin(ctx, nil))(t), must(store.Begin(ctx, nil))(t)
	must(first.Exec(ctx, "UPDATE c SET n = 50 WHERE id = 1"))(t)
	must(second.Exec(ctx, "DELETE FROM c WHERE id = 1"))(t)
	check(t, first.Commit())
	wantAs[*db.ConflictError](t, second.Commit())
	wantIs(t, first.Rollback(), db.ErrTxDone)

	_, err := store.Exec(ctx, "INSERT INTO c VALUES (1, 1)")
	wantAs[*db.ConstraintError](t, err)
	_, err = store.Exec(ctx, "SELECT 1;\nSELECT id,  nope FROM c")
	if fault, ok := errors.AsType[*db.SQLError](err); !ok || fault.Line != 2 || fault.Column != 13 {
		t.Errorf("an unknown column gave %v", err)
	}
	small := must(db.Open(db.InMemory, &db.Options{MemoryLimit: 32 << 20}))(t)
	defer closeChecked(t, small)
	_, err = small.Exec(ctx, "SELECT list(i) FROM range(1000000000) r(i)")
	wantAs[*db.MemoryError](t, err)
}

func TestArguments(t *testing.T) {
	store, ctx := open(t, counters), t.Context()
	wantRows(t, store, "b | a | b", "SELECT $2, $1, $2", "a", "b")
	wantRows(t, store, "3 | 1", "SELECT $x + $Y, $x", sql.Named("y", 2), sql.Named("x", 1))
	wantRows(t, store, "7", "INSERT INTO c VALUES (?, ?); SELECT n FROM c WHERE id = ?", 3, 7, 3)
	wantRows(t, store, "'; DROP TABLE c; --", "SELECT ?", "'; DROP TABLE c; --")
	for want, args := range map[string][]any{
		"given 0 arguments": nil, "no argument was given for the parameter $x": {sql.Named("y", 1)},
		"no parameter $y": {sql.Named("x", 1), sql.Named("y", 1)}, "argument 1": {make(chan int)},
	} {
		_, err := store.Exec(ctx, "DELETE FROM c; SELECT $x", args...)
		wantError(t, err, want)
	}
	wantRows(t, store, "3", "SELECT count(*) FROM c")
}

func TestStateNeedsAConnection(t *testing.T) {
	store, ctx := open(t, counters), t.Context()
	for _, text := range []string{"SET integer_division = true", "CREATE TEMP TABLE t (n INTEGER)", "BEGIN; DELETE FROM c"} {
		_, err := store.Exec(ctx, text)
		wantError(t, err, "Conn")
	}
	wantRows(t, store, "3", "SET integer_division = true; CREATE TEMP TABLE t AS SELECT 7 n; SELECT n / 2 FROM t")
	conn := store.Conn()
	must(conn.Exec(ctx, "SET integer_division = true; CREATE TEMP TABLE c AS SELECT 7 n; BEGIN; DELETE FROM c"))(t)
	wantRows(t, conn, "0 | 3", "SELECT count(*), 7 / 2 FROM c")
	wantRows(t, store, "2 | 3.5", "SELECT count(*), 7 / 2 FROM c")
	check(t, conn.Close())
	_, err := conn.Exec(ctx, "SELECT 1")
	wantIs(t, err, db.ErrClosed)
}

func TestKeptPlansFollowChanges(t *testing.T) {
	conn, ctx := open(t, "CREATE TABLE t AS SELECT 7 AS a").Conn(), t.Context()
	stmt := must(conn.Prepare("SELECT *, a / ? FROM t"))(t)
	for _, step := range []struct {
		change string
		arg    any
		want   string
	}{
		{"", 2, "7 | 3.5"},
		{"", 4, "7 | 1.75"},
		{"SET integer_division = true", 2, "7 | 3"},
		{"", 2.0, "7 | 3.5"},
		{"", nil, "7 | NULL"},
		{"UPDATE t SET a = 9", 2, "9 | 4"},
		{"BEGIN; ALTER TABLE t ADD COLUMN b VARCHAR DEFAULT 'x'", 2, "9 | x | 4"},
		{"ROLLBACK; BEGIN; ALTER TABLE t ADD COLUMN c INTEGER DEFAULT 1", 2, "9 | 1 | 4"},
		{"ROLLBACK; CREATE TEMP TABLE t AS SELECT 'z' AS z, 20 AS a", 2, "z | 20 | 10"},
		{"DROP TABLE t", 2, "9 | 4"},
	} {
		must(conn.Exec(ctx, step.change))(t)
		for range 3 {
			lines := must(linesOf(must(stmt.Query(ctx, step.arg))(t)))(t)
			if got := strings.Join(lines, "; "); got != step.want {
				t.Errorf("after %q: got %s, want %s", step.change, got, step.want)
			}
		}
	}
}

func TestPreparedResultMayGrow(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT * FROM range(50000) r(i)")
	stmt := must(store.Prepare("SELECT i FROM t WHERE i < ?"))(t)
	for _, n := range []int{1, 1, 1, 50000, 1, 50000} {
		got := must(db.ScanAll[int](must(stmt.Query(t.Context(), n))(t)))(t)
		if len(got) != n || got[n-1] != n-1 {
			t.Fatalf("got %d rows, want %d", len(got), n)
		}
	}
}

func TestPreparedStatementsSeeTheCatalogAndFilesAnew(t *testing.T) {
	folder, ctx := t.TempDir(), t.Context()
	store := must(db.Open(db.InMemory, &db.Options{Files: folder}))(t)
	defer closeChecked(t, store)
	must(store.Exec(ctx, "CREATE TABLE t (n BIGINT)"))(t)
	stmt := must(store.Prepare("SELECT count(*) + (SELECT coalesce(sum(rows), 0) FROM cairn_segments('t')) FROM 'f.csv'"))(t)
	for i, text := range []string{"n\n1\n", "m,n\na,1\nb,2\n"} {
		check(t, os.WriteFile(filepath.Join(folder, "f.csv"), []byte(text), 0o600))
		must(store.Exec(ctx, "INSERT INTO t VALUES (1); CHECKPOINT"))(t)
		if got := must(db.ScanAll[int](must(stmt.Query(ctx))(t)))(t); got[0] != 2*(i+1) {
			t.Errorf("round %d: got %v", i, got)
		}
	}
}

func TestStoppingAQueryFreesIt(t *testing.T) {
	store := open(t, "")
	rows := must(store.Query(t.Context(), endless))(t)
	if !rows.Next() || rows.Close() != nil || rows.Next() || store.Stats().QueryBytes != 0 {
		t.Errorf("after Close: %v, %+v", rows.Err(), store.Stats())
	}

	ctx, cancel := context.WithCancel(t.Context())
	rows = must(store.Query(ctx, endless))(t)
	cancel()
	if !eventually(func() bool { return store.Stats().QueryBytes == 0 }) {
		t.Error("a cancelled query waits for its reader")
	}
	_, err := linesOf(rows)
	wantIs(t, err, context.Canceled)

	for _, err := range db.All[int64](t.Context(), store, q.Range(0, 1e12)) {
		check(t, err)
		break
	}
}

func TestLateErrorReachesTheReader(t *testing.T) {
	store := open(t, "")
	// With a second worker the error could overtake the first rows, and come from Query itself.
	_, err := linesOf(must(store.Query(t.Context(), "SET threads = 1; SELECT (i // 3000)::TINYINT FROM range(1000000) r(i)"))(t))
	wantError(t, err, "TINYINT")
}

func TestWritingWhileReadingInOneTransaction(t *testing.T) {
	store, ctx := open(t, "CREATE TABLE t AS SELECT * FROM range(20000) r(i)"), t.Context()
	read := 0
	check(t, store.Update(ctx, func(tx *db.Tx) error {
		for i, err := range db.All[int](ctx, tx, q.Table("t")) {
			if check(t, err); i%5000 == 0 {
				must(tx.Exec(ctx, "INSERT INTO t VALUES (?); DELETE FROM t WHERE i = ?", -i, i+4999))(t)
			}
			read++
		}
		return nil
	}))
	if read != 20000 {
		t.Errorf("read %d rows", read)
	}
	wantRows(t, store, "20000 | -15000 | 19998", "SELECT count(*), min(i), max(i) FROM t")
}

func TestReturningCommitsBeforeItsRows(t *testing.T) {
	store := open(t, "CREATE TABLE t (i BIGINT)")
	rows := must(store.Query(t.Context(), "INSERT INTO t SELECT * FROM range(10000) RETURNING i"))(t)
	wantRows(t, store, "10000", "SELECT count(*) FROM t")
	if got := must(db.ScanAll[int](rows))(t); len(got) != 10000 || rows.RowsChanged() != 10000 {
		t.Errorf("got %d rows, and %d changed", len(got), rows.RowsChanged())
	}
}

func TestCloseEndsWhatIsOpen(t *testing.T) {
	checkGoroutines(t)
	path, ctx := filepath.Join(t.TempDir(), "db"), t.Context()
	store := must(db.Open(path, nil))(t)
	must(store.Exec(ctx, counters))(t)
	if second, err := db.Open(path+"/.", nil); err == nil {
		t.Error("opened twice:", second.Close())
	}
	forgotten := must(store.Begin(ctx, nil))(t)
	must(forgotten.Exec(ctx, "DELETE FROM c"))(t)
	rows := must(store.Query(ctx, endless))(t)
	check(t, store.Close())
	check(t, store.Close())

	_, err := linesOf(rows)
	wantIs(t, err, db.ErrClosed)
	wantIs(t, forgotten.Commit(), db.ErrClosed)
	_, err = store.Exec(ctx, "SELECT 1")
	wantIs(t, err, db.ErrClosed)
	wantIs(t, store.Check(ctx), db.ErrClosed)

	store = must(db.Open(path, &db.Options{MustExist: true}))(t)
	defer closeChecked(t, store)
	wantRows(t, store, "2", "SELECT count(*) FROM c")
	_, err = db.Open(path+"-mistyped", &db.Options{MustExist: true})
	wantIs(t, err, fs.ErrNotExist)
}

func TestSQLReachesOnlyTheFilesDirectory(t *testing.T) {
	outer, ctx := t.TempDir(), t.Context()
	inner := filepath.Join(outer, "inner")
	check(t, os.Mkdir(inner, 0o700))
	for _, folder := range []string{outer, inner} {
		check(t, os.WriteFile(filepath.Join(folder, "f.csv"), []byte("n\n1\n"), 0o600))
	}
	closed := open(t, "")
	_, err := closed.Exec(ctx, "SELECT * FROM read_csv(?)", filepath.Join(inner, "f.csv"))
	wantError(t, err, "files")
	// A path that the program itself passes is not confined.
	must(closed.Import(ctx, "t", []string{filepath.Join(outer, "f.csv")}, nil))(t)
	must(closed.Export(ctx, q.Table("t"), filepath.Join(outer, "t.parquet"), nil))(t)
	if _, err = closed.Export(ctx, q.File(filepath.Join(outer, "f.csv")), filepath.Join(outer, "copy.csv"), nil); err == nil {
		t.Error("Export let its frame read a file")
	}

	confined := must(db.Open(db.InMemory, &db.Options{Files: inner}))(t)
	defer closeChecked(t, confined)
	wantRows(t, confined, "1", "SELECT * FROM 'f.csv'")
	escapes := []string{
		"FROM '../f.csv'", "FROM '../*.csv'", "FROM read_csv(['f.csv', '../f.csv'])", "COPY (SELECT 1) TO '../out.csv'",
		"COPY (SELECT 1 AS k, 2) TO '../lake' (PARTITION_BY k)", "CREATE TABLE t (n INT); COPY t FROM '../f.csv'",
	}
	if os.Symlink(outer, filepath.Join(inner, "door")) == nil {
		escapes = append(escapes, "FROM 'door/f.csv'", "FROM 'd*/*.csv'", "COPY (SELECT 1) TO 'door/out.csv'")
	}
	for _, text := range escapes {
		_, err := confined.Exec(ctx, text)
		wantError(t, err, "files option")
	}
	const partitioned = `(SELECT '/../../../x' AS "../../k", 1 AS n)`
	must(confined.Exec(ctx, "COPY "+partitioned+` TO 'lake' (PARTITION_BY ("../../k"))`))(t)
	wantRows(t, confined, "1 | /../../../x", "FROM read_csv('lake')")
	if beside := must(os.ReadDir(outer))(t); len(beside) != 3 {
		t.Errorf("the directory above holds %v", beside)
	}
}

func TestBackupAndExplain(t *testing.T) {
	ctx := t.Context()
	store := must(db.Open(filepath.Join(t.TempDir(), "db"), nil))(t)
	defer closeChecked(t, store)
	must(store.Exec(ctx, counters))(t)
	path := filepath.Join(t.TempDir(), "copy")
	check(t, store.Backup(ctx, path))

	for _, step := range [][2]string{{"EXPLAIN DELETE FROM c WHERE id = 1", "2"}, {"EXPLAIN ANALYZE DELETE FROM c WHERE id = 1", "1"}} {
		plan := must(linesOf(must(store.Query(ctx, step[0]))(t)))(t)
		if !strings.Contains(strings.Join(plan, "\n"), "Delete") {
			t.Errorf("%s gave %q", step[0], plan)
		}
		wantRows(t, store, step[1], "SELECT count(*) FROM c")
	}
	backup := must(db.Open(path, nil))(t)
	defer closeChecked(t, backup)
	wantRows(t, backup, "2", "SELECT count(*) FROM c")
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"512MiB": 512 << 20, "1.5 gb": 15e8, "100": 100, "": 0, "-1MB": 0, "5M": 0, "NaN": 0, "1e30TB": 0} {
		if got, err := db.ParseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestCloseDuringConcurrentUse(t *testing.T) {
	checkGoroutines(t)
	store, ctx := must(db.Open(filepath.Join(t.TempDir(), "db"), &db.Options{LockTimeout: time.Millisecond}))(t), t.Context()
	must(store.Exec(ctx, counters))(t)
	lookup := must(store.Prepare("SELECT n FROM c WHERE id = ?"))(t)
	use := func(on db.Querier) error {
		rows, err := lookup.On(on).Query(ctx, 1)
		if err == nil {
			_, err = db.ScanAll[int](rows)
		}
		if err == nil {
			_, err = on.Exec(ctx, "UPDATE c SET n = n + 1 WHERE id = 1")
		}
		return err
	}
	conn, tx := store.Conn(), must(store.Begin(ctx, nil))(t)
	var users, started sync.WaitGroup
	for _, step := range []func() error{
		func() error { return use(store) },
		func() error { return use(conn) },
		func() error { return use(tx) },
		func() error { return store.Update(ctx, func(tx *db.Tx) error { return use(tx) }) },
	} {
		for range 2 {
			started.Add(1)
			users.Go(func() {
				var err error
				for i := 0; i < 10 && err == nil; i++ {
					err = step()
				}
				started.Done()
				for err == nil {
					err = step()
				}
				wantIs(t, err, db.ErrClosed)
			})
		}
	}
	started.Wait()
	check(t, store.Close())
	users.Wait()
}
