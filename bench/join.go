package main

import "fmt"

// joins joins one large table to a small, a medium and a big one, in the manner of the H2O benchmark.
var joins = querySuite{
	dataset: dataset{
		tables: []string{"x", "small", "medium", "big"},
		generate: func(scale float64) []string {
			rows := rowsAt(scale)
			return []string{
				uniformMacro,
				// A tenth of the keys on the right have no match.
				`CREATE MACRO rk(k, n) AS (CASE WHEN k > n * 9 // 10 THEN k + n // 10 ELSE k END)::INTEGER`,
				fmt.Sprintf(`CREATE TABLE x AS SELECT id1, id2, id3, 'id' || id1 id4, 'id' || id2 id5, 'id' || id3 id6, v1 FROM (
					SELECT u(i, 11, 10) id1, u(i, 12, 10000) id2, (i + 1)::INTEGER id3, (u(i, 13, 100000000) / 1e6)::DOUBLE v1
					FROM range(%d) r(i) ORDER BY hash(i * 31 + 14))`, rows),
				`CREATE TABLE small AS SELECT id1, 'id' || id1 id4, v2 FROM (
					SELECT rk(i + 1, 10) id1, (u(i, 15, 100000000) / 1e6)::DOUBLE v2
					FROM range(10) r(i) ORDER BY hash(i * 31 + 16))`,
				`CREATE TABLE medium AS SELECT id1, id2, 'id' || id1 id4, 'id' || id2 id5, v2 FROM (
					SELECT rk(u(i, 17, 10), 10) id1, rk(i + 1, 10000) id2, (u(i, 18, 100000000) / 1e6)::DOUBLE v2
					FROM range(10000) r(i) ORDER BY hash(i * 31 + 19))`,
				fmt.Sprintf(`CREATE TABLE big AS SELECT id1, id2, id3, 'id' || id1 id4, 'id' || id2 id5, 'id' || id3 id6, v2 FROM (
					SELECT rk(u(i, 20, 10), 10) id1, rk(u(i, 21, 10000), 10000) id2, rk(i + 1, %[1]d) id3, (u(i, 22, 100000000) / 1e6)::DOUBLE v2
					FROM range(%[1]d) r(i) ORDER BY hash(i * 31 + 23))`, rows),
			}
		},
	},
	queries: listed(
		query{name: "j1", large: true, sql: `SELECT x.*, small.id4 s_id4, v2 FROM x JOIN small USING (id1)`},
		query{name: "j2", large: true, sql: `SELECT x.*, medium.id1 m_id1, medium.id4 m_id4, medium.id5 m_id5, v2 FROM x JOIN medium USING (id2)`},
		query{name: "j3", large: true, sql: `SELECT x.*, medium.id1 m_id1, medium.id4 m_id4, medium.id5 m_id5, v2 FROM x LEFT JOIN medium USING (id2)`},
		query{name: "j4", large: true, sql: `SELECT x.*, medium.id1 m_id1, medium.id2 m_id2, medium.id4 m_id4, v2 FROM x JOIN medium USING (id5)`},
		query{name: "j5", large: true, sql: `SELECT x.*, big.id1 b_id1, big.id2 b_id2, big.id4 b_id4, big.id5 b_id5, big.id6 b_id6, v2
			FROM x JOIN big USING (id3)`},
	),
}
