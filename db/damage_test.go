package db_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// filesOf returns the contents of all that lies beneath a directory.
func filesOf(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path))(t))
		}
		return err
	}))
	return files
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := filesOf(t, dir); !maps.Equal(got, want) {
		t.Errorf("the directory has changed: it has %v, and had %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// onDisk returns the path of a closed database in which some SQL has run.
func onDisk(t *testing.T, setup string) string {
	path := filepath.Join(t.TempDir(), "db")
	store := must(db.Open(path, nil))(t)
	must(store.Exec(t.Context(), setup))(t)
	closeChecked(t, store)
	return path
}

// killedAfter is onDisk for a process that was killed. The SQL must leave nothing for the background to do.
func killedAfter(t *testing.T, setup string) string {
	live, path := filepath.Join(t.TempDir(), "live"), filepath.Join(t.TempDir(), "db")
	store := must(db.Open(live, nil))(t)
	defer closeChecked(t, store)
	must(store.Exec(t.Context(), setup))(t)
	check(t, os.CopyFS(path, os.DirFS(live)))
	return path
}

// fileIn returns the last file that matches a pattern.
func fileIn(t *testing.T, dir, pattern string) string {
	return slices.Max(must(filepath.Glob(filepath.Join(dir, pattern)))(t))
}

// flipAt changes a bit at some fraction of the way through a file, less the zeros at its end.
func flipAt(fraction float64) func(path string) error {
	return func(path string) error {
		data, err := os.ReadFile(path)
		if err == nil {
			data[int(fraction*float64(len(strings.TrimRight(string(data), "\x00"))-1))] ^= 4
			err = os.WriteFile(path, data, 0o600)
		}
		return err
	}
}

func TestDamageIsRefusedAndSalvaged(t *testing.T) {
	const table = "CREATE TABLE t (i BIGINT, s VARCHAR);"
	loaded := table + "INSERT INTO t SELECT i, 'row ' || i FROM range(9000) r(i); INSERT INTO t VALUES (9000, 'last')"
	trickled := table + strings.Repeat("INSERT INTO t SELECT count(*), 'row' FROM t;", 200)
	for _, c := range []struct {
		name        string
		make        func(*testing.T, string) string
		setup, file string
		damage      func(path string) error
		// least and most bound the rows that are saved.
		least, most int64
	}{
		{"no marker", onDisk, loaded, "marker.manifest.*", os.Remove, 9001, 9001},
		{"first edit", onDisk, loaded, "MANIFEST-*", flipAt(0.1), 9001, 9001},
		{"last edit", onDisk, loaded, "MANIFEST-*", flipAt(0.99), 9001, 9001},
		{"no MANIFEST", onDisk, loaded, "MANIFEST-*", os.Remove, 9001, 9001},
		{"middle of a log", killedAfter, trickled, "*.log", flipAt(0.5), 90, 110},
		{"last commit", killedAfter, trickled, "*.log", flipAt(1), 199, 199},
		{"short log", killedAfter, trickled, "*.log", func(path string) error { return os.Truncate(path, 0) }, 0, 0},
		{"no log", killedAfter, trickled, "*.log", os.Remove, 0, 0},
		{"long record", onDisk, table + "INSERT INTO t VALUES (0, repeat('long ', 190000))", "*.sst", flipAt(0.9), 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := c.make(t, c.setup)
			file := fileIn(t, path, c.file)
			check(t, c.damage(file))
			before := filesOf(t, path)
			for _, readOnly := range []bool{false, true} {
				_, err := db.Open(path, &db.Options{ReadOnly: readOnly})
				wantAs[*db.DamageError](t, err)
				wantError(t, err, strings.Split(filepath.Base(file), ".0")[0])
			}
			saved := filepath.Join(t.TempDir(), "saved")
			report := must(db.Salvage(t.Context(), path, saved, nil))(t)
			wantFiles(t, path, before)
			rows, hasTable := report.Rows["t"]
			if rows < c.least || rows > c.most || c.least != 9001 && len(report.Lost) == 0 {
				t.Errorf("the report is %+v", report)
			}
			store := must(db.Open(saved, &db.Options{MustExist: true}))(t)
			defer closeChecked(t, store)
			if hasTable {
				wantRows(t, store, "true", "SELECT count(DISTINCT i) = $1 AND coalesce(max(i) + 1, 0) = $1 FROM t", rows)
			}
		})
	}
}

func TestSalvageKeepsTheRowGroupsAroundADamagedOne(t *testing.T) {
	path := onDisk(t, `SET threads = 1; -- so that the row groups lie in order
		CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT, kind VARCHAR); CREATE INDEX by_v ON t (v); CREATE VIEW w AS FROM t;
		INSERT INTO t SELECT i * 7919 % 300007, hash(i) // 2, 'kind ' || i % 9 FROM range(4 * 65536) r(i); DELETE FROM t WHERE id = 0`)
	largest := slices.MaxFunc(must(filepath.Glob(filepath.Join(path, "*.sst")))(t), func(a, b string) int {
		return int(must(os.Stat(a))(t).Size() - must(os.Stat(b))(t).Size())
	})
	check(t, flipAt(0.35)(largest)) // in a column of the second row group
	check(t, flipAt(0.68)(largest)) // in the key's index of the third
	saved := filepath.Join(t.TempDir(), "saved")
	report := must(db.Salvage(t.Context(), path, saved, nil))(t)
	if report.Rows["t"] != 3*65536-1 || len(report.Lost) != 1 || !strings.Contains(report.Lost[0], "65536 rows of table t, row group 1: column v: "+filepath.Base(largest)) {
		t.Errorf("the report is %+v", report)
	}
	store := must(db.Open(saved, nil))(t)
	defer closeChecked(t, store)
	wantRows(t, store, "196607", `SELECT count(*) FROM w JOIN range(4 * 65536) r(i) ON id = i * 7919 % 300007 AND v = hash(i) // 2 AND kind = 'kind ' || i % 9`)

	_, err := db.Salvage(t.Context(), path, saved, nil)
	wantError(t, err, "not empty")
	_, err = db.Salvage(t.Context(), path, filepath.Join(path, "inside"), nil)
	wantError(t, err, "inside the directory")
	_, err = db.Salvage(t.Context(), saved, filepath.Join(t.TempDir(), "again"), nil)
	wantIs(t, err, db.ErrInUse)
}

func TestATornCommitIsReported(t *testing.T) {
	path := killedAfter(t, "CREATE TABLE t (i BIGINT); INSERT INTO t VALUES (1)")
	intact := must(db.Open(path, &db.Options{ReadOnly: true}))(t)
	if closeChecked(t, intact); intact.TornLog() != nil {
		t.Errorf("a log that is whole gives %v", intact.TornLog())
	}
	log := fileIn(t, path, "*.log")
	data := must(os.ReadFile(log))(t)
	check(t, os.WriteFile(log, append(data, data[:20]...), 0o600))
	var logged strings.Builder
	store := must(db.Open(path, &db.Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))}))(t)
	wantRows(t, store, "1; 2", "INSERT INTO t VALUES (2); FROM t")
	closeChecked(t, store)
	if torn := store.TornLog(); torn == nil || *torn != (db.TornLog{File: filepath.Base(log), Offset: int64(len(data))}) || !strings.Contains(logged.String(), torn.File) {
		t.Errorf("the report is %v, and the log has %q", torn, &logged)
	}
}

func TestDamageAfterOpeningStopsTheFirstWrite(t *testing.T) {
	path := onDisk(t, "CREATE TABLE t AS FROM range(9000)")
	store := must(db.Open(path, nil))(t)
	check(t, os.Remove(fileIn(t, path, "marker.manifest.*")))
	before := filesOf(t, path)
	_, err := store.Exec(t.Context(), "INSERT INTO t VALUES (1)")
	wantAs[*db.DamageError](t, err)
	wantRows(t, store, "9000", "SELECT count(*) FROM t")
	if _, failed := errors.AsType[*db.FailedError](store.Close()); !failed {
		t.Error("Close does not report the failure")
	}
	wantFiles(t, path, before)
}
