package db_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
		for _, debug := range []string{"", "disablethp=1"} {
			if output, passed := inOtherProcess(t, "CAIRN_TEST_AS=host", "GODEBUG="+debug); !passed {
				t.Errorf("with GODEBUG=%s: %s", debug, output)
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
