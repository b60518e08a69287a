package txn

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

func scatteredKey(n int) int { return int(mix(uint64(n)) >> 1) }

func scatteredPairs(first, end int) (rows []row) {
	for n := first; n < end; n++ {
		rows = append(rows, pair(scatteredKey(n), n))
	}
	return rows
}

func withScatteredKey(n int) step {
	return deleteWhere("t", between(0, num(scatteredKey(n)), num(scatteredKey(n))))
}

func lookUpScattered(tx *Tx, n int) ([]row, error) {
	return scanRows(tx, "t", between(0, num(scatteredKey(n)), num(scatteredKey(n))))
}

// wantFound looks for every 97th of the scattered keys, of which those in some range are in the table.
func wantFound(t *testing.T, tx *Tx, first, end int) {
	t.Helper()
	for n := 0; n < end+500; n += 97 {
		var want []row
		if n >= first && n < end {
			want = scatteredPairs(n, n+1)
		}
		wantSeen(t, tx, "t", want, between(0, num(scatteredKey(n)), num(scatteredKey(n))))
	}
}

func runsIn(db *DB) (runs []*keyRun) {
	for _, t := range db.main.visible.Load().tables.all() {
		runs = append(runs, t.runs...)
	}
	return runs
}

func entriesInRuns(db *DB) (entries int) {
	for _, run := range runsIn(db) {
		entries += run.shape.Entries
	}
	return entries
}

// segmentsAsked counts the requests to the cache during some work.
func segmentsAsked(db *DB, work func()) int {
	before := db.Stats()
	work()
	after := db.Stats()
	return int(after.CacheHits + after.CacheMisses - before.CacheHits - before.CacheMisses)
}

func TestKeysCostTheLogarithmOfTheTable(t *testing.T) {
	const groupRows, loadRows, rows = 64, 5 * 64, 400 * 64
	options := Options{fs: vfs.NewMem(), groupRows: groupRows}
	db := open(t, "db", options)
	must(t, exec(db, create(pairs("t", true))))
	for first := 0; first < rows; first += loadRows {
		must(t, exec(db, insert("t", scatteredPairs(first, first+loadRows)...)))
	}
	must(t, db.Close())

	// 400 row groups need at most four runs, each over four times the size of the next.
	const mostAsked = 4 + fewestCovered - 1
	db = open(t, "db", options)
	tx := begin(t, db, TxOptions{})
	if asked := segmentsAsked(db, func() {
		wantSeen(t, tx, "t", scatteredPairs(9, 10), between(0, num(scatteredKey(9)), num(scatteredKey(9))))
	}); asked > mostAsked+4 {
		t.Errorf("the first lookup asks for %d segments", asked)
	}
	if asked := segmentsAsked(db, func() { must(t, run(tx, insert("t", scatteredPairs(rows, rows+1)...))) }); asked > mostAsked || asked == 0 {
		t.Errorf("an insert asks for %d segments", asked)
	}
	wantFound(t, tx, 0, rows+1)
}

func TestRunsFollowSnapshotsAndGoWithTheirRows(t *testing.T) {
	const rows = 64 * 40
	db := open(t, InMemory, Options{groupRows: 64})
	must(t, exec(db, create(pairs("t", true)), insert("t", scatteredPairs(0, rows/4)...)))
	must(t, db.Checkpoint(ctx))
	early, first := begin(t, db, TxOptions{ReadOnly: true}), runsIn(db)[0]
	must(t, exec(db, insert("t", scatteredPairs(rows/4, rows)...)))
	must(t, exec(db, deleteWhere("t", between(1, num(0), num(639)))))
	must(t, db.Vacuum(ctx))
	if entries := entriesInRuns(db); entries != rows-640 {
		t.Errorf("after VACUUM the runs have %d entries", entries)
	}
	wantFound(t, early, 0, rows/4)
	early.Rollback()
	late, second := begin(t, db, TxOptions{ReadOnly: true}), runsIn(db)[0]
	must(t, exec(db, apply(catalog.Truncate{Table: "t"})))
	must(t, db.Checkpoint(ctx))
	wantFound(t, late, 640, rows)
	late.Rollback()

	must(t, exec(db, create(pairs("u", false)), insert("u", scatteredPairs(0, 640)...)))
	must(t, exec(db, apply(catalog.CreateIndex{Name: "later", Table: "u", Columns: []int{0}, Unique: true})))
	must(t, db.Checkpoint(ctx))
	third := runsIn(db)[0]
	must(t, exec(db, apply(catalog.Drop{Object: catalog.ObjectIndex, Name: "later"})))
	must(t, db.Checkpoint(ctx))
	for i, run := range []*keyRun{first, second, third} {
		if _, err := db.store.AppendPage(nil, run.pageID(0)); err == nil {
			t.Errorf("run %d is still stored", i)
		}
	}
}

