package worker

import (
	"net/url"
	"strconv"
)

// DuckDBName is the name by which DuckDB's driver opens a database with these settings.
func DuckDBName(path string, settings Settings) string {
	options := url.Values{
		"threads":                      {strconv.Itoa(settings.Threads)},
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
	}
	if settings.MemoryLimit != "" {
		options.Set("memory_limit", settings.MemoryLimit)
	}
	return path + "?" + options.Encode()
}
