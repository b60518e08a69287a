package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

const killedRows = 1_200_000

// largeFile has rows that do not compress, so that the import's progress shows on disk.
func largeFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "large.csv")
	cairn(t, "export", ":memory:", fmt.Sprintf(`SELECT i AS id, hash(i) // 2 AS a, hash(i + 1e7::BIGINT) // 2 AS b, 'kind ' || i %% 1000 AS kind
		FROM range(%d) r(i)`, killedRows), path)
	return path
}

// signalImport signals an import once its database has grown by some bytes, and returns its exit status.
func signalImport(t *testing.T, path, file string, growth int64, signal os.Signal) int {
	before := diskBytes(path)
	cmd := process(t, "import", path, "t", file)
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is read below
		close(ended)
	}()
	for diskBytes(path) < before+growth {
		select {
		case <-ended:
			return cmd.ProcessState.ExitCode()
		case <-time.After(200 * time.Microsecond):
		}
	}
	_ = cmd.Process.Signal(signal) // it may just have ended
	<-ended
	return cmd.ProcessState.ExitCode()
}

func TestKilledImportLeavesTheTableAsItWas(t *testing.T) {
	file := largeFile(t)
	const (
		count     = "SELECT count(*) AS n, count(DISTINCT kind) AS kinds FROM t"
		untouched = "n,kinds\n1,1\n"
	)
	create := func() string {
		path := filepath.Join(t.TempDir(), "db")
		cairn(t, "sql", path, "CREATE TABLE t (id BIGINT, a BIGINT, b BIGINT, kind VARCHAR); INSERT INTO t VALUES (-1, 0, 0, 'first')")
		return path
	}
	complete := create()
	cairn(t, "import", complete, "t", file)
	full, whole := diskBytes(complete), cairn(t, "sql", complete, count)
	equal(t, whole, fmt.Sprintf("n,kinds\n%d,1001\n", killedRows+1))

	withDebris := 0
	for _, percent := range []int64{0, 1, 25, 50, 90, 99} {
		path := create()
		status := signalImport(t, path, file, full*percent/100, os.Kill)
		debris := diskBytes(path)
		cairn(t, "check", path)
		got := cairn(t, "sql", path, count)
		if got == whole { // the commit came first
			continue
		}
		if got != untouched || status == 0 {
			t.Fatalf("killed at %d%%, with status %d, the table has\n%s", percent, status, got)
		}
		if left := diskBytes(path); left > full/50 {
			t.Errorf("killed at %d%%, %d of %d bytes are still there", percent, left, debris)
		}
		if debris > full/10 {
			withDebris++
		}
	}
	if withDebris == 0 {
		t.Error("no import was killed midway")
	}

	if runtime.GOOS != "windows" {
		path := create()
		if status := signalImport(t, path, file, full/100, os.Interrupt); status != exitInterrupted {
			t.Errorf("Ctrl-C gave status %d", status)
		}
		equal(t, cairn(t, "sql", path, count), untouched)
	}
}
