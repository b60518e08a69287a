//go:build cgo

// Command duckdb is the harness's worker for DuckDB.
package main

import (
	"net/url"
	"strconv"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/cairn/cairn/bench/internal/worker"
)

func main() {
	worker.Main("duckdb", func(path string, settings worker.Settings) string {
		options := url.Values{
			"threads":                      {strconv.Itoa(settings.Threads)},
			"autoinstall_known_extensions": {"false"},
			"autoload_known_extensions":    {"false"},
		}
		if settings.MemoryLimit != "" {
			options.Set("memory_limit", settings.MemoryLimit)
		}
		return path + "?" + options.Encode()
	})
}
