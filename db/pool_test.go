package db_test

import (
	"database/sql"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

func TestNoTransactionStaysOpenInThePool(t *testing.T) {
	ctx, path := t.Context(), onDisk(t, "CREATE TABLE t (i BIGINT)")
	pool := must(sql.Open("cairn", path))(t)
	pool.SetMaxOpenConns(1)
	must(pool.Exec("BEGIN"))(t)
	must(pool.Exec("INSERT INTO t VALUES (1)"))(t)
	_, err := pool.Exec("COMMIT")
	wantError(t, err, "no transaction is open")

	conn := must(pool.Conn(ctx))(t)
	must(conn.ExecContext(ctx, "SET integer_division = true; CREATE TEMP TABLE kept AS SELECT 5 AS i; BEGIN; INSERT INTO t VALUES (-1)"))(t)
	check(t, conn.Close())
	must(pool.Exec("INSERT INTO t SELECT i / 2 FROM kept"))(t)

	tx := must(pool.Begin())(t)
	insert := must(tx.Prepare("INSERT INTO t VALUES (?)"))(t)
	must(tx.Exec("ROLLBACK"))(t)
	_, err = insert.Exec(-2)
	wantIs(t, err, db.ErrTxDone)
	wantIs(t, tx.Commit(), db.ErrTxDone)
	must(pool.Exec("INSERT INTO t VALUES (3)"))(t)
	check(t, pool.Close())

	store := must(db.Open(path, nil))(t)
	defer closeChecked(t, store)
	wantRows(t, store, "1; 2; 3", "FROM t")
}

func TestSettingsInTheDataSourceName(t *testing.T) {
	pool := must(sql.Open("cairn", ":memory:?TimeZone=Asia/Tokyo&integer_division=true&default_null_order=nulls_first"))(t)
	defer pool.Close()
	for _, before := range []string{"", "SET TimeZone = 'UTC'; RESET TimeZone; "} {
		var got string
		check(t, pool.QueryRow(before+"SELECT concat(hour(TIMESTAMPTZ '2026-01-01 00:00:00Z'), 7 / 2, i) FROM (VALUES (1), (NULL)) v(i) ORDER BY i").Scan(&got))
		if got != "93" {
			t.Errorf("after %q the settings give %s", before, got)
		}
	}
	_, err := sql.Open("cairn", ":memory:?TimeZone=Mars/Olympus")
	wantError(t, err, "cannot set timezone")
}

func TestUpdateDoesNotRetryWithSpentInput(t *testing.T) {
	ctx := t.Context()
	type item struct{ I int64 }
	items := make(chan item, 1000)
	for i := range cap(items) {
		items <- item{int64(i)}
	}
	close(items)
	reader := must(open(t, "").Run(ctx, q.SQL("FROM range(1000) r(i)")))(t).Arrow(nil)
	defer reader.Release()
	loads := map[string]func(*db.Tx) error{
		"sequence": func(tx *db.Tx) error {
			return db.InsertSeq(ctx, tx, "t", func(yield func(item) bool) {
				for next := range items {
					if !yield(next) {
						return
					}
				}
			})
		},
		"reader": func(tx *db.Tx) error {
			_, err := tx.ImportArrow(ctx, "t", reader, nil)
			return err
		},
	}
	if runtime.GOOS == "linux" {
		pipe, writer, err := os.Pipe()
		check(t, err)
		defer pipe.Close()
		must(writer.WriteString("{\"i\": 1}\n"))(t)
		check(t, writer.Close())
		loads["pipe"] = func(tx *db.Tx) error {
			_, err := tx.Import(ctx, "t", []string{"/dev/fd/" + strconv.Itoa(int(pipe.Fd()))}, &db.FileOptions{Format: "ndjson"})
			return err
		}
	}
	for name, load := range loads {
		t.Run(name, func(t *testing.T) {
			store, attempts := open(t, "CREATE TABLE t (i BIGINT); CREATE TABLE loads AS SELECT 0 AS n"), 0
			err := store.Update(ctx, func(tx *db.Tx) error {
				must(tx.Exec(ctx, "UPDATE loads SET n = n + 1"))(t)
				if attempts++; attempts == 1 {
					must(store.Exec(ctx, "SET lock_timeout = '1ms'; UPDATE loads SET n = n + 10"))(t)
				}
				return load(tx)
			})
			wantAs[*db.ConflictError](t, err)
			wantRows(t, store, "0 | 10", "SELECT (SELECT count(*) FROM t), n FROM loads")
		})
	}
}