func TestKeysInOrderGetNoRun(t *testing.T) {
	nearly := series(0, 64*30)
	for i := 0; i < len(nearly)-20; i += 7 {
		nearly[i], nearly[i+20] = nearly[i+20], nearly[i]
	}
	db := open(t, InMemory, Options{groupRows: 64})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 64*30)...), create(pairs("u", true)), insert("u", nearly...)))
	if must(t, db.Checkpoint(ctx)); len(runsIn(db)) > 0 {
		t.Error("zone maps tell the row groups apart, and yet they have a run")
	}
}

func TestLoadsMeetKeysWhereverTheyAre(t *testing.T) {
	// A small run is sorted with the load, and a large one is probed.
	for i, size := range []int{256, 1280, 640} {
		temporary := i == 2
		db := open(t, InMemory, Options{groupRows: 64})
		options, def := TxOptions{Owner: db.NewOwner()}, pairs("t", true)
		def.Temporary = temporary
		must(t, db.Update(ctx, options, func(tx *Tx) error { return run(tx, create(def), insert("t", scatteredPairs(0, size)...)) }))
		must(t, db.Checkpoint(ctx))
		// The join gets a pass for each slice.
		db.limits.mergeBytes = 2
		tx, ordered := begin(t, db, options), series(1<<62, 1<<62+128)
		for _, rows := range [][]row{scatteredPairs(2640, 2704), ordered[:64], scatteredPairs(2704, 2706)} {
			must(t, run(tx, insert("t", rows...)))
		}
		load := slices.Concat(scatteredPairs(3000, 3320), ordered[64:])
		for place, repeated := range map[string]row{
			"a run": pair(scatteredKey(5), 0), "a loose row group": pair(scatteredKey(2650), 0), "an ordered row group": ordered[3],
			"a tail": pair(scatteredKey(2705), 0), "the load": load[300], "an ordered row group of the load": ordered[70],
		} {
			rows := slices.Clone(load)
			rows[100] = repeated
			broken, _ := errors.AsType[*ConstraintError](run(tx, insert("t", rows...)))
			if broken == nil || !broken.Values[0].Identical(repeated[0]) {
				t.Errorf("a load repeats a key of %s, and gets %v", place, broken)
			}
		}
		must(t, run(tx, withScatteredKey(5), withScatteredKey(2650), insert("t", append(load, pair(scatteredKey(5), 0))[1:]...)))
		tx.Rollback()
		options.Owner.Release()
	}
}

func TestDamagedRunIsReportedAndReplaced(t *testing.T) {
	for _, finder := range []string{"lookup", "check"} {
		db := open(t, InMemory, Options{groupRows: 64})
		must(t, exec(db, create(pairs("t", true)), insert("t", scatteredPairs(0, 640)...)))
		must(t, db.Checkpoint(ctx))
		damaged := runsIn(db)[0]
		var err error
		if finder == "check" {
			// Each page is sound, but two are in the wrong place.
			damaged.slices[1], damaged.slices[2] = damaged.slices[2], damaged.slices[1]
			err = db.Check(ctx)
		} else {
			must(t, db.store.Purge(store.WholeGroups(damaged.slices)))
			_, err = lookUpScattered(begin(t, db, TxOptions{}), 1)
		}
		if _, ok := errors.AsType[*DamageError](err); !ok || !strings.Contains(err.Error(), fmt.Sprint("table t, key index ", damaged.id())) {
			t.Fatalf("a %s gives %v", finder, err)
		}
		eventually(t, "the run is replaced", func() bool { return entriesInRuns(db) == 640 && !slices.Contains(runsIn(db), damaged) })
		wantFound(t, begin(t, db, TxOptions{}), 0, 640)
	}
}

