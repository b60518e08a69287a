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

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/sqlstate"
)

const (
	privateDir  = 0o700
	privateFile = 0o600
)

// ScratchDir is the subdirectory for temporary files, which a writer empties when it opens and closes.
const ScratchDir = "scratch"

// The reasons for which a directory is refused.
var (
	ErrNotDatabase = sqlstate.InvalidCatalogName.New("not a Cairn database")
	ErrInUse       = sqlstate.ObjectInUse.New("the database is already open")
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

// claim makes sure that the directory is a database in a format that we can read, and locks it.
func (d directory) claim(options Options) (*directoryLock, error) {
	if info, err := d.fs.Stat(d.path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is %w: it is a file, and a database is a directory", d.path, ErrNotDatabase)
	}
	names, err := d.list()
	switch {
	case err != nil:
	case slices.Contains(names, formatFile):
		_, err = d.readFormat()
	case len(names) > 1 || len(names) == 1 && names[0] != formatDraft:
		err = fmt.Errorf("%s is %w, and is not empty", d.path, ErrNotDatabase)
	case options.MustExist || options.ReadOnly:
		err = fmt.Errorf("no database at %s: %w", d.path, fs.ErrNotExist)
	default:
		if err = d.make(); err == nil {
			err = d.writeFormat(currentFormat)
		}
	}
	if errors.Is(err, ErrNotDatabase) && slices.ContainsFunc(names, manifestFiles.has) {
		return nil, Damaged("the file %s is missing or wrong, or else %w", formatFile, err)
	}
	if err != nil {
		return nil, err
	}
	return d.lock(options.ReadOnly)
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

func (d directory) readFile(name string) (_ []byte, err error) {
	file, err := d.fs.Open(d.join(name))
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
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
