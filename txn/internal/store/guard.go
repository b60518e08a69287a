package store

import (
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
)

// A guard is the file system that Pebble sees. Pebble answers a write error with a panic, an exit
// or an endless retry, so it never gets one: the store is marked failed, and the goroutine that met
// the error waits, as do all that write later. The files stay as a crash would leave them. When the
// store closes they go on, with every write dropped and reported as done, so that Pebble can stop.
type guard struct {
	vfs.FS
	dir     directory
	synced  syncedWriter
	scratch string // errors beneath this path are harmless, and are returned

	writing  sync.RWMutex // held for reading during each write
	failing  sync.Once
	failed   chan struct{}
	cause    error
	shutDown chan struct{}
	calls    sync.WaitGroup // into Pebble

	filesMu sync.Mutex
	files   map[*guardedFile]struct{}
}

func newGuard(dir directory) *guard {
	return &guard{
		FS: dir.fs, dir: dir, synced: syncedWriter{dir: dir}, scratch: dir.join(ScratchDir),
		failed: make(chan struct{}), shutDown: make(chan struct{}), files: map[*guardedFile]struct{}{},
	}
}

// adopt readies the guard for a Pebble that is about to open verified files for writing.
func (g *guard) adopt(found *survey) {
	g.FS, g.synced.lengths = found.verifiedFS(), found.synced
}

func (g *guard) fail(cause error) {
	g.failing.Do(func() {
		g.cause = &FailedError{cause}
		close(g.failed)
	})
}

func (g *guard) err() error {
	select {
	case <-g.failed:
		return g.cause
	default:
		return nil
	}
}

// shut makes sure that Pebble changes no more files, and closes those that a failure left open.
func (g *guard) shut() {
	g.writing.Lock()
	defer g.writing.Unlock()
	g.fail(ErrClosed)
	g.filesMu.Lock()
	defer g.filesMu.Unlock()
	for file := range g.files {
		_ = file.File.Close() // nothing that was acknowledged depends on it
	}
	clear(g.files)
	g.synced.close()
	close(g.shutDown)
}

// await runs a call into Pebble on a goroutine that may have to wait, and returns when it ends or the
// store fails.
func await[T any](g *guard, call func() (T, error)) (none T, _ error) {
	if err := g.err(); err != nil {
		return none, err
	}
	var result T
	done := make(chan error, 1)
	g.calls.Go(func() {
		var err error
		defer func() { done <- err }()
		defer resource.Recover(&err)
		result, err = call()
	})
	select {
	case err := <-done:
		if _, panicked := errors.AsType[*resource.PanicError](err); panicked {
			g.fail(err)
		}
		return result, err
	case <-g.failed:
		return none, g.cause
	}
}

