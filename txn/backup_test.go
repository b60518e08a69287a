package txn

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// A backupChain takes an increment each time.
type backupChain struct {
	streams [][]byte
	mark    []byte
}

func (c *backupChain) extend(t testing.TB, db *DB) {
	var stream bytes.Buffer
	var since io.Reader
	if c.mark != nil {
		since = bytes.NewReader(c.mark)
	}
	mark, err := db.BackupTo(ctx, &stream, since)
	must(t, err)
	c.streams, c.mark = append(c.streams, stream.Bytes()), mark
}

func (c *backupChain) restore(fs vfs.FS, path string) error {
	var readers []io.Reader
	for _, stream := range c.streams {
		readers = append(readers, bytes.NewReader(stream))
	}
	return Restore(ctx, path, readers, Options{fs: fs})
}

func TestEveryIncrementRestores(t *testing.T) {
	var chain backupChain
	must(t, mixedWorkload(1).play(vfs.NewMem(), func(db *DB) {
		want, err := dump(db)
		must(t, err)
		chain.extend(t, db)
		files := vfs.NewMem()
		must(t, chain.restore(files, "data/db"))
		must(t, recovered(files, []string{want}))
	}))
}

// After a crash or an error at any point of a restore there is the whole database, or nothing that opens as one.
func TestRestoreThatStopsAtEveryWrite(t *testing.T) {
	var chain backupChain
	var want string
	actions := 0
	must(t, mixedWorkload(1).play(vfs.NewMem(), func(db *DB) {
		if actions++; actions%45 == 0 {
			chain.extend(t, db)
			want, _ = dump(db) // an error leaves a state that nothing matches
		}
	}))
	isDatabase := func(fs vfs.FS) bool {
		db, err := Open("data/db", Options{fs: fs, ReadOnly: true})
		if err == nil {
			must(t, errors.Join(db.Close(), recovered(fs, []string{want})))
		}
		return err == nil
	}
	for at, reached := 0, true; reached; at++ {
		disk, writes := vfs.NewCrashableMem(), 0
		err := chain.restore(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
				return nil
			}
			if writes++; writes-1 != at {
				return nil
			}
			isDatabase(disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(1, uint64(at)))}))
			return errorfs.ErrInjected
		})), "data/db")
		if isDatabase(disk.CrashClone(vfs.CrashCloneCfg{})) != (err == nil) {
			t.Fatalf("with an error at write %d, Restore returns %v, and the database says otherwise", at, err)
		}
		if reached = writes > at; !reached && at < 20 {
			t.Errorf("only %d writes were tried", at)
		}
	}
}
