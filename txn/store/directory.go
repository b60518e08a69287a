package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// formatVersion is the version of docs/format.md that this package reads and writes.
const formatVersion = 1

const (
	formatFile  = "CAIRN"
	formatDraft = "CAIRN.new"
	formatText  = "Cairn database, format %d\n"
	lockName    = "LOCK"

	privateDir  = 0o700
	privateFile = 0o600
)

// ScratchDir is the subdirectory for temporary files, which each open empties.
const ScratchDir = "scratch"

// The reasons for which a directory is refused.
var (
	ErrNotDatabase = errors.New("not a Cairn database")
	ErrInUse       = errors.New("the database is already open")
)

// A directory is a place in a file system. Its operations return their errors, unlike a guard's.
type directory struct {
	fs   vfs.FS
	path string
}

func (d directory) join(names ...string) string {
	return d.fs.PathJoin(append([]string{d.path}, names...)...)
}

// anchored returns the directory under a path that stays right if the process changes its working directory.
func (d directory) anchored() (_ directory, err error) {
	if d.fs == vfs.Default {
		d.path, err = filepath.Abs(d.path)
	}
	return d, err
}

// claim makes sure that the directory is a database that we can read, and locks it.
func (d directory) claim(mustExist bool) (io.Closer, error) {
	if info, err := d.fs.Stat(d.path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is %w: it is a file, and a database is a directory", d.path, ErrNotDatabase)
	}
	names, err := d.list()
	switch {
	case err != nil:
	case slices.Contains(names, formatFile):
		err = d.checkFormat()
	case len(names) > 1 || len(names) == 1 && names[0] != formatDraft:
		err = fmt.Errorf("%s is %w, and is not empty", d.path, ErrNotDatabase)
	case mustExist:
		err = fmt.Errorf("no database at %s: %w", d.path, fs.ErrNotExist)
	default:
		if err = d.make(); err == nil {
			err = d.writeFormat()
		}
	}
	if err != nil {
		return nil, err
	}
	return d.lock()
}

// list takes a missing directory for an empty one.
func (d directory) list() ([]string, error) {
	names, err := d.fs.List(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// make creates the directory and any missing parents, durably.
func (d directory) make() error {
	parent := directory{d.fs, d.fs.PathDir(strings.TrimRight(d.path, "/"))}
	if _, err := d.fs.Stat(d.path); !errors.Is(err, fs.ErrNotExist) || parent.path == d.path {
		return err
	}
	if err := parent.make(); err != nil {
		return err
	}
	if err := d.fs.MkdirAll(d.path, privateDir); err != nil {
		return err
	}
	return parent.sync()
}

func (d directory) sync() error {
	dir, err := d.fs.OpenDir(d.path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// create makes a file that only its owner can read.
func (d directory) create(path string) (vfs.File, error) {
	file, err := d.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err == nil {
		d.makePrivate(path)
	}
	return file, err
}

func (d directory) makePrivate(path string) {
	if d.fs == vfs.Default {
		_ = os.Chmod(path, privateFile) // some file systems have no modes
	}
}

func (d directory) writeFile(name string, contents io.Reader) error {
	file, err := d.create(d.join(name))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return cmp.Or(err, file.Sync(), file.Close())
}

func (d directory) writeFormat() error {
	if err := d.writeFile(formatDraft, strings.NewReader(fmt.Sprintf(formatText, formatVersion))); err != nil {
		return err
	}
	if err := d.fs.Rename(d.join(formatDraft), d.join(formatFile)); err != nil {
		return err
	}
	return d.sync()
}

func (d directory) checkFormat() error {
	file, err := d.fs.Open(d.join(formatFile))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(file, 1<<10))
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	var version int
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil {
		return fmt.Errorf("%s is %w: its %s file names no format", d.path, ErrNotDatabase, formatFile)
	}
	if version != formatVersion {
		return fmt.Errorf("%s has format %d, and this version of Cairn reads only format %d", d.path, version, formatVersion)
	}
	return nil
}

// held has the directories that this process has locked. A file lock does not keep out its holder,
// who may know the directory by another name.
var held struct {
	sync.Mutex
	locks []*directoryLock
}

type directoryLock struct {
	dir  os.FileInfo
	file io.Closer
}

func (d directory) lock() (_ io.Closer, err error) {
	if d.fs != vfs.Default {
		return d.lockFile()
	}
	lock := new(directoryLock)
	if lock.dir, err = os.Stat(d.path); err != nil {
		return nil, err
	}
	held.Lock()
	defer held.Unlock()
	if slices.ContainsFunc(held.locks, func(l *directoryLock) bool { return os.SameFile(l.dir, lock.dir) }) {
		return nil, fmt.Errorf("%s: %w in this process", d.path, ErrInUse)
	}
	if lock.file, err = d.lockFile(); err != nil {
		return nil, err
	}
	held.locks = append(held.locks, lock)
	return lock, nil
}

func (d directory) lockFile() (io.Closer, error) {
	file, err := d.fs.Lock(d.join(lockName))
	if _, unopened := errors.AsType[*fs.PathError](err); err != nil && !unopened {
		return nil, fmt.Errorf("%s: %w in another process (%w)", d.path, ErrInUse, err)
	}
	d.makePrivate(d.join(lockName))
	return file, err
}

func (l *directoryLock) Close() error {
	held.Lock()
	defer held.Unlock()
	held.locks = slices.DeleteFunc(held.locks, func(other *directoryLock) bool { return other == l })
	return l.file.Close()
}

// scratch returns a path for a temporary file, which the next open removes if nothing else does.
func (d directory) scratch(id uint64) (string, error) {
	return d.join(ScratchDir, fmt.Sprint(id)), d.fs.MkdirAll(d.join(ScratchDir), privateDir)
}

func (d directory) clearScratch() error { return d.fs.RemoveAll(d.join(ScratchDir)) }

func (d directory) size() (bytes int64) {
	names, _ := d.list()
	for _, name := range names {
		if info, err := d.fs.Stat(d.join(name)); err == nil && !info.IsDir() {
			bytes += info.Size()
		}
	}
	return bytes
}