func (g *guard) run(call func() error) error {
	_, err := await(g, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// must makes a change to the files. If that does not work, it returns only after shut.
func (g *guard) must(change func() error) (worked bool) {
	g.writing.RLock()
	err := g.err()
	if err == nil {
		if err = change(); err != nil {
			g.fail(err)
		}
	}
	g.writing.RUnlock()
	if err != nil {
		<-g.shutDown
	}
	return err == nil
}

// inScratch makes a change whose error is returned, unless the directory may be another's by now.
func (g *guard) inScratch(change func() error) error {
	g.writing.RLock()
	defer g.writing.RUnlock()
	select {
	case <-g.shutDown:
		return ErrClosed
	default:
		return change()
	}
}

// change is must, except in the scratch directory.
func (g *guard) change(path string, change func() error) error {
	if strings.HasPrefix(path, g.scratch) {
		return g.inScratch(change)
	}
	g.must(func() error {
		// A marker names the current MANIFEST, which has to reach the disk before the marker can.
		if strings.HasPrefix(g.PathBase(path), "marker.") {
			if err := g.dir.sync(); err != nil {
				return err
			}
		}
		return change()
	})
	return nil
}

func (g *guard) openForWriting(path string, open func() (vfs.File, error)) (file vfs.File, err error) {
	if strings.HasPrefix(path, g.scratch) {
		err = g.inScratch(func() error { file, err = open(); return err })
		return file, err
	}
	guarded := &guardedFile{guard: g}
	_ = g.change(path, func() error { // outside the scratch directory it returns no error
		if file, err = open(); err == nil {
			g.filesMu.Lock()
			defer g.filesMu.Unlock()
			guarded.File, g.files[guarded] = file, struct{}{}
		}
		return err
	})
	if guarded.File == nil {
		guarded.File = vfs.NewMemFile(nil)
	}
	return guarded, nil
}

func (g *guard) Create(path string, _ vfs.DiskWriteCategory) (vfs.File, error) {
	return g.openForWriting(path, func() (vfs.File, error) {
		file, err := g.dir.create(path)
		if err == nil && logFiles.has(g.PathBase(path)) {
			file = &paddedLog{File: file}
		}
		return g.noted(path, file), err
	})
}

// noted has the syncs of the store's logs and MANIFESTs recorded.
func (g *guard) noted(path string, file vfs.File) vfs.File {
	name := g.PathBase(path)
	if strings.HasPrefix(path, g.scratch) || !logFiles.has(name) && !manifestFiles.has(name) {
		return file
	}
	return &notedFile{File: file, synced: &g.synced, name: name}
}

func (g *guard) OpenReadWrite(path string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	return g.openForWriting(path, func() (vfs.File, error) { return g.FS.OpenReadWrite(path, category, options...) })
}

func (g *guard) OpenDir(path string) (vfs.File, error) {
	return g.openForWriting(path, func() (vfs.File, error) { return g.FS.OpenDir(path) })
}

// ReuseForWrite is not called, thanks to logDeleter, but must not reach the files unguarded if it ever is.
func (g *guard) ReuseForWrite(_, path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.Create(path, category)
}

func (g *guard) Link(old, path string) error {
	// Pebble copies the file if it cannot be linked.
	return g.harmless(func() error { return g.FS.Link(old, path) })
}

func (g *guard) Rename(old, path string) error {
	return g.change(path, func() error { return g.FS.Rename(old, path) })
}

func (g *guard) MkdirAll(path string, _ os.FileMode) error {
	return g.change(path, func() error { return g.FS.MkdirAll(path, privateDir) })
}

func (g *guard) Remove(path string) error {
	if strings.HasPrefix(g.PathBase(path), "marker.") {
		return g.change(path, func() error { return g.FS.Remove(path) })
	}
	return g.harmless(func() error { return g.FS.Remove(path) })
}

func (g *guard) RemoveAll(path string) error {
	return g.harmless(func() error { return g.FS.RemoveAll(path) })
}

// harmless makes a change whose error Pebble copes with.
func (g *guard) harmless(change func() error) (err error) {
	g.must(func() error {
		err = change()
		return nil
	})
	return err
}

func (g *guard) Unwrap() vfs.FS { return g.dir.fs }

type guardedFile struct {
	vfs.File
	guard *guard
}

func (f *guardedFile) Write(p []byte) (int, error) {
	f.guard.must(func() error { _, err := f.File.Write(p); return err })
	return len(p), nil
}

func (f *guardedFile) WriteAt(p []byte, at int64) (int, error) {
	f.guard.must(func() error { _, err := f.File.WriteAt(p, at); return err })
	return len(p), nil
}

func (f *guardedFile) SyncTo(length int64) (full bool, err error) {
	f.guard.must(func() error { full, err = f.File.SyncTo(length); return err })
	return full, nil
}

func (f *guardedFile) Sync() error {
	f.guard.must(f.File.Sync)
	return nil
}

func (f *guardedFile) SyncData() error {
	f.guard.must(f.File.SyncData)
	return nil
}

func (f *guardedFile) Stat() (info vfs.FileInfo, err error) {
	if !f.guard.must(func() error { info, err = f.File.Stat(); return err }) {
		return vfs.NewMemFile(nil).Stat()
	}
	return info, nil
}

// Preallocate does nothing, so that a small database is small on disk.
func (f *guardedFile) Preallocate(_, _ int64) error { return nil }

func (f *guardedFile) Close() error {
	f.guard.must(func() error {
		f.guard.filesMu.Lock()
		delete(f.guard.files, f)
		f.guard.filesMu.Unlock()
		return f.File.Close()
	})
	return nil
}
