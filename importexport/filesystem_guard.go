package importexport

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// guarded asks Config.Guard before each use of a path. Relative paths start at base.
func (disk fileSystem) guarded(base string, guard func(path string, write bool) error) fileSystem {
	if guard == nil {
		return disk
	}
	return func(operation func(directory) error) error {
		return disk(func(d directory) error { return operation(guardedDirectory{d, base, guard}) })
	}
}

type guardedDirectory struct {
	directory
	base  string
	guard func(path string, write bool) error
}

// A guardError is a refusal by Config.Guard.
type guardError struct{ error }

func (e guardError) Unwrap() error { return e.error }

// unlessGuarded drops a refusal, for a walk that passes over such directories.
func unlessGuarded(err error) error {
	if _, refused := errors.AsType[guardError](err); refused {
		return nil
	}
	return err
}

// full does not clean the path, since ".." after a link leads elsewhere.
func (g guardedDirectory) full(name string) string {
	if g.base == "" || filepath.IsAbs(name) {
		return name
	}
	return g.base + string(filepath.Separator) + name
}

func (g guardedDirectory) check(name string, write bool) error {
	if err := g.guard(g.full(name), write); err != nil {
		return guardError{err}
	}
	return nil
}

// checkTree is check for a path that is to move or go, with all the directories beneath it.
func (g guardedDirectory) checkTree(name string) error {
	if err := g.check(name, true); err != nil {
		return err
	}
	return filepath.WalkDir(g.full(name), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // the operation itself will meet that error
		}
		return g.guard(path, true)
	})
}

func (g guardedDirectory) Open(name string) (fs.File, error) {
	if err := g.check(name, false); err != nil {
		return nil, err
	}
	return g.directory.Open(name)
}

func (g guardedDirectory) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	if err := g.check(name, flag != os.O_RDONLY); err != nil {
		return nil, err
	}
	return g.directory.OpenFile(name, flag, perm)
}

func (g guardedDirectory) Rename(from, to string) error {
	if err := g.checkTree(from); err != nil {
		return err
	}
	if err := g.check(to, true); err != nil {
		return err
	}
	return g.directory.Rename(from, to)
}

func (g guardedDirectory) Remove(name string) error {
	if err := g.check(name, true); err != nil {
		return err
	}
	return g.directory.Remove(name)
}

func (g guardedDirectory) Mkdir(name string, perm fs.FileMode) error {
	if err := g.check(name, true); err != nil {
		return err
	}
	return g.directory.Mkdir(name, perm)
}

func (g guardedDirectory) RemoveAll(name string) error {
	if err := g.checkTree(name); err != nil {
		return err
	}
	return g.directory.RemoveAll(name)
}
