package main

import "fmt"

// uniformMacro makes u(i, seed, n), a number from 1 to n that depends on the row and the seed alone.
const uniformMacro = `CREATE MACRO u(i, seed, n) AS (hash(hash(i::BIGINT * 31 + seed)) % n + 1)::INTEGER`

// rowsAt returns the rows of a generated table, which are ten million at scale 1.
func rowsAt(scale float64) int { return max(1000, int(scale*1e7)) }

// groupBys groups one table into anything from a hundred groups to one per row, in the manner of
// the H2O benchmark.
var groupBys = querySuite{
	dataset: dataset{
		tables: []string{"g"},
		generate: func(scale float64) []string {
			return []string{uniformMacro, fmt.Sprintf(`CREATE TABLE g AS SELECT
				printf('id%%03d', u(i, 1, 100)) id1, printf('id%%03d', u(i, 2, 100)) id2, printf('id%%010d', u(i, 3, %[2]d)) id3,
				u(i, 4, 100) id4, u(i, 5, 100) id5, u(i, 6, %[2]d) id6,
				u(i, 7, 5) v1, u(i, 8, 15) v2, (u(i, 9, 100000000) / 1e6)::DOUBLE v3
				FROM range(%[1]d) r(i)`, rowsAt(scale), rowsAt(scale)/100)}
		},
	},
	queries: listed(
		query{name: "g1", sql: `SELECT id1, sum(v1) v1 FROM g GROUP BY id1`},
		query{name: "g2", sql: `SELECT id1, id2, sum(v1) v1 FROM g GROUP BY id1, id2`},
		query{name: "g3", large: true, sql: `SELECT id3, sum(v1) v1, avg(v3) v3 FROM g GROUP BY id3`},
		query{name: "g4", sql: `SELECT id4, avg(v1) v1, avg(v2) v2, avg(v3) v3 FROM g GROUP BY id4`},
		query{name: "g5", large: true, sql: `SELECT id6, sum(v1) v1, sum(v2) v2, sum(v3) v3 FROM g GROUP BY id6`},
		query{name: "g6", sql: `SELECT id4, id5, quantile_cont(v3, 0.5) m, stddev(v3) sd FROM g GROUP BY id4, id5`},
		query{name: "g7", large: true, sql: `SELECT id3, max(v1) - min(v2) r FROM g GROUP BY id3`},
		query{name: "g8", large: true, sql: `SELECT id6, v3
			FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) o FROM g WHERE v3 IS NOT NULL) s
			WHERE o <= 2`},
		query{name: "g9", sql: `SELECT id2, id4, pow(corr(v1, v2), 2) r2 FROM g GROUP BY id2, id4`},
		query{name: "g10", large: true, sql: `SELECT id1, id2, id3, id4, id5, id6, sum(v3) v3, count(*) c
			FROM g GROUP BY id1, id2, id3, id4, id5, id6`},
	),
}
