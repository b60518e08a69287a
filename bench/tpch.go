package main

import "fmt"

// tpch takes both its data and its queries from DuckDB's tpch extension.
var tpch = querySuite{
	dataset: dataset{
		tables: []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"},
		generate: func(scale float64) []string {
			return []string{fmt.Sprintf("CALL dbgen(sf = %g)", scale)}
		},
	},
	queries: func(duckdb *engine) (queries []query, err error) {
		texts, err := duckdb.fetch("SELECT query_nr, query FROM tpch_queries() ORDER BY query_nr")
		for _, r := range texts.Rows {
			queries = append(queries, query{name: "q" + r[0].Text, sql: r[1].Text})
		}
		return queries, err
	},
}
