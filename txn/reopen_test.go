package txn

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/cairn/cairn/txn/internal/store"
)

// closedDatabase returns a disk whose table t has a row group and a tail, and the rows.
func closedDatabase(t *testing.T) (vfs.FS, []row) {
	disk := vfs.NewMem()
	db, err := Open("db", Options{fs: disk})
	must(t, err)
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 5000)...)))
	must(t, exec(db, insert("t", series(5000, 5003)...)))
	must(t, db.Close())
	return disk, series(0, 5003)
}

func TestReadingNeedsNoRoomOnTheDisk(t *testing.T) {
	disk, rows := closedDatabase(t)
	var refused atomic.Int64
	full := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpLock && op.Kind != errorfs.OpRemoveAll {
			refused.Add(1)
			return errorfs.ErrInjected
		}
		return nil
	})
	db, err := Open("db", Options{fs: errorfs.Wrap(disk, full)})
	must(t, err)
	wantRows(t, db, "t", rows...)
	must(t, db.Close())
	if n := refused.Load(); n > 0 {
		t.Errorf("reading tried %d writes", n)
	}

	db, err = Open("db", Options{fs: errorfs.Wrap(disk, full)})
	must(t, err)
	err = exec(db, insert("t", pair(-1, 0)))
	if _, failed := errors.AsType[*store.FailedError](err); !failed {
		t.Errorf("the first write gives %v", err)
	}
	wantRows(t, db, "t", rows...)
	wantError(t, db.Close(), "no more writes")
	wantRows(t, open(t, "db", Options{fs: disk}), "t", rows...)
}

func TestFirstWritesBesideReaders(t *testing.T) {
	disk, rows := closedDatabase(t)
	db := open(t, "db", Options{fs: disk})
	earlier := begin(t, db, TxOptions{})
	var work sync.WaitGroup
	errs := make([]error, 4)
	work.Go(func() { errs[0] = db.Check(ctx) })
	work.Go(func() { errs[1] = exec(db, insert("t", pair(-1, 0))) })
	work.Go(func() { errs[2] = exec(db, create(pairs("u", false)), insert("u", series(0, 5000)...)) })
	work.Go(func() { errs[3] = db.Backup(ctx, "copy") })
	work.Wait()
	must(t, errors.Join(errs...))
	wantSeen(t, earlier, "t", rows)
	wantRows(t, db, "t", append(rows, pair(-1, 0))...)
	must(t, open(t, "copy", Options{fs: disk}).Check(ctx))
}

func TestBackupStraightAfterOpening(t *testing.T) {
	disk, rows := closedDatabase(t)
	for _, paths := range [][2]string{{"db", "copy"}, {"copy", "second copy"}} {
		must(t, open(t, paths[0], Options{fs: disk}).Backup(ctx, paths[1]))
	}
	wantRows(t, open(t, "second copy", Options{fs: disk}), "t", rows...)
}

func TestCrashWhileUpgradingTheFormat(t *testing.T) {
	const oldMark, newMark = "Cairn database, format 1\n", "Cairn database, format 2\n"
	disk := vfs.NewCrashableMem()
	db, err := Open("db", Options{fs: disk})
	must(t, err)
	must(t, exec(db, create(pairs("t", true))))
	must(t, db.Close())
	mark, err := disk.OpenReadWrite("db/CAIRN", vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = mark.WriteAt([]byte(oldMark), 0)
	must(t, errors.Join(err, mark.Sync(), mark.Close()))

	var mu sync.Mutex
	var crashes []*vfs.MemFS
	random := rand.New(rand.NewPCG(1, 2))
	db, err = Open("db", Options{fs: errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: random}))
		}
		return nil
	}))})
	must(t, err)
	must(t, exec(db, insert("t", pair(1, 1))))
	must(t, db.Close())

	seen := map[string]bool{}
	for _, crashed := range crashes {
		file, err := crashed.Open("db/CAIRN")
		must(t, err)
		mark, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		db := open(t, "db", Options{fs: crashed})
		rows, err := scanRows(begin(t, db, TxOptions{ReadOnly: true}), "t")
		must(t, err)
		seen[string(mark)] = true
		if len(rows) > 0 && string(mark) != newMark {
			t.Errorf("the commit is there under the mark %q", mark)
		}
		must(t, db.Close())
	}
	if len(seen) != 2 || !seen[oldMark] || !seen[newMark] {
		t.Errorf("the crashes left the marks %v", seen)
	}
}

func TestBackgroundFailureReachesTheProgram(t *testing.T) {
	for _, asked := range []bool{false, true} {
		var full atomic.Bool
		db, err := Open("db", Options{groupRows: 64, fs: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind == errorfs.OpCreate && strings.Contains(op.Path, ScratchDir) {
				return errorfs.ErrInjected
			}
			return nil
		}))})
		must(t, err)
		must(t, exec(db, create(pairs("t", false)), insert("t", series(0, 64)...)))
		must(t, db.BackgroundErr())
		full.Store(true)
		must(t, exec(db, remove("t", 0, 30)))
		eventually(t, "the merge fails", func() bool { return db.Stats().BackgroundFailures > 0 })
		full.Store(false)
		must(t, db.Checkpoint(ctx))
		if asked {
			err = db.BackgroundErr()
			must(t, db.Close())
		} else {
			err = db.Close()
		}
		if _, ok := errors.AsType[*BackgroundError](err); !ok || !errors.Is(err, errorfs.ErrInjected) {
			t.Errorf("the program hears %v", err)
		}
	}
}
