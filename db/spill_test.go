package db_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
)

// The view has unique keys of several types, and a key that most rows share.
const spillRows = `CREATE VIEW t AS SELECT i, i * 7919 % 600011 * 1000003 AS k, 'text ' || (i * 31 % 400009) AS s,
	CASE WHEN i % 10 < 9 THEN 7 ELSE i END AS skewed, CASE WHEN i % 1000 > 0 THEN i * 3 END AS sparse, [i % 5, i] AS pair
	FROM range(600000) r(i)`

var spillingQueries = map[string]string{
	"group by numbers":  `SELECT k % 5000000011, count(*), sum(i), min(s) FROM t GROUP BY 1`,
	"group by text":     `SELECT s, i % 2, avg(k), count(DISTINCT i % 3), median(i) FROM t GROUP BY 1, 2`,
	"group by a list":   `SELECT pair, first(s) FROM t WHERE i < 300000 GROUP BY 1`,
	"distinct":          `SELECT DISTINCT sparse, s FROM t`,
	"sort":              `SELECT i, s, pair FROM t ORDER BY s DESC, k`,
	"sort with ties":    `SELECT i, s FROM t ORDER BY skewed`,
	"sort with a limit": `SELECT i, s FROM t ORDER BY sparse DESC NULLS FIRST LIMIT 300000 OFFSET 100000`,
	"window":            `SELECT i, row_number() OVER w, sum(i) OVER w, lag(s) OVER w FROM t WINDOW w AS (PARTITION BY i % 3001 ORDER BY k)`,
	"ranks of all rows": `SELECT i, row_number() OVER w, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w,
		ntile(7) OVER w, sum(i) OVER w, count(sparse) OVER () FROM t WINDOW w AS (ORDER BY skewed)`,
	"frames on skew": `SELECT i, lag(s, 3, 'none') OVER w, lead(sparse, i % 9000 IGNORE NULLS) OVER w, rank() OVER w,
		max(k) OVER (w ROWS BETWEEN 5000 PRECEDING AND 2 FOLLOWING), sum(i) OVER (w RANGE BETWEEN 10 PRECEDING AND 10 FOLLOWING),
		sum(i) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND 3000 PRECEDING), min(s) OVER w, last_value(i) OVER w,
		count(*) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM t WINDOW w AS (PARTITION BY skewed % 3 ORDER BY i // 5)`,
	"inner join":        `SELECT a.i, b.i, b.s FROM t a JOIN t b ON a.k = b.k AND a.s <> b.s || 'x'`,
	"join on text":      `SELECT a.i, b.i FROM t a JOIN t b USING (s)`,
	"full join":         `SELECT a.i, a.s, b.s FROM t a FULL JOIN t b ON a.sparse = b.i`,
	"anti join":         `SELECT i FROM t a WHERE NOT EXISTS (FROM t b WHERE b.sparse = a.i AND b.s <> a.s)`,
	"in with NULLs":     `SELECT i, i IN (SELECT sparse FROM t), sparse * 1000003 IN (SELECT k FROM t) FROM t`,
	"left join on skew": `SELECT a.i, a.s, b.s FROM t a LEFT JOIN t b ON a.i = b.skewed`,
	"full join on skew": `SELECT a.i, a.s, b.s FROM t a FULL JOIN t b ON a.i = b.skewed AND b.i % 7 > 0`,
	"recursive union":   `WITH RECURSIVE r(n, s) AS (SELECT k % 900001, s[:6] FROM t UNION SELECT n // 3, s FROM r) FROM r`,
	"shared subquery":   `WITH c AS MATERIALIZED (SELECT i, s || s AS d FROM t) SELECT * FROM c UNION ALL SELECT * FROM c WHERE i % 2 = 0`,
}

// digest sums the hashes of a query's rows: in order, if it has one.
func digest(t *testing.T, store *db.DB, text string) string {
	rows := must(store.Query(t.Context(), text))(t)
	defer rows.Close()
	var count, sum uint64
	ordered, keys := strings.Contains(text, "t ORDER BY"), new(column.Vector)
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		hashes := make([]uint64, b.Len)
		for _, v := range b.Columns {
			keys.ResetToOrderKeys(v)
			for row := range hashes {
				hashes[row] = xxh3.HashSeed(keys.Bytes(row), hashes[row])
			}
		}
		for _, hash := range hashes {
			if count++; ordered {
				sum *= 31
			}
			sum += hash
		}
	}
	check(t, rows.Err())
	return fmt.Sprint(count, " rows with the digest ", sum)
}

func TestSpillingChangesNoAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("moves millions of rows")
	}
	path := filepath.Join(t.TempDir(), "small")
	roomy, tight := open(t, spillRows), must(db.Open(path, &db.Options{Threads: 2, MemoryLimit: 32 << 20}))(t)
	defer closeChecked(t, tight)
	must(tight.Exec(t.Context(), spillRows))(t)
	for name, text := range spillingQueries {
		t.Run(name, func(t *testing.T) {
			before := tight.Stats().SpillBytes
			if got, want := digest(t, tight, text), digest(t, roomy, text); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if tight.Stats().SpillBytes == before || roomy.Stats().SpillBytes > 0 {
				t.Error("only the database with little memory should spill, and it should")
			}
			if left, _ := os.ReadDir(filepath.Join(path, "scratch")); len(left) > 0 {
				t.Errorf("%d files were left behind", len(left))
			}
		})
	}
}
