package txn

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	osexec "os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// A workload is actions on a database, with a reopen where one is nil.
type workload []func(*DB) error

func commitOf(steps ...step) func(*DB) error { return func(db *DB) error { return exec(db, steps...) } }

func mixedWorkload(rounds int) workload {
	shared := pairs("u", false)
	shared.Columns[2].Dictionary, shared.TTL.Text = "notes", "v"
	w := workload{commitOf(apply(catalog.CreateDictionary{Name: "notes"}), create(pairs("t", true)), create(shared), create(pairs("k", true)), create(pairs("d", false)))}
	child := childOf("c", "t", catalog.Cascade)
	child.Checks = []catalog.Check{{Name: "known", Text: "id IS NOT NULL", Uses: []catalog.Reference{{Kind: catalog.ObjectSequence, Name: "s"}}}}
	w = append(w, commitOf(apply(sequenceNamed("s")), create(child)))
	rollup := &catalog.ViewDef{Name: "r", Materialized: &catalog.Materialized{Zone: "UTC", KeepsExpired: true}}
	w = append(w, commitOf(apply(catalog.CreateView{Def: rollup}), create(pairs(rollup.Storage(), false))))
	for id := -80; id < 0; id++ {
		w = append(w, commitOf(insert("u", pair(id, 0))))
	}
	for round := range rounds {
		at := 1000 * round
		shuffled := series(at+100, at+170)
		slices.Reverse(shuffled)
		w = append(w,
			commitOf(insert("t", series(at, at+70)...), insert("u", series(at, at+40)...), insert("d", visits(at, at+128)...)),
			func(db *DB) error {
				return db.Update(ctx, TxOptions{}, func(tx *Tx) error {
					// The entries that are rolled back lie between those of two loads that are kept.
					return cmp.Or(run(tx, insert("t", pair(at+80, 1)), insert("u", pair(at+80, 1)), insert("d", visits(at+128, at+160)...)),
						tx.Savepoint(), run(tx, negate("d", at, at+60), insert("d", visits(at+500, at+532)...)), tx.RollbackTo(0),
						run(tx, insert("d", visits(at+160, at+192)...)))
				})
			},
			commitOf(remove("t", at+3, at+3), insert("t", pair(at+3, 2))),
			commitOf(insert("t", shuffled...), insert("c", pair(at, at+5), pair(at+1, at+20), pair(at+2, at+105))),
			// Enough row groups for a run, which absorbs what is left of the last round's.
			commitOf(deleteWhere("k", between(1, num(0), num(at-1000+191))), insert("k", scatteredPairs(at, at+256)...)),
			commitOf(apply(catalog.Drop{Object: catalog.ObjectIndex, Name: "i", IfExists: true}), apply(catalog.CreateIndex{Name: "i", Table: "t", Columns: []int{1 + round%2}})),
			commitOf(negate("t", at+20, at+150), update("k", 0, math.MaxInt/2, []int{2}, func(old row) row { return row{old[0], old[1], text("new")} })),
			commitOf(remove("t", at+10, at+110), remove("u", at-1000, at+5), remove("d", at-1000, at+110), cascade),
			expiryOf(remove("u", at+6, at+9)),
			expiryOf(remove("u", at+10, at+12), insert(rollup.Storage(), pair(at, 3))),
			commitOf(apply(catalog.AddColumn{Table: "t", Column: catalog.ColumnDef{Name: "x", Type: column.Varchar}, Fill: text("x")})),
			func(db *DB) error { return db.Checkpoint(ctx) },
			commitOf(apply(catalog.DropColumn{Table: "t", Column: 3})),
			commitOf(apply(catalog.CreateView{Def: &catalog.ViewDef{Name: "v", Query: fmt.Sprint("SELECT ", at)}, Replace: true})),
			commitOf(apply(catalog.CreateTable{Def: pairs("w", false), Replace: true}), insert("w", series(0, 30)...)),
			func(db *DB) error { return db.Vacuum(ctx) },
			commitOf(insert("u", pair(at+90, 3))),
			nil,
			commitOf(remove("u", at+90, at+90)),
		)
	}
	return append(w, overlappingWorkload()...)
}

// play runs the actions until one fails, and calls done after each that has not.
func (w workload) play(fs vfs.FS, done func(*DB)) error {
	options := Options{fs: fs, groupRows: 64, adjust: shedEagerly}
	db, err := Open("data/db", options)
	for _, action := range w {
		if err != nil {
			break
		}
		if action != nil {
			err = action(db)
		} else if err = db.Close(); err == nil {
			db, err = Open("data/db", options)
		}
		if err == nil {
			done(db)
		}
	}
	if db != nil {
		_ = db.Close() // its outcome is for the next open to judge
	}
	return err
}

// states returns the contents before the first action and after each.
func (w workload) states(t *testing.T) []string {
	states := []string{""}
	must(t, w.play(vfs.NewMem(), func(db *DB) {
		state, err := dump(db)
		must(t, err)
		states = append(states, state)
	}))
	return states
}

// recovered fails unless the files open, pass Check, and hold one of the allowed states.
func recovered(fs vfs.FS, allowed []string) error {
	db, err := Open("data/db", Options{fs: fs, groupRows: 64})
	if err != nil {
		return err
	}
	state, err := dump(db)
	if err == nil && !slices.Contains(allowed, state) {
		err = fmt.Errorf("the contents are\n%.600s\nwant\n%.600s", state, allowed[0])
	}
	return errors.Join(err, db.Check(ctx), db.Close())
}

