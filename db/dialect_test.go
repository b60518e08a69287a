package db_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

func TestPostgresDialectThroughTheDriver(t *testing.T) {
	store := open(t, "")
	pool := sql.OpenDB(store.PostgresConnector())
	defer pool.Close()
	must(pool.Exec("CREATE TABLE t (id int PRIMARY KEY, x numeric, tags text[])"))(t)
	const tiny, tags = 1.2345678901234567e-200, `{a,"b \"c\"",NULL,"NULL"}`
	must(pool.Exec("INSERT INTO t VALUES (1, $1, $2)", tiny, tags))(t)
	var x float64
	var read string
	check(t, pool.QueryRow("SELECT x, tags FROM t WHERE id = ANY($1) AND tags @> $2", "{1,2}", "{a}").Scan(&x, &read))
	if x != tiny || read != tags {
		t.Errorf("read %v and %s", x, read)
	}
	for _, tooFine := range []any{"0.12345678901234567890", int64(1<<53 + 1)} {
		_, err := pool.Exec("INSERT INTO t (id, x) VALUES (2, $1)", tooFine)
		wantError(t, err, "cannot store")
	}

	tx := must(pool.Begin())(t)
	must(tx.Exec("DELETE FROM t"))(t)
	_, err := tx.Exec("INSERT INTO t (id) VALUES (3), (3)")
	wantAs[*db.ConstraintError](t, err)
	if _, err := tx.Exec("SELECT 1"); db.SQLState(err) != "25P02" || tx.Commit() == nil {
		t.Errorf("the transaction goes on after an error: %v", err)
	}

	conn := must(pool.Conn(t.Context()))(t)
	defer conn.Close()
	check(t, conn.Raw(func(raw any) error {
		native, err := db.Native(raw)
		if err == nil {
			wantRows(t, native, "0", "SELECT count(*) / 2 FROM public.t HAVING count(*) = 1")
		}
		return err
	}))
}

func TestAdvisoryLocks(t *testing.T) {
	store := open(t, "")
	a, b := store.Conn(), store.Conn()
	defer b.Close()
	wantRows(t, a, "true", "SELECT pg_advisory_lock(1) AND pg_try_advisory_lock(1) AND pg_advisory_unlock(1)")
	wantRows(t, b, "false", "SELECT pg_try_advisory_lock(1) OR pg_advisory_unlock(1)")
	wantRows(t, b, "true", "SELECT pg_try_advisory_lock(1, 0)")
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := b.Exec(brief, "SELECT pg_advisory_lock(1)")
	wantIs(t, err, context.DeadlineExceeded)

	// Each wants the other's. One is told of the deadlock, and lets go.
	results := make(chan error)
	for conn, sql := range map[*db.Conn]string{a: "SELECT pg_advisory_lock(1, 0)", b: "SELECT pg_advisory_lock(1)"} {
		go func() {
			_, err := conn.Exec(t.Context(), sql)
			_, _ = conn.Exec(t.Context(), "SELECT pg_advisory_unlock_all()")
			results <- err
		}()
	}
	if states := db.SQLState(<-results) + db.SQLState(<-results); states != "40P01" {
		t.Errorf("the two end with %q", states)
	}

	must(a.Exec(t.Context(), "BEGIN; SELECT pg_advisory_xact_lock(2), pg_advisory_lock(3)"))(t)
	wantRows(t, b, "false", "SELECT pg_try_advisory_xact_lock(2)")
	must(a.Exec(t.Context(), "COMMIT"))(t)
	wantRows(t, b, "true", "SELECT pg_try_advisory_lock(2) AND NOT pg_try_advisory_lock(3)")
	check(t, a.Close())
	wantRows(t, b, "true", "SELECT pg_try_advisory_lock(3)")

	_, err = store.Exec(t.Context(), "SELECT pg_advisory_lock(4)")
	wantError(t, err, "use a Conn")
	guest := must(store.RestrictedConn(db.Rights{}))(t)
	defer guest.Close()
	_, err = guest.Exec(t.Context(), "SELECT pg_advisory_lock(4)")
	wantIs(t, err, db.ErrReadOnly)
}
