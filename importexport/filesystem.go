package importexport

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/internal/sqlstate"
)

// A fileSystem is the files that an Opener may reach. It runs one operation on them.
type fileSystem func(operation func(directory) error) error

// directory is what this package uses of os.Root.
type directory interface {
	Stat(name string) (fs.FileInfo, error)
	Open(name string) (fs.File, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Readlink(name string) (string, error)
	Rename(from, to string) error
	Remove(name string) error
	Mkdir(name string, perm fs.FileMode) error
	RemoveAll(name string) error
}

func forbidden(func(directory) error) error { return ErrNoFiles }

func unconfined(operation func(directory) error) error { return operation(host{}) }

type host struct{}

func (host) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (host) Open(name string) (fs.File, error)     { return os.Open(name) }
func (host) Readlink(name string) (string, error)  { return os.Readlink(name) }
func (host) Rename(from, to string) error          { return os.Rename(from, to) }
func (host) Remove(name string) error              { return os.Remove(name) }

func (host) Mkdir(name string, perm fs.FileMode) error { return os.Mkdir(name, perm) }
func (host) RemoveAll(name string) error               { return os.RemoveAll(name) }

func (host) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func confined(path string) fileSystem {
	return func(operation func(directory) error) error {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		root, err := os.OpenRoot(absolute)
		if err != nil {
			return fmt.Errorf("the files directory: %w", err)
		}
		defer root.Close()
		return operation(jail{root})
	}
}

// A jail is an os.Root that also takes the absolute paths of what lies beneath it.
type jail struct{ root *os.Root }

func (j jail) local(name string) string {
	if relative, err := filepath.Rel(j.root.Name(), name); err == nil {
		return relative
	}
	return name
}

func (j jail) Stat(name string) (fs.FileInfo, error) { return j.root.Stat(j.local(name)) }
func (j jail) Open(name string) (fs.File, error)     { return j.root.Open(j.local(name)) }
func (j jail) Readlink(name string) (string, error)  { return j.root.Readlink(j.local(name)) }
func (j jail) Rename(from, to string) error          { return j.root.Rename(j.local(from), j.local(to)) }
func (j jail) Remove(name string) error              { return j.root.Remove(j.local(name)) }

func (j jail) Mkdir(name string, perm fs.FileMode) error { return j.root.Mkdir(j.local(name), perm) }
func (j jail) RemoveAll(name string) error               { return j.root.RemoveAll(j.local(name)) }

func (j jail) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return j.root.OpenFile(j.local(name), flag, perm)
}

func (disk fileSystem) stat(name string) (info fs.FileInfo, err error) {
	err = disk(func(d directory) error {
		info, err = d.Stat(name)
		return err
	})
	return info, pathError(name, err)
}

func (disk fileSystem) open(name string, flag int, perm fs.FileMode) (file *os.File, err error) {
	err = disk(func(d directory) error {
		file, err = d.OpenFile(name, flag, perm)
		return err
	})
	return file, pathError(name, err)
}

func (disk fileSystem) read(name string) (file fs.File, err error) {
	err = disk(func(d directory) error {
		file, err = d.Open(name)
		return err
	})
	if err != nil {
		return nil, pathError(name, err)
	}
	return file, nil
}

// target follows the links from a name that exists to the file itself.
func (disk fileSystem) target(name string) string {
	const maxLinks = 40
	_ = disk(func(d directory) error { // the error says that name is no link
		for range maxLinks {
			link, err := d.Readlink(name)
			if err != nil {
				return err
			}
			if dir, _ := filepath.Split(name); !filepath.IsAbs(link) {
				link = dir + link
			}
			name = link
		}
		return nil
	})
	return name
}

// pathError names the user's path in place of the system call and its argument.
func pathError(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has context worth keeping
		err = inner.Err
	}
	// Package os does not export the error with which a Root refuses a path.
	if err.Error() == "path escapes from parent" {
		err = sqlstate.InsufficientPrivilege.New("the path leads out of the directory that the files option names")
	}
	return fmt.Errorf("%s: %w", name, err)
}
