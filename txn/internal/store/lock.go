package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/sqlstate"
)

const lockName = "LOCK"

// errLocked is how the platforms' functions say that someone else holds a lock.
var errLocked = errors.New("locked")

// A directoryLock keeps writers out, and readers too unless it is shared. It is two locks of the operating
// system, which belong to their open files, so that nothing else that the process opens and closes can drop
// them. One is on the directory, and holds even if LOCK is deleted. The other is on LOCK, where v0.1.0 and
// network file systems look for it.
type directoryLock struct {
	dir        directory
	identity   os.FileInfo
	shared     bool
	onDir      io.Closer
	onLockFile io.Closer
}

// held has this process's locks, by which it knows a directory under any name.
var held struct {
	sync.Mutex
	locks []*directoryLock
}

// lock changes no file. If LOCK is missing, complete makes it.
func (d directory) lock(shared bool) (_ *directoryLock, err error) {
	l := &directoryLock{dir: d, shared: shared}
	if d.fs != vfs.Default {
		return l, nil
	}
	if l.identity, err = os.Stat(d.path); err != nil {
		return nil, err
	}
	held.Lock()
	defer held.Unlock()
	if slices.ContainsFunc(held.locks, func(other *directoryLock) bool {
		return os.SameFile(other.identity, l.identity) && (!shared || !other.shared)
	}) {
		return nil, fmt.Errorf("%s: %w in this process", d.path, ErrInUse)
	}
	if l.onDir, err = lockDirectory(d.path, shared); err != nil {
		return nil, l.explain(err)
	}
	if l.onLockFile, err = lockFile(d.join(lockName), shared, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = l.onDir.Close() // the first error is the cause
		return nil, l.explain(err)
	}
	held.locks = append(held.locks, l)
	return l, nil
}

// complete makes and locks a writer's LOCK file if it was missing.
func (l *directoryLock) complete() (err error) {
	switch {
	case l.shared || l.onLockFile != nil:
	case l.dir.fs != vfs.Default:
		l.onLockFile, err = l.dir.fs.Lock(l.dir.join(lockName))
	default:
		l.onLockFile, err = lockFile(l.dir.join(lockName), false, true)
	}
	return l.explain(err)
}

func (l *directoryLock) explain(err error) error {
	if errors.Is(err, errLocked) {
		return fmt.Errorf("%s: %w in another process", l.dir.path, ErrInUse)
	}
	if !l.shared && (errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)) {
		return fmt.Errorf("%w; a database that cannot be written can be opened read-only", err)
	}
	return err
}

func (l *directoryLock) Close() (err error) {
	held.Lock()
	defer held.Unlock()
	held.locks = slices.DeleteFunc(held.locks, func(other *directoryLock) bool { return other == l })
	for _, lock := range []io.Closer{l.onLockFile, l.onDir} {
		if lock != nil {
			err = errors.Join(err, lock.Close())
		}
	}
	return err
}

// isOpen reports whether a path is the directory of a database that this or another process has open.
func isOpen(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	held.Lock()
	ours := slices.ContainsFunc(held.locks, func(l *directoryLock) bool { return os.SameFile(l.identity, info) })
	held.Unlock()
	if ours {
		return true
	}
	_, err = os.Lstat(filepath.Join(path, formatFile))
	return err == nil && isLocked(filepath.Join(path, lockName))
}

// ErrInsideDatabase reports a path in the directory of an open database, whose files are its own alone.
var ErrInsideDatabase = sqlstate.InsufficientPrivilege.New("the path is inside the directory of an open database")

// CheckOutside returns ErrInsideDatabase if a path, which need not exist, leads to an open database or into one.
func CheckOutside(path string) error {
	for dir := resolve(path); ; dir = filepath.Dir(dir) {
		if isOpen(dir) {
			return ErrInsideDatabase
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

// resolve returns the absolute form, with no links, of as much of a path as exists. It does not clean the
// path first, because ".." after a link leads elsewhere.
func resolve(path string) string {
	if working, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = working + string(filepath.Separator) + path
	}
	for links := 0; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		parent, _ := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if target, err := os.Readlink(path); err == nil && links < maxLinks { // to a file that is yet to be made
			if path = target; !filepath.IsAbs(target) {
				path = parent + target
			}
			links++
		} else if path = parent; parent == "" {
			return "."
		}
	}
}

const maxLinks = 40