func TestRunsInCopiesAndOlderDatabases(t *testing.T) {
	disk := vfs.NewMem()
	options := Options{fs: disk, groupRows: 64}
	db := open(t, sweptPath, Options{fs: disk, groupRows: 64, noMerges: true})
	must(t, exec(db, create(pairs("t", true)), create(pairs("u", false)), insert("t", scatteredPairs(0, 640)...), insert("u", pair(1, 1))))
	must(t, db.Close())
	options.fs = imageOf(t, disk, sweptPath).with("CAIRN", "Cairn database, format 1\n").onDisk(t)
	db = open(t, sweptPath, options)
	wantFound(t, begin(t, db, TxOptions{}), 0, 640)
	must(t, db.Close())
	if db = open(t, sweptPath, options); !db.store.Outdated() || len(runsIn(db)) > 0 {
		t.Fatal("reading has changed the database")
	}
	must(t, exec(db, insert("u", pair(2, 2))))
	eventually(t, "a write to any table brings the run", func() bool { return entriesInRuns(db) == 640 })

	must(t, db.Backup(ctx, "backup"))
	must(t, db.Close())
	report, err := Salvage(ctx, sweptPath, "salvaged", options)
	if must(t, err); len(report.Lost) > 0 {
		t.Errorf("salvage loses %q", report.Lost)
	}
	for _, path := range []string{"backup", "salvaged"} {
		db := open(t, path, options)
		if wantFound(t, begin(t, db, TxOptions{}), 0, 640); entriesInRuns(db) != 640 {
			t.Errorf("the runs of %s have %d entries", path, entriesInRuns(db))
		}
	}
}

// TestStoredRun fails if a change makes the runs of format 2 unreadable. v0.2.0 wrote the sample with row groups of 64 rows, and
// with pairs("t", true), scatteredPairs(0, 640) and a checkpoint.
func TestStoredRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	must(t, os.CopyFS(path, os.DirFS("../testdata/format2-run")))
	db := open(t, path, Options{groupRows: 64, noMerges: true})
	if wantFound(t, begin(t, db, TxOptions{ReadOnly: true}), 0, 640); entriesInRuns(db) != 640 || db.pages.misses.Load() == 0 {
		t.Errorf("the runs have %d entries, of which %d pages were read", entriesInRuns(db), db.pages.misses.Load())
	}
	must(t, db.Check(ctx))
}

func TestPagesKeepToTheirShareOfMemory(t *testing.T) {
	const rows = 64 * 60
	memory := resource.NewAccount(1 << 30)
	db := open(t, InMemory, Options{groupRows: 64, Memory: memory})
	must(t, exec(db, create(pairs("t", true)), insert("t", scatteredPairs(0, rows)...), create(pairs("u", true)), insert("u", scatteredPairs(0, rows/4)...)))
	must(t, db.Checkpoint(ctx))
	// The run of t does not fit. That of u does, and must push it out.
	db.pages.capacity = int64(runsIn(db)[0].shape.Bytes()) * 3 / 4
	tx := begin(t, db, TxOptions{ReadOnly: true})
	wantFound(t, tx, 0, rows)
	if used := resource.HeapBytes(db.pages.memory.Used()); used > db.pages.capacity || used < db.pages.capacity/2 {
		t.Errorf("pages take %d bytes of %d", used, db.pages.capacity)
	}
	missesOfU := func() int64 {
		before := db.pages.misses.Load()
		for n := range 400 {
			wantSeen(t, tx, "u", scatteredPairs(n, n+1), between(0, num(scatteredKey(n)), num(scatteredKey(n))))
		}
		return db.pages.misses.Load() - before
	}
	if missesOfU(); missesOfU() > 0 {
		t.Error("a small run does not stay in the cache")
	}
	others := memory.Limit() - memory.Used() + 1
	memory.Charge(others)
	if err := memory.Err(); err != nil || db.pages.memory.Used() != 0 {
		t.Errorf("when memory is short the pages keep %d bytes: %v", db.pages.memory.Used(), err)
	}
	memory.Release(others)
	missesOfU()
	tx.Rollback()
	must(t, exec(db, apply(catalog.Truncate{Table: "t"}), apply(catalog.Truncate{Table: "u"})))
	if must(t, db.Checkpoint(ctx)); db.pages.memory.Used() != 0 {
		t.Errorf("the pages of dropped runs take %d bytes", db.pages.memory.Used())
	}
}
