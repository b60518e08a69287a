package db_test

import (
	"runtime"
	"testing"

	"github.com/cairn/cairn/db"
)

func TestLargeResultsOfFunctionsFailBeforeTheyTakeTheMemory(t *testing.T) {
	store := openTight(t, t.TempDir(), "CREATE TABLE t AS SELECT i, 'text ' || i AS s FROM range(2000) r(i)")
	for _, sql := range []string{
		"SELECT len(range(33554432))",
		"SELECT sum(len(range(i + 30000000))) FROM t",
		"SELECT strlen(repeat('x', 200000000))",
		"SELECT sum(strlen(repeat(s, 20000000))) FROM t",
		"SELECT count(*) FROM t WHERE strlen(rpad(s, 500000, 'x')) > i",
		"SELECT count(*) FROM t WHERE strlen(s || repeat('x', 400000)) > i",
		"SELECT strlen(replace(repeat('x', 10000), 'x', repeat('y', 20000)))",
		"SELECT strlen(regexp_replace(repeat('x', 10000), 'x', repeat('y', 20000), 'g'))",
		"SELECT count(*) FROM t WHERE len(list_append(range(50000), i)) > i",
		"SELECT count(*) FROM t WHERE len(list_transform(range(50000), lambda x: x + i)) > i",
		"FROM t LIMIT len(range(30000000))",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := store.Exec(t.Context(), sql)
		runtime.ReadMemStats(&after)
		wantAs[*db.MemoryError](t, err)
		// The race detector makes pools and appends allocate far more.
		if taken := (after.TotalAlloc - before.TotalAlloc) >> 20; taken > 128 && !raceDetector {
			t.Errorf("%s allocated %d MiB", sql, taken)
		}
	}
}

func TestLargeResultsOfFunctionsThatFit(t *testing.T) {
	store := openTight(t, t.TempDir(), "SELECT 1")
	wantRows(t, store, "500000 | 124999750000", "SELECT len(range(500000)), list_sum(range(500000))")
	wantRows(t, store, "49995000", "SELECT sum(range(500000)[i + 1]) FROM range(10000) r(i)")
	// These fit only for some rows of a batch at a time.
	wantRows(t, store, "5997000 | 60006890", `SELECT sum(len(range(i * 3))), sum(strlen(i || repeat('x', 30000))) FROM range(2000) r(i)`)
	// Each round has results of its own, and those of earlier rounds must not count.
	wantRows(t, store, "100", `WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 100 AND strlen(repeat('x', 2000000 + n)) > 0)
		SELECT max(n) FROM r`)
}
