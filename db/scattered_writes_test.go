package db_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// A moved row leaves a deleted one behind, and a revision does not.
func TestScatteredUpdatesLoadTheOtherColumnsOnlyOnceThatPays(t *testing.T) {
	const rows, others = 3 << 16, 5
	var columns []string
	for i := range others {
		columns = append(columns, fmt.Sprintf("(hash(i, %d) >> 1)::BIGINT AS c%[1]d", i))
	}
	path := t.TempDir()
	store := must(db.Open(path, nil))(t)
	execute(t, store, fmt.Sprintf("CREATE TABLE t AS SELECT i, i %% 7 AS n, %s FROM range(%d) r(i)", strings.Join(columns, ", "), rows))
	check(t, store.Close())
	store = must(db.Open(path, nil))(t)
	defer closeChecked(t, store)

	const update, deleted = "UPDATE t SET n = n + 1 WHERE i % 50000 = 0", `SELECT sum(deleted) FROM cairn_segments('t') WHERE "column" = 'i' AND encoding <> 'tail'`
	execute(t, store, update)
	wantRows(t, store, "0", deleted)
	if cached := store.Stats().CacheBytes; cached > 8*rows {
		t.Errorf("an update of four rows has loaded %d bytes", cached)
	}
	execute(t, store, strings.Repeat(update+";", 9))
	wantRows(t, store, "4", deleted)
	wantRows(t, store, "40 | 0", "SELECT sum(n - i % 7), count(*) FILTER (c0 <> hash(i, 0) >> 1) FROM t")
}

func TestLargeUpsertReadsWhatItNeedsOfTheExistingRows(t *testing.T) {
	store := open(t, `CREATE TABLE t (id UUID, zero DOUBLE, n BIGINT, kept BIGINT, replaced BIGINT, PRIMARY KEY (id, zero));
		INSERT INTO t SELECT md5(i::VARCHAR)::UUID, 0, i, -i, 1 FROM range(0, 140000, 2) r(i);
		INSERT INTO t SELECT md5(i::VARCHAR)::UUID, '-0.0'::DOUBLE, i, 0, 2 FROM range(140000) r(i)
			ON CONFLICT DO UPDATE SET n = t.n + excluded.n, replaced = 3 WHERE t.kept % 4 = 0`)
	wantRows(t, store, "1 | 35000 | 0.0 | 1 | -1; 2 | 70000 | -0.0 | 1 | 0; 3 | 34999 | 0.0 | 2 | -1", `
		SELECT replaced, count(*), zero::VARCHAR, n // i, kept // i FROM t JOIN range(1, 140000) r(i) ON id = md5(i::VARCHAR)::UUID GROUP BY ALL ORDER BY 1`)
}
