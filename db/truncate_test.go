package db_test

import "testing"

func TestTruncateCountsRows(t *testing.T) {
	store := open(t, "CREATE TABLE t AS FROM range(5000) r(i); CHECKPOINT; DELETE FROM t WHERE i < 100; INSERT INTO t VALUES (1), (2)")
	for _, want := range []int64{4902, 0} {
		if got := must(store.Exec(t.Context(), "TRUNCATE t"))(t); got != want {
			t.Errorf("TRUNCATE reports %d rows, want %d", got, want)
		}
	}
}
