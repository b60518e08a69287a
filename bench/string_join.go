package main

import (
	"fmt"
	"path/filepath"
)

// stringJoin joins on VARCHAR columns, which in Cairn share a dictionary.
type stringJoin struct{}

var stringJoinData = dataset{
	tables: []string{"visits", "customers"},
	generate: func(scale float64) []string {
		rows := rowsAt(scale)
		return []string{
			uniformMacro,
			`CREATE MACRO address(n) AS 'customer' || n || '@example.com'`,
			fmt.Sprintf(`CREATE TABLE visits AS SELECT address(u(i, 1, %d // 100)) AS email, u(i, 2, 1000) AS amount FROM range(%[1]d) r(i)`, rows),
			fmt.Sprintf(`CREATE TABLE customers AS SELECT address(i + 1) AS email, u(i, 3, 50) AS region FROM range(%d // 100) r(i) ORDER BY hash(i)`, rows),
		}
	},
}

var stringJoinQueries = []query{
	{name: "all", sql: `SELECT count(*) n, sum(amount * region) total FROM visits JOIN customers USING (email)`},
	{name: "grouped", sql: `SELECT region, count(*) n, sum(amount) total FROM visits JOIN customers USING (email) GROUP BY region`},
	{name: "filtered", sql: `SELECT count(*) n, sum(amount) total FROM visits JOIN customers USING (email) WHERE region <= 5`},
}

func (stringJoin) run(h *harness, name string) (r *report, err error) {
	folder := filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale))
	if err := stringJoinData.ensureFiles(h, folder); err != nil {
		return nil, err
	}
	shared := stringJoinData
	shared.changes = []string{
		"CREATE DICTIONARY emails", "ALTER TABLE customers ALTER email SET DICTIONARY emails",
		"ALTER TABLE visits ALTER email SET DICTIONARY emails", "VACUUM",
	}
	r = &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs, Fresh: h.first}
	if r.DuckDB, err = stringJoinData.open(h, h.duckdb, folder); err != nil {
		return nil, err
	}
	if r.Cairn, err = shared.open(h, h.cairn, folder); err != nil {
		return nil, err
	}
	trials, err := h.try(stringJoinQueries)
	for _, t := range trials {
		r.add(t.outcome(h))
	}
	return r, err
}
