package db_test

import (
	"math"
	"strings"
	"testing"
)

// SQL cannot spell a NaN with a payload, so this has no place in the scripts.
func TestEveryNaNIsOneKey(t *testing.T) {
	store := open(t, "CREATE TABLE f (v DOUBLE)")
	must(store.Exec(t.Context(), "INSERT INTO f VALUES (?), (?), (?), (?), (NULL), (2.5)",
		0.0, math.Copysign(0, -1), math.Float64frombits(0x7ff8000000000000), math.Float64frombits(0xfff8000000000001)))(t)
	for range 2 { // in the tail, and then sealed
		wantRows(t, store, "2; 1; 2; 1", "SELECT count(*) FROM f GROUP BY v ORDER BY v")
		wantRows(t, store, "3 | 9", "SELECT count(DISTINCT v), (SELECT count(*) FROM f x JOIN f y USING (v)) FROM f")
		must(store.Exec(t.Context(), "CHECKPOINT"))(t)
	}
}

func TestExplainAnalyzeCountsSkippedRowGroups(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT i FROM range(3 * 65536) r(i); CHECKPOINT")
	for text, want := range map[string]string{
		"SELECT sum(i) FROM t":                                 "skipped=0/3 row groups",
		"SELECT sum(i) FROM t WHERE i > 70000":                 "skipped=1/3 row groups",
		"SELECT sum(i) FROM t JOIN range(5) r(j) ON i = j + 1": "skipped=2/3 row groups",
	} {
		lines := must(linesOf(must(store.Query(t.Context(), "EXPLAIN ANALYZE "+text))(t)))(t)
		if got := strings.Join(lines, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in\n%s", text, want, got)
		}
	}
}
