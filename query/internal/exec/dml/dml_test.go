package dml_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// TestWrites runs each statement on a table of two row groups and a tail, and then rolls it back.
func TestWrites(t *testing.T) {
	store, err := db.Open(db.InMemory, &db.Options{Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	conn := store.Conn()
	defer conn.Close()
	run(t, conn, `CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT);
		INSERT INTO t SELECT i, 1 FROM range(131072) r(i); CHECKPOINT; INSERT INTO t VALUES (-1, 1)`)
	for _, c := range []struct {
		statement string
		changed   int64
		returned  string
		after     string // the count of rows, and the sum of n
	}{
		{"DELETE FROM t", 131073, "", "0 NULL"},
		{"DELETE FROM t WHERE id < 70000", 70001, "", "61072 61072"},
		{"DELETE FROM t WHERE id < 70000 AND id * n = 5", 1, "", "131072 131072"},
		{"DELETE FROM t WHERE id IN (-1, 9) RETURNING n", 2, "1 1", "131071 131071"},
		{"DELETE FROM t USING (VALUES (3), (3), (4)) v(k) WHERE id = k", 2, "", "131071 131071"},
		{"UPDATE t SET n = n + 10 FROM (VALUES (3), (3)) v(k) WHERE id = k RETURNING n", 1, "11", "131073 131083"},
		{"UPDATE t SET id = id + 1, n = 2", 131073, "", "131073 262146"},
		{"INSERT INTO t VALUES (0, 5), (-2, 5), (-2, 7) ON CONFLICT DO NOTHING RETURNING id, n", 1, "-2 5", "131074 131078"},
		{"INSERT INTO t SELECT i, 3 FROM range(131070, 131074) r(i) ON CONFLICT (id) DO UPDATE SET n = n + excluded.n", 4, "", "131075 131085"},
	} {
		run(t, conn, "BEGIN")
		returned, changed := run(t, conn, c.statement)
		after, _ := run(t, conn, "SELECT count(*), sum(n) FROM t")
		run(t, conn, "ROLLBACK")
		if changed != c.changed || returned != c.returned || after != c.after {
			t.Errorf("%s\nchanged %d rows, returned %q and left %q; want %d, %q and %q", c.statement, changed, returned, after, c.changed, c.returned, c.after)
		}
	}
}

// run returns the values of a statement's result with spaces between them, and the rows that it changed.
func run(t *testing.T, conn *db.Conn, text string) (string, int64) {
	t.Helper()
	rows, err := conn.Query(t.Context(), text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	var values []string
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			for _, v := range b.Columns {
				values = append(values, v.Value(row).String())
			}
		}
	}
	if err := rows.Close(); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return strings.Join(values, " "), rows.RowsChanged()
}
