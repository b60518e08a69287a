package db_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// inOtherProcess runs the calling test again with more environment, and returns its output and whether it passed.
func inOtherProcess(t *testing.T, environment ...string) (string, bool) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), environment...)
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

// tryToOpen is another process's attempt on a database.
func tryToOpen(t *testing.T, path, as string) {
	if as == "v0.1.0" {
		file := must(os.Create(filepath.Join(path, "LOCK")))(t)
		check(t, unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
		return
	}
	if as == "export" {
		must(open(t, "").Export(t.Context(), q.SQL("SELECT 1"), filepath.Join(path, "one.csv"), nil))(t)
		return
	}
	closeChecked(t, must(db.Open(path, &db.Options{ReadOnly: as == "reader"}))(t))
}

func TestLockHoldsWhateverTheHostReads(t *testing.T) {
	if path := os.Getenv("CAIRN_TEST_PATH"); path != "" {
		tryToOpen(t, path, os.Getenv("CAIRN_TEST_AS"))
		return
	}
	path := onDisk(t, "CREATE TABLE t AS SELECT 1")
	want := func(allowed bool, others ...string) {
		t.Helper()
		for _, as := range others {
			output, passed := inOtherProcess(t, "CAIRN_TEST_PATH="+path, "CAIRN_TEST_AS="+as)
			if refused := regexp.MustCompile("already open|open database|temporarily unavailable").MatchString(output); passed != allowed || refused == allowed {
				t.Errorf("as %s, another process says: %s", as, output)
			}
		}
	}
	for _, readOnly := range []bool{true, false} {
		store := must(db.Open(path, &db.Options{ReadOnly: readOnly}))(t)
		filesOf(t, path)
		want(false, "writer", "v0.1.0", "export")
		want(readOnly, "reader")
		if !readOnly {
			check(t, os.Remove(filepath.Join(path, "LOCK")))
			want(false, "writer", "reader")
		}
		closeChecked(t, store)
	}
	want(true, "writer", "v0.1.0", "reader")
}

func TestHugePageAdviceEndsWithTheDatabase(t *testing.T) {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	if !regexp.MustCompile(`\[madvise]`).Match(mode) {
		t.Skip("this kernel is given no advice")
	}
	// A process of its own has no buffers of other tests.
	if os.Getenv("CAIRN_TEST_AS") == "" {
		for _, setting := range []string{"", "disablethp=1"} {
			if output, passed := inOtherProcess(t, "CAIRN_TEST_AS=host", "GODEBUG="+setting); !passed {
				t.Errorf("with GODEBUG=%s: %s", setting, output)
			}
		}
		return
	}
	advised := func() bool {
		return regexp.MustCompile(`VmFlags:.* hg`).Match(must(os.ReadFile("/proc/self/smaps"))(t))
	}
	store := must(db.Open(db.InMemory, &db.Options{MemoryLimit: 2 << 30}))(t)
	must(db.Collect[uint64](t.Context(), store, q.SQL("SELECT DISTINCT hash(i) FROM range(1500000) r(i) ORDER BY 1")))(t)
	if advised() != (os.Getenv("GODEBUG") == "") {
		t.Errorf("while it is open, advice is %v", advised())
	}
	if check(t, store.Close()); advised() {
		t.Error("advice is left after Close")
	}
}

// Under cgo Pebble allocates with malloc, which no collection frees. The scenario "rounds" in bench goes on for longer.
func TestReadsLeaveNoMemoryBehind(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's own memory grows")
	}
	if os.Getenv("CAIRN_TEST_AS") == "" {
		if output, passed := inOtherProcess(t, "CAIRN_TEST_AS=host"); !passed {
			t.Error(output)
		}
		return
	}
	resident := func() int {
		debug.FreeOSMemory()
		status := must(os.ReadFile("/proc/self/status"))(t)
		return must(strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1])))(t) << 10
	}
	path := onDisk(t, "CREATE TABLE t AS SELECT hash(i) AS h FROM range(20000) r(i)")
	var settled int
	for round := range 250 {
		if round == 50 {
			settled = resident()
		}
		store := must(db.Open(path, nil))(t)
		wantRows(t, store, "20000", "SELECT count(*) FROM t WHERE h % 2 < 2")
		runtime.GC() // twice empties a sync.Pool
		runtime.GC()
		closeChecked(t, store)
	}
	if grown := resident() - settled; grown > 12<<20 {
		t.Errorf("200 rounds have added %d KiB", grown>>10)
	}
}
