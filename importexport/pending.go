package importexport

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A pendingFile is written under a hidden name beside its own, which it takes only when it is whole.
// A pipe or device cannot be replaced, so it is written directly.
type pendingFile struct {
	disk            fileSystem
	file            *os.File
	path, temporary string

	written int64
	syncing chan error // has the outcome of the sync in the background, if one was started
}

func createPending(disk fileSystem, path string) (*pendingFile, error) {
	p, perm := &pendingFile{disk: disk, path: path}, fs.FileMode(0o666)
	old, err := disk.stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, fmt.Errorf("%s: is a directory", path)
	case !old.Mode().IsRegular():
		p.file, err = disk.open(path, os.O_WRONLY, 0)
		return p, err
	default:
		p.path, perm = disk.target(path), old.Mode().Perm()
	}
	dir, _ := filepath.Split(p.path)
	p.temporary = dir + ".cairn-" + rand.Text() + ".tmp"
	if p.file, err = disk.open(p.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm); err != nil {
		return nil, pathError(path, errors.Unwrap(err))
	}
	return p, nil
}

func (p *pendingFile) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	before := p.written
	p.written += int64(n)
	if err == nil && p.temporary != "" && p.written/syncBytes > before/syncBytes {
		err = p.writeBack()
	}
	return n, pathError(p.path, err)
}

const (
	// syncBytes is how much is written before the disk is set to work on it, so that little is left for the end.
	syncBytes = 8 << 20
	// cachedBytes is how much of the file's end stays in the system's cache.
	cachedBytes = 32 << 20
)

// writeBack also keeps one sync going in the background, since the disk has a cache of its own.
func (p *pendingFile) writeBack() error {
	startWriting(p.file)
	if p.syncing != nil && len(p.syncing) == 0 {
		return nil
	}
	err := p.awaitSync()
	p.syncing = make(chan error, 1)
	go func(outcome chan<- error, written int64) {
		err := p.file.Sync()
		dropCached(p.file, written-cachedBytes)
		outcome <- err
	}(p.syncing, p.written)
	return err
}

func (p *pendingFile) awaitSync() (err error) {
	if p.syncing != nil {
		err, p.syncing = <-p.syncing, nil
	}
	return err
}

func (p *pendingFile) commit() error {
	if p.temporary == "" {
		return pathError(p.path, p.file.Close())
	}
	err := errors.Join(p.awaitSync(), p.file.Sync(), p.file.Close())
	if err == nil {
		err = p.disk(func(d directory) error { return d.Rename(p.temporary, p.path) })
	}
	if err != nil {
		return pathError(p.path, err)
	}
	p.disk.syncDirectory(filepath.Dir(p.path))
	return nil
}

// syncDirectory reports nothing: not every system can do it, and the files are whole either way.
func (disk fileSystem) syncDirectory(path string) {
	if dir, err := disk.open(path, os.O_RDONLY, 0); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// discard follows a failure that has been reported, so it reports none of its own.
func (p *pendingFile) discard() {
	remove := func() bool {
		return p.temporary != "" && p.disk(func(d directory) error { return d.Remove(p.temporary) }) == nil
	}
	release := func() {
		_ = p.awaitSync()
		_ = p.file.Close()
	}
	// Where an open file can be removed, a cancelled export need not wait for the disk.
	if p.written >= syncBytes && remove() {
		go release()
		return
	}
	release()
	remove()
}
