package db_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

const structRows = `SELECT i AS id, CASE WHEN i %% 7 > 0 THEN {
	'a': CASE WHEN i %% 5 > 0 THEN i END, 'b': 'b' || i %% 11, 'same': 1,
	'sub': CASE WHEN i %% 3 > 0 THEN {'x': i %% 13, 'l': [i, i + 1]} END} END AS s FROM range(%d, %d) r(i)`

func TestReadingAFieldLoadsOnlyItsSegments(t *testing.T) {
	path := t.TempDir()
	store := must(db.Open(path, nil))(t)
	must(store.Exec(t.Context(), "CREATE TABLE t AS "+fmt.Sprintf(structRows, 0, 2*65536)))(t)
	wantRows(t, store, "NULL; a; b; same; sub; sub.x; sub.l", `SELECT field FROM cairn_segments('t') WHERE "column" = 's' AND row_group = 0`)
	check(t, store.Close())
	for sql, want := range map[string]int{
		"SELECT sum(s.a) FROM t":                                         2,
		"SELECT sum(s['sub'].x) FROM t":                                  2,
		"SELECT s.sub FROM t":                                            6,
		"SELECT s FROM t":                                                14,
		"SELECT s.b FROM t WHERE s.a = 70001":                            2,
		"SELECT s.b FROM t WHERE s.a < 0":                                0,
		"SELECT v.x FROM (SELECT s.sub AS v, random() FROM t LIMIT 1e6)": 2,
		"SELECT u.s.b FROM t LEFT JOIN t u ON t.s.a = u.s.a":             4,
	} {
		store := must(db.Open(path, &db.Options{Threads: 1}))(t)
		must(store.Exec(t.Context(), sql))(t)
		if got := store.Stats().CacheMisses; int(got) != want {
			t.Errorf("%s loads %d segments, want %d", sql, got, want)
		}
		check(t, store.Close())
	}
}

// The view hides its structs in a list, so that its fields come from whole values.
func TestFieldsAgreeWithWholeStructs(t *testing.T) {
	store := open(t, "CREATE TABLE fields (id BIGINT PRIMARY KEY, s STRUCT(a BIGINT, b VARCHAR, same INT, sub STRUCT(x BIGINT, l BIGINT[])))")
	must(store.Exec(t.Context(), "CREATE VIEW wholes AS SELECT id, [s][1] AS s FROM fields"))(t)
	queries := []string{
		"SELECT id, s.a, s.b, s.same, s.sub, s.sub.x, s.sub.l FROM @ WHERE id % 9 < 2",
		"SELECT s, s.a FROM @ WHERE s.sub.x = 3 AND s.b LIKE 'b1%'",
		"SELECT count(*), count(s.same), count(s.sub), min(s.a), max(s.sub.x) FROM @",
		"SELECT count(*) FROM @ WHERE s.same IS NULL OR s.sub IS NULL",
		"SELECT s.sub.x, s.a FROM @ WHERE id = 5003",
		"SELECT s.sub.l FROM @ WHERE id IN (1, 2, 3, 7, 5005) AND s.a IS NOT NULL",
		"SELECT id, s.a FROM @ ORDER BY s.a DESC, id LIMIT 3",
		"SELECT l.id, r.s.sub.x FROM @ l FULL JOIN @ r ON l.s.a = r.id + 100 WHERE coalesce(l.id, 0) % 50 = 0",
		"SELECT s.b, sum(s.a) FROM @ GROUP BY ROLLUP (s.b)",
		"SELECT s.a FROM (SELECT s FROM @ GROUP BY s) WHERE s.a < 30",
		"SELECT s.b FROM (SELECT s, random() AS r FROM @ UNION ALL SELECT s, 1 FROM @) WHERE s.a < 30 AND r < 2",
		"WITH c AS MATERIALIZED (SELECT s FROM @ WHERE s.a < 30) SELECT c.s.b, d.s.a FROM c JOIN c d USING (s)",
		"SELECT id, (SELECT max(u.s.a) FROM @ u WHERE u.s.sub.x < o.s.sub.x) FROM @ o WHERE id < 20",
		"SELECT unnest(s.sub.l), sum(s.a) OVER (ORDER BY id) FROM @ WHERE id < 20",
	}
	for _, change := range []string{
		"INSERT INTO fields " + fmt.Sprintf(structRows, 0, 5000),
		"INSERT INTO fields " + fmt.Sprintf(structRows, 5000, 5100) + "; INSERT INTO fields VALUES (-1, NULL)",
		"DELETE FROM fields WHERE s.sub.x = 4; UPDATE fields SET s = {'a': s.a + 1, 'b': s.b, 'same': 2, 'sub': NULL} WHERE s.sub.x = 5",
		"CHECKPOINT",
		"ALTER TABLE fields DROP COLUMN s; ALTER TABLE fields ADD COLUMN s STRUCT(a BIGINT, b VARCHAR, same INT, sub STRUCT(x BIGINT, l BIGINT[]))" +
			" DEFAULT {'a': NULL, 'b': 'b1', 'same': 1, 'sub': {'x': 3, 'l': [1]}}; INSERT INTO fields " + fmt.Sprintf(structRows, 6000, 6100),
		"VACUUM",
	} {
		must(store.Exec(t.Context(), change))(t)
		for _, query := range queries {
			query = "FROM (" + query + ") ORDER BY ALL"
			want := must(linesOf(must(store.Query(t.Context(), strings.ReplaceAll(query, "@", "wholes")))(t)))(t)
			wantRows(t, store, strings.Join(want, "; "), strings.ReplaceAll(query, "@", "fields"))
		}
	}
}
