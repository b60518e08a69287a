package db_test

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/db"
)

func TestApproxQuantileRanks(t *testing.T) {
	store := open(t, "CREATE VIEW numbers AS SELECT i, (i * 7919 % 100003 + 0.5) / 100003 AS u FROM range(100003) t(i)")
	for _, value := range []string{
		"i", "-i", "u", "exp(20 * u)", "1 / u", "(u - 0.5) * 1.7e308 * 2", "(u * 5)::INT", "u::FLOAT", "u::DECIMAL(30, 12)", "(u * 1e30)::HUGEINT",
		"if(i % 9 = 0, DATE 'infinity', DATE '2000-01-01' + i::INT)", "DATE '2000-01-01' + (u * 9000)::INT", "CASE WHEN i % 2 = 0 THEN u END", "CASE WHEN i < 90000 THEN 0.1::DOUBLE ELSE 1e9 + u END",
		"CASE i % 7 WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN 'inf' WHEN 2 THEN '-inf' ELSE u END",
	} {
		for _, groups := range []int{1, 3, 20} {
			// No estimate may have a rank that is off by more than 0.5% of the rows, or at the extremes by 0.1%.
			wantRows(t, store, "0", fmt.Sprintf(`
				WITH t AS (SELECT i %% %d AS g, %s AS x FROM numbers),
				q AS (SELECT g, unnest([0.001, 0.1, 0.5, 0.75, 0.999]) AS p, unnest(approx_quantile(x, [0.001, 0.1, 0.5, 0.75, 0.999])) AS estimate FROM t GROUP BY g)
				SELECT count(*) FROM (SELECT if(p IN (0.001, 0.999), 0.001, 0.005) AS slack FROM t JOIN q USING (g) GROUP BY g, p
					HAVING avg((x < estimate)::INT) > p + slack OR avg((x <= estimate)::INT) < p - slack)`, groups, value))
		}
	}
	wantRows(t, store, "[-9223372036854775807, 9223372036854775806]",
		"SELECT approx_quantile(if(i % 2 = 0, 9223372036854775806 - i, i - 9223372036854775808), [0, 1]) FROM numbers")
	wantRows(t, store, "0", `SELECT count(*) FROM (SELECT 1 FROM numbers GROUP BY i % 200
		HAVING approx_quantile(u, [0, 0.3, 1]) <> quantile_disc(u, [0, 0.3, 1]) OR approx_quantile(i + 1e30::HUGEINT, 0.5) <> quantile_disc(i + 1e30::HUGEINT, 0.5)
		OR approx_quantile(i::TEXT, 0.5) <> quantile_disc(i::TEXT, 0.5))`)
	wantRows(t, store, "NULL", "SELECT approx_quantile(u, 0.5) FROM numbers WHERE i < 0")
}

// The values alone take more than the limit.
func TestApproxQuantileInLittleMemory(t *testing.T) {
	const rows = "range(5000000) t(i)"
	grouped := []string{
		"SELECT approx_quantile(i, 0.5) AS got, 2500000 AS want FROM " + rows,
		"SELECT approx_quantile(i, 0.5) AS got, 2500000 AS want FROM " + rows + " GROUP BY i % 100",
		"SELECT approx_quantile(i, 0.5) AS got, 2500000 AS want FROM " + rows + " GROUP BY i % 4000",
		"SELECT approx_quantile(i, 0.5) OVER (PARTITION BY i % 2) AS got, 2500000 AS want FROM " + rows,
	}
	check := func(threads int, slack string, queries ...string) {
		store := must(db.Open(db.InMemory, &db.Options{MemoryLimit: 32 << 20, Threads: threads}))(t)
		defer closeChecked(t, store)
		for _, estimates := range queries {
			wantRows(t, store, "0", "SELECT count(*) FROM ("+estimates+") WHERE abs(got - want) > "+slack+" OR (got IS NULL) <> (want IS NULL)")
		}
	}
	check(1, "2 + want / 200", grouped...)
	// Each worker's digest has the morsels that it happened to claim. Of sorted rows it thus misses whole stretches, and a
	// centroid that spans one, with up to 0.6% of the rows, is misplaced in the merge. The slack is two such centroids.
	check(2, "5000000 * 0.012", grouped...)
	check(2, "2 + want / 200", // a running digest takes the rows in order
		"SELECT approx_quantile(i, 0.5) OVER (ORDER BY i // 3) AS got, i // 2 AS want FROM "+rows,
		`SELECT approx_quantile(i, 0.5) FILTER (i % 500000 >= 200000) OVER (PARTITION BY i // 500000 * 256 ORDER BY i ROWS BETWEEN UNBOUNDED PRECEDING AND 5 PRECEDING) AS got,
			CASE WHEN i % 500000 >= 200005 THEN i - 5 - (i % 500000 - 200005) // 2 END AS want FROM range(1500000) t(i)`)
}
