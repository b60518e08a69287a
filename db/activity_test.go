package db_test

import (
	"bytes"
	"database/sql"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

func TestActivityListsStatementsAndTransactions(t *testing.T) {
	store := open(t, "CREATE TABLE t (i BIGINT)")
	idle, reading := must(store.Begin(t.Context(), nil))(t), must(store.Begin(t.Context(), nil))(t)
	must(idle.Exec(t.Context(), "INSERT INTO t VALUES (1)"))(t)
	must(reading.Query(t.Context(), "SELECT 1; FROM range(?)", int64(1e12)))(t)
	const parked = "SELECT 1 FROM cairn_activity() WHERE state = 'waiting for reader'"
	if !eventually(func() bool { return must(countAll(t.Context(), store, parked))(t) == 1 }) {
		t.Error("the query does not wait for its reader")
	}
	wantRows(t, store, "transaction | idle | true | NULL | NULL; transaction | running | false | NULL | NULL; statement | waiting for reader | true | FROM range(?) | running",
		`SELECT a.kind, a.state, a.memory_bytes > 0, a.sql, b.state FROM cairn_activity() a
		LEFT JOIN cairn_activity() b ON a.transaction_id = b.id AND a.id <> b.id WHERE a.transaction_id IS NOT NULL ORDER BY a.id`)
	time.Sleep(time.Millisecond)
	wantRows(t, store, "3", "SELECT count(*) FROM cairn_activity() WHERE transaction_id > 0 AND age >= INTERVAL 1 MILLISECOND")
	if age := store.Stats().OldestSnapshot; age < time.Millisecond {
		t.Errorf("the oldest snapshot is %s old", age)
	}
	check(t, idle.Commit())
	check(t, reading.Rollback())
	wantRows(t, store, "statement | running | SELECT kind, state, sql FROM cairn_activity()", "SELECT kind, state, sql FROM cairn_activity()")
	_, err := store.Exec(t.Context(), "FROM cairn_activity(1)")
	wantError(t, err, "takes no arguments")
}

func TestSlowStatementsAreLoggedWithoutValues(t *testing.T) {
	for threshold, want := range map[time.Duration]int{0: 0, time.Hour: 0, time.Nanosecond: 3} {
		var log bytes.Buffer
		store := must(db.Open(db.InMemory, &db.Options{SlowStatement: threshold, Logger: slog.New(slog.NewTextHandler(&log, nil))}))(t)
		check(t, db.RegisterFunc(store, "slowly", func(s string) (string, error) {
			time.Sleep(20 * time.Millisecond) // more than a tick of any clock
			return s, nil
		}))
		must(store.Exec(t.Context(), "CREATE TABLE t (s VARCHAR PRIMARY KEY)"))(t)
		must(store.Exec(t.Context(), "INSERT INTO t VALUES (slowly(?))", "secret"))(t)
		_, err := store.Exec(t.Context(), "INSERT INTO t VALUES (slowly(?))", "secret")
		wantError(t, err, "secret")
		wantRows(t, store, "secret", "SELECT slowly(s) FROM t WHERE s <> ?", "secret too")
		closeChecked(t, store)
		got := log.String()
		if strings.Count(got, "slowly(") != want || strings.Count(got, "failed=true") != min(want, 1) || strings.Contains(got, "secret") {
			t.Errorf("with a threshold of %s the log has:\n%s", threshold, got)
		}
	}
	for value, want := range map[string]string{"soon": "not a duration", "-1s": "must not be negative"} {
		_, err := sql.Open("cairn", ":memory:?slow_statement="+value)
		wantError(t, err, want)
	}
}