// The sweeps are only as good as their workload.
func TestMixedWorkloadShedsEntriesAndRevisesUnderARun(t *testing.T) {
	var shed, revised bool
	must(t, mixedWorkload(1).play(vfs.NewMem(), func(db *DB) {
		visible := db.main.visible.Load()
		if visible.names.get("w").table != 0 {
			return // VACUUM comes next, and renews by another rule
		}
		k, d := visible.tables.get(visible.names.get("k").table), dictionaryOf(db, "d")
		shed = shed || d.current().id != d.id && d.current().Stored() > 0
		revised = revised || len(k.runs) > 0 && slices.ContainsFunc(k.groups.list, func(p *part) bool { return p.revised != 0 })
	}))
	if !shed || !revised {
		t.Errorf("a dictionary is drained: %v; a row group under a run is revised: %v", shed, revised)
	}
}

func TestCrashAtEveryWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("reopens thousands of copies, one at a time")
	}
	w := mixedWorkload(3)
	states := w.states(t)
	disk := vfs.NewCrashableMem()
	var acknowledged atomic.Int64
	var mu sync.Mutex
	points := 0
	random := rand.New(rand.NewPCG(1, 1))
	crash := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite || t.Failed() {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for _, surviving := range []int{0, 50} {
			before := acknowledged.Load()
			files := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: surviving, RNG: random})
			allowed := states[before:min(int(acknowledged.Load())+2, len(states))]
			if err := recovered(files, allowed); err != nil {
				t.Errorf("crash %d, before %v in action %d, with %d%% of unsynced data: %v", points, op, before, surviving, err)
			}
			points++
		}
		return nil
	})
	must(t, w.play(errorfs.Wrap(disk, crash), func(*DB) { acknowledged.Add(1) }))
	if t.Logf("%d crashes", points); points < 2000 {
		t.Errorf("only %d crashes were tried", points)
	}
}

func TestErrorAtEveryOperation(t *testing.T) {
	w, stride := mixedWorkload(1), 11
	if *thorough {
		stride = 1
	} else if testing.Short() {
		stride = 67
	}
	states, points, goroutines := w.states(t), 0, runtime.NumGoroutine()
	for at, reached := 0, true; reached; at += stride {
		// A disk either fails once, or is full from then on.
		for _, full := range []bool{false, true} {
			disk, acknowledged := vfs.NewCrashableMem(), 0
			var operations atomic.Int64
			fail := errorfs.InjectorFunc(func(op errorfs.Op) error {
				if n := int(operations.Add(1) - 1); n == at || full && n > at && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
					return errorfs.ErrInjected
				}
				return nil
			})
			cause := w.play(errorfs.Wrap(disk, fail), func(*DB) { acknowledged++ })
			allowed := states[acknowledged : acknowledged+1]
			if _, unknown := errors.AsType[*UnknownOutcomeError](cause); unknown {
				allowed = states[acknowledged : acknowledged+2]
			}
			for _, files := range []vfs.FS{disk.CrashClone(vfs.CrashCloneCfg{}), disk} {
				if err := recovered(files, allowed); err != nil {
					t.Fatalf("after an error at operation %d, which gave %v: %v", at, cause, err)
				}
			}
			reached = int(operations.Load()) > at
			points++
		}
	}
	if t.Logf("%d errors", points); *thorough && points < 2000 {
		t.Errorf("only %d errors were tried", points)
	}
	eventually(t, "the failed stores have ended their goroutines", func() bool { return runtime.NumGoroutine() <= goroutines })
}

const victimVariable = "CAIRN_TEST_VICTIM"

// playVictim commits rows one by one, leaves a large load unfinished, and waits to be killed.
func playVictim(t *testing.T, path string) {
	db := open(t, path, Options{})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 5000)...)))
	must(t, run(begin(t, db, TxOptions{}), insert("t", series(1e6, 1e6+200_000)...)))
	for id := 5000; ; id++ {
		must(t, exec(db, insert("t", series(id, id+1)...)))
		fmt.Println(id)
	}
}

func TestKilledProcess(t *testing.T) {
	if path := os.Getenv(victimVariable); path != "" {
		playVictim(t, path)
	}
	path := filepath.Join(t.TempDir(), "db")
	victim := osexec.Command(os.Args[0], "-test.run=^TestKilledProcess$")
	victim.Env = append(os.Environ(), victimVariable+"="+path)
	output, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	defer func() { _ = victim.Process.Kill() }() // in case the test fails first
	lines, acknowledged := bufio.NewScanner(output), 0
	for lines.Scan() {
		if _, err := fmt.Sscan(lines.Text(), &acknowledged); err != nil {
			t.Fatalf("the victim says %q", lines.Text())
		}
		if acknowledged == 5100 {
			if _, err := Open(path, Options{}); !errors.Is(err, ErrInUse) {
				t.Errorf("opening beside another process gives %v", err)
			}
			must(t, victim.Process.Kill())
		}
	}
	_ = victim.Wait() // it was killed
	if size := directorySize(t, path); size < 1<<20 {
		t.Fatalf("the unfinished load left only %d bytes", size)
	}
	db := open(t, path, Options{})
	rows, err := scanRows(begin(t, db, TxOptions{}), "t")
	must(t, err)
	if extra := len(rows) - acknowledged - 1; extra < 0 || extra > 1 {
		t.Fatalf("%d rows are there after %d were acknowledged", len(rows), acknowledged+1)
	}
	wantRows(t, db, "t", series(0, len(rows))...)
	eventually(t, "the obsolete segments are gone", func() bool { return db.Stats().DiskBytes < 200<<10 })
}

func directorySize(t *testing.T, path string) (bytes int64) {
	entries, err := os.ReadDir(path)
	must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		bytes += info.Size()
	}
	return bytes
}
