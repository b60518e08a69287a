package main

import "fmt"

// spills groups, sorts and joins keys that are all distinct. It is meant for a small -memory-limit,
// and then fails, as any suite of queries does, if resident memory passes twice that.
var spills = querySuite{
	dataset: dataset{
		tables: []string{"k"},
		generate: func(scale float64) []string {
			return []string{fmt.Sprintf(`CREATE TABLE k AS SELECT (hash(i) >> 1)::BIGINT AS k, i %% 1000 AS v FROM range(%d) r(i)`, 5*rowsAt(scale))}
		},
	},
	queries: listed(
		query{name: "group", sql: `SELECT count(*) n, sum(k % 7 * total) weighted FROM (SELECT k, sum(v) AS total FROM k GROUP BY k)`},
		query{name: "sort", sql: `SELECT sum(v * place) weighted FROM (SELECT v, row_number() OVER (ORDER BY k) AS place FROM k)`},
		query{name: "join", sql: `SELECT count(*) n, sum(a.v * b.v) weighted FROM k a JOIN k b USING (k)`},
	),
}
