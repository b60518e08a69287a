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
	queries: builtIn("tpch_queries()"),
}

// tpchInPlace runs the same queries on the Parquet files that DuckDB wrote, with no load.
var tpchInPlace = func() querySuite {
	s := tpch
	s.inPlace = true
	return s
}()

// builtIn returns the queries that one of DuckDB's table functions lists.
func builtIn(function string) func(*engine) ([]query, error) {
	return func(duckdb *engine) (queries []query, err error) {
		texts, err := duckdb.fetch("SELECT query_nr, query FROM " + function + " ORDER BY query_nr")
		for _, r := range texts.Rows {
			queries = append(queries, query{name: "q" + r[0].Text, sql: r[1].Text})
		}
		return queries, err
	}
}
