package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// This file lists what the store assumes of Pebble beyond its documented API. Each assumption is a test,
// whose comment names the code that depends on it. After an upgrade of Pebble, start here.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A recordingFS keeps the operations that reach a disk in memory.
type recordingFS struct {
	vfs.FS
	mu  sync.Mutex
	ops []errorfs.Op
}

func newRecordingFS() *recordingFS {
	r := new(recordingFS)
	r.FS = errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ops = append(r.ops, op)
		return nil
	}))
	return r
}

func (r *recordingFS) take() (ops []errorfs.Op) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ops, r.ops = r.ops, nil
	return ops
}

func openStore(t *testing.T, disk vfs.FS) *Store {
	s, err := Open("db", Options{FS: disk})
	must(t, err)
	must(t, s.Recover())
	t.Cleanup(func() { _ = s.Close() }) // the test may have closed it
	return s
}

func set(t *testing.T, s *Store, key string, size int) {
	var b Batch
	b.Set([]byte(key), bytes.Repeat([]byte{'v'}, size))
	must(t, s.Commit(&b))
}

// loadSegment stores one segment, and returns its id.
func loadSegment(t *testing.T, s *Store, data []byte) SegmentID {
	loader := s.NewLoader()
	group, err := loader.Add([][]byte{data})
	must(t, errors.Join(err, loader.Finish()))
	var b Batch
	b.Keep(loader)
	must(t, s.Commit(&b))
	return Segment(group, 0)
}

// verified surveys a store that may be open, so no compaction may be under way.
func verified(t *testing.T, s *Store) *survey {
	found, err := s.dir.verify()
	must(t, err)
	return found
}

func isSync(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData
}

// manifest.go: under our options an edit has only the tags that we parse, and no sstable is virtual.
func TestPebbleListsItsFilesAsWeReadThem(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	var ids []SegmentID
	for i := range 6 {
		ids = append(ids, loadSegment(t, s, make([]byte, 100_000)))
		set(t, s, fmt.Sprint("k", i), 10)
		must(t, s.Compact(context.Background()))
	}
	must(t, s.purgeNeighbours([]Obsolete{{ids[2], ids[2] + 1}}))
	must(t, s.Close())
	s = openStore(t, s.dir.fs)
	levels, err := s.db.SSTables()
	must(t, err)
	want, got := map[uint64]int64{}, map[uint64]int64{}
	for _, table := range slices.Concat(levels...) {
		want[uint64(table.BackingSSTNum)] = int64(table.Size)
	}
	for number, table := range verified(t, s).manifest.live {
		got[number] = table.size
	}
	if !maps.Equal(got, want) || len(want) < 6 {
		t.Errorf("we read %v, and Pebble has %v", got, want)
	}
}

// recordFile.resumeAfter and synced.go: a commit reaches the log through Write and Sync before it returns,
// and the log's name is synced before its contents.
func TestPebbleSyncsEachCommitBeforeTheNext(t *testing.T) {
	disk := newRecordingFS()
	s := openStore(t, disk)
	ops := disk.take()
	created := slices.IndexFunc(ops, func(op errorfs.Op) bool { return op.Kind == errorfs.OpCreate && logFiles.has(disk.PathBase(op.Path)) })
	next := ops[created+slices.IndexFunc(ops[created:], isSync)]
	if next.Path != "db" {
		t.Errorf("the first sync after the log is made is of %s", next.Path)
	}
	for _, size := range []int{10, 100_000} {
		set(t, s, "k", size)
		found := verified(t, s)
		if log := found.logs[len(found.logs)-1]; found.synced.of(log.name) != log.end || !slices.ContainsFunc(disk.take(), isSync) {
			t.Errorf("the log ends at %d, and %v are synced", log.end, found.synced)
		}
	}
}

// verify.go and verify_infer.go: sequence numbers start at firstSeq, a change and an ingest take one each,
// and every log but the newest ends with a trailer.
func TestPebbleNumbersItsWritesInOrder(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	for i := range 4 {
		set(t, s, fmt.Sprint("k", i), 200_000) // which outgrows the first memtable
		loadSegment(t, s, []byte{1})
	}
	found, next := verified(t, s), uint64(firstSeq)
	for i, log := range found.logs {
		if found.manifest.lacksCommits(next, log.firstSeq) || log.firstSeq < next || log.closed != (i < len(found.logs)-1) {
			t.Errorf("%s begins at %d after %d, and closed is %v", log.name, log.firstSeq, next, log.closed)
		}
		next = log.endSeq
	}
	// Each round has three commits of two changes, and an ingest.
	if len(found.logs) < 2 || len(found.manifest.ingested) != 4 || next != firstSeq+4*7 {
		t.Errorf("%d logs end at %d, with the ingests %v", len(found.logs), next, found.manifest.ingested)
	}
}

