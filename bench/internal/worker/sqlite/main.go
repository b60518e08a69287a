// Command sqlite is the harness's worker for SQLite, which syncs every commit.
package main

import (
	"net/url"

	_ "modernc.org/sqlite"

	"github.com/cairn/cairn/bench/internal/worker"
)

func main() {
	worker.Main("sqlite", func(path string, _ worker.Settings) string {
		pragmas := []string{"busy_timeout(600000)", "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-1048576)"}
		return path + "?" + url.Values{"_pragma": pragmas}.Encode()
	})
}
