package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

func wantFailure(t *testing.T, part string, args ...string) {
	t.Helper()
	if _, log, status := invoke("", args...); status != 1 || !strings.Contains(log, part) {
		t.Errorf("cairn %q: status %d: %s", args, status, log)
	}
}

func TestSalvageAfterALostMarker(t *testing.T) {
	path, saved := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "saved")
	cairn(t, "sql", path, "CREATE TABLE t AS FROM range(9000) r(i)")
	markers, err := filepath.Glob(filepath.Join(path, "marker.manifest.*"))
	check(t, err)
	check(t, os.Remove(markers[0]))
	wantFailure(t, "marker.manifest.* is missing", "check", path)
	wantFailure(t, "cairn salvage DB DEST", "sql", path, "FROM t")
	_, log, _ := invoke("", "salvage", path, saved)
	equal(t, log, "saved: 9000 rows of table t\nnothing was lost\n")
	equal(t, cairn(t, "sql", saved, "SELECT sum(i) AS s FROM t"), "s\n40495500\n")
}

func TestReadersShareADatabase(t *testing.T) {
	path, dir := filepath.Join(t.TempDir(), "db"), t.TempDir()
	cairn(t, "sql", path, "CREATE TABLE t AS SELECT 1 AS i")
	reader, err := db.Open(path, &db.Options{ReadOnly: true})
	check(t, err)
	defer reader.Close()
	for _, args := range [][]string{
		{"check", path}, {"inspect", path}, {"export", path, "t", filepath.Join(dir, "t.csv")}, {"backup", path, filepath.Join(dir, "copy")},
		{"sql", "--read-only", path, "FROM t"},
	} {
		if output, err := process(t, args...).CombinedOutput(); err != nil {
			t.Errorf("cairn %q: %v: %s", args, err, output)
		}
	}
	wantFailure(t, "open read-only", "sql", "--read-only", path, "DELETE FROM t")
	wantFailure(t, "already open", "sql", path, "FROM t")
}