// Store.openPebble: a read-only Pebble replays its logs in memory, needs no OPTIONS, and writes nothing.
func TestPebbleOpensReadOnlyWithoutWriting(t *testing.T) {
	live := vfs.NewCrashableMem()
	set(t, openStore(t, live), "k", 10)
	disk := errorfs.Wrap(live.CrashClone(vfs.CrashCloneCfg{}), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			t.Errorf("%v on %s", op.Kind, op.Path)
		}
		return nil
	}))
	s, err := Open("db", Options{FS: disk, ReadOnly: true})
	must(t, err)
	_, closer, err := s.db.Get([]byte("k"))
	must(t, err)
	must(t, errors.Join(closer.Close(), s.Close()))
}

// Store.openForWriting and Store.closePebble: Flush writes an edit even if there is nothing to flush, and
// after it the earlier logs can go.
func TestPebbleRecordsAnEmptyFlush(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	before := verified(t, s)
	must(t, s.db.Flush())
	if after := verified(t, s).manifest; after.flushes != before.manifest.flushes+1 || after.firstLog <= before.logs[0].number {
		t.Errorf("after the flush the MANIFEST has %+v", after)
	}
}

// checkedSSTable: Pebble reads an sstable one block at a time, and passes our error on as damage to that file.
func TestPebbleReadsWholeBlocks(t *testing.T) {
	disk, data := vfs.NewMem(), bytes.Repeat([]byte("segment "), 50_000)
	s := openStore(t, disk)
	id := loadSegment(t, s, data)
	name := sstableFiles.name(slices.Collect(maps.Keys(verified(t, s).manifest.live))[0])
	for _, damaged := range []bool{false, true} {
		must(t, s.Close())
		if damaged {
			contents, err := s.dir.readFile(name)
			must(t, err)
			contents[len(contents)/2] ^= 1
			must(t, s.dir.writeFile(name, bytes.NewReader(contents)))
		}
		s = openStore(t, disk)
		s.direct.metDamage.Store(true)
		got, err := s.ReadSegment(id, len(data))
		_, ours := errors.AsType[badBlockError](err)
		if ours != damaged || !damaged && !bytes.Equal(got, data) || damaged && !bytes.Contains([]byte(err.Error()), []byte(name)) {
			t.Errorf("with damage %v, the error is %v", damaged, err)
		}
	}
}

// direct.go: an ingested sstable keeps its bytes under the name that SSTables gives, and a reader's buffers can be used again.
func TestPebbleLeavesSSTablesReadable(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	for _, fill := range []byte{1, 2} {
		data := bytes.Repeat([]byte{fill}, 3*fragmentBytes)
		id, got := loadSegment(t, s, data), make([]byte, len(data))
		s.readDirectly(id, got) // a miss lists the files again
		if !s.readDirectly(id, got) || !bytes.Equal(got, data) {
			t.Errorf("segment %d is not read directly", fill)
		}
	}
}

// Store.Compact: once TestOnlyWaitForCleaning returns, the files that a compaction replaced are gone. Pebble has no other way to wait for that.
func TestPebbleDeletesFilesBeforeTheWaitEnds(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	for _, size := range []int{1 << 20, 1} {
		set(t, s, "k", size)
		must(t, s.Compact(context.Background()))
	}
	if size := s.DiskBytes(); size > 100_000 {
		t.Errorf("%d bytes are left", size)
	}
}

// serialScheduler: Pebble asks before each compaction, and keeps one that was refused until it is granted.
func TestPebbleWaitsForTheScheduler(t *testing.T) {
	s := openStore(t, vfs.NewMem())
	var purges sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		id := loadSegment(t, s, make([]byte, 1<<20))
		purges.Go(func() { errs[i] = s.purgeNeighbours([]Obsolete{{id, id + 1}}) })
	}
	purges.Wait()
	must(t, errors.Join(append(errs, s.Compact(context.Background()))...))
	if size := s.DiskBytes(); size > 100_000 {
		t.Errorf("%d bytes are left", size)
	}
}

