// Command cairn is the harness's worker for Cairn.
package main

import (
	"net/url"
	"strconv"

	"github.com/cairn/cairn/bench/internal/worker"
	_ "github.com/cairn/cairn/db"
)

func main() {
	worker.Main("cairn", func(path string, settings worker.Settings) string {
		options := url.Values{"threads": {strconv.Itoa(settings.Threads)}, "files": {settings.Files}}
		if settings.MemoryLimit != "" {
			options.Set("memory_limit", settings.MemoryLimit)
		}
		return path + "?" + options.Encode()
	})
}
