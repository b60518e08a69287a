//go:build cgo

// Command duckdb is the harness's worker for DuckDB.
package main

import (
	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/cairn/cairn/bench/internal/worker"
)

func main() { worker.Main("duckdb", worker.DuckDBName) }