// guard.go: Pebble makes every change through its FS, and survives a write that blocks and later pretends to
// have worked. Reads go on meanwhile.
func TestPebbleSurvivesAParkedWrite(t *testing.T) {
	toggle := &errorfs.Toggle{Injector: errorfs.ErrInjected.If(errorfs.Writes)}
	s := openStore(t, errorfs.Wrap(vfs.NewMem(), toggle))
	set(t, s, "k", 10)
	toggle.On()
	var b Batch
	b.Set([]byte("l"), nil)
	if _, failed := errors.AsType[*FailedError](s.Commit(&b)); !failed {
		t.Error("the commit did not fail")
	}
	must(t, s.Each(Prefix([]byte("k")), func(_, _ []byte) error { return nil }))
	_ = s.Close() // which reports the failure again
	select {
	case <-s.log.exited:
	case <-time.After(time.Minute):
		t.Error("the commit is still inside Pebble")
	}
}

// Store.snapshot: a checkpoint is a whole store, with the commits that only a log has.
func TestPebbleCheckpointsItsLogs(t *testing.T) {
	disk := vfs.NewMem()
	s := openStore(t, disk)
	id := loadSegment(t, s, []byte("segment"))
	set(t, s, "k", 10)
	must(t, s.Backup(context.Background(), "copy"))
	copied, err := Open("copy", Options{FS: disk, ReadOnly: true})
	must(t, err)
	_, readErr := copied.ReadSegment(id, len("segment"))
	_, closer, err := copied.db.Get([]byte("k"))
	must(t, errors.Join(readErr, err))
	must(t, errors.Join(closer.Close(), copied.Close()))
}

// Store.use: Pebble panics when it is used after Close, so operations are counted.
func TestPebblePanicsAfterClose(t *testing.T) {
	db, err := pebble.Open("db", &pebble.Options{FS: vfs.NewMem(), Logger: pebbleLogger{logger: openStore(t, vfs.NewMem()).logger}})
	must(t, err)
	must(t, db.Close())
	defer func() {
		if recover() == nil {
			t.Error("Pebble no longer panics, so the store need not guard against that")
		}
	}()
	_, _, _ = db.Get([]byte("k"))
}

// recordfile.go: logs and the MANIFEST have the layout described there. The records end at every distance from the end of a block.
func TestPebbleWritesRecordFilesAsWeReadThem(t *testing.T) {
	type recordWriter interface {
		WriteRecord([]byte) (int64, error)
		io.Closer
	}
	log := func(offsets bool) func(io.Writer) recordWriter {
		return func(w io.Writer) recordWriter {
			return record.NewLogWriter(w, 7, record.LogWriterConfig{WriteWALSyncOffsets: func() bool { return offsets }})
		}
	}
	random := rand.NewChaCha8([32]byte{})
	for kind, newWriter := range []func(io.Writer) recordWriter{func(w io.Writer) recordWriter { return record.NewWriter(w) }, log(false), log(true)} {
		for short := range 45 {
			var data bytes.Buffer
			w, records := newWriter(&data), [][]byte{make([]byte, recordBlockBytes-short), make([]byte, 3*recordBlockBytes), make([]byte, 1)}
			for _, r := range records {
				_, _ = random.Read(r)
				if _, err := w.WriteRecord(r); err != nil {
					t.Fatal(err)
				}
			}
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
			file := recordFile{data.Bytes(), uint32(min(kind, 1) * 7)}
			if run := file.readFrom(0); !slices.EqualFunc(run.records, records, bytes.Equal) || run.stop != data.Len() || run.closed != (kind > 0) {
				t.Fatalf("writer %d, %d short of a block: %d records up to byte %d of %d", kind, short, len(run.records), run.stop, data.Len())
			}
			file.data[2*recordBlockBytes] ^= 1
			run := file.readFrom(0)
			if at, resumes := file.resumeAfter(run); len(run.records) != 1 || !resumes || len(file.readFrom(at).records) != 1 {
				t.Fatalf("writer %d, %d short of a block: the record after a damaged one is not found", kind, short)
			}
		}
	}
}

// survey.hasWholeHistory: a full MANIFEST gives way to one that begins with a snapshot, and has a far higher number.
func TestPebbleStartsAFullManifestAgain(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s := openStore(t, disk)
	manifests := func() int {
		names, err := s.dir.list()
		must(t, err)
		return len(manifestFiles.among(names))
	}
	for manifests() == 1 {
		id := loadSegment(t, s, []byte{1})
		must(t, s.purgeNeighbours([]Obsolete{{id, id + 1}}))
	}
	id := loadSegment(t, s, []byte{2})
	killed := disk.CrashClone(vfs.CrashCloneCfg{})
	must(t, s.Close())
	for _, files := range []vfs.FS{killed, disk} {
		must(t, files.RemoveAll(s.dir.join(syncedFile)))
		again := openStore(t, files)
		if _, err := again.ReadSegment(id, 1); err != nil || verified(t, again).hasWholeHistory() {
			t.Errorf("the new MANIFEST is taken for the first, or gives %v", err)
		}
	}
}
