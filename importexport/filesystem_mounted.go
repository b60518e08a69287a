package importexport

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/sqlstate"
)

// Within returns an Opener that reads the files of any file system, and writes none.
func Within(files fs.FS, config Config) *Opener {
	return &Opener{config: config, disk: func(operation func(directory) error) error { return operation(mounted{files}) }, mounted: true}
}

type mounted struct{ files fs.FS }

var errMounted = sqlstate.InsufficientPrivilege.New("the files are those of an fs.FS, which can only be read")

func (m mounted) Stat(name string) (fs.FileInfo, error) { return fs.Stat(m.files, slashed(name)) }
func (m mounted) Open(name string) (fs.File, error)     { return m.files.Open(slashed(name)) }

func (m mounted) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(m.files, slashed(name))
}

func slashed(name string) string { return path.Clean(filepath.ToSlash(name)) }

func (mounted) OpenFile(string, int, fs.FileMode) (*os.File, error) { return nil, errMounted }
func (mounted) Readlink(string) (string, error)                     { return "", errMounted }
func (mounted) Rename(string, string) error                         { return errMounted }
func (mounted) Remove(string) error                                 { return errMounted }
func (mounted) Mkdir(string, fs.FileMode) error                     { return errMounted }
func (mounted) RemoveAll(string) error                              { return errMounted }

var errSequential = errors.New("the file can only be read from its start")

// handle opens a file for reads at any offset.
func (disk fileSystem) handle(name string) (format.Handle, error) {
	opened, err := disk.read(name)
	switch file := opened.(type) {
	case nil:
		return nil, err
	case format.Handle:
		return file, nil
	case io.ReadSeekCloser:
		return &seekingHandle{ReadSeekCloser: file}, nil
	}
	return nil, errors.Join(errSequential, opened.Close())
}

// A seekingHandle reads at an offset by moving there, which for an object in a bucket requests a range.
type seekingHandle struct {
	io.ReadSeekCloser
	mu sync.Mutex
}

func (h *seekingHandle) ReadAt(p []byte, offset int64) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, err := h.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	// Unlike io.ReadFull, this tells the file's end from a transfer that was cut short.
	read := 0
	for read < len(p) {
		n, err := h.Read(p[read:])
		if read += n; err != nil && read < len(p) {
			return read, err
		}
	}
	return read, nil
}

// isSequential reports whether a file, such as a compressed member of a zip, has to be copied before it can be scanned.
func (o *Opener) isSequential(name string) bool {
	if !o.mounted {
		return false
	}
	handle, err := o.disk.handle(name)
	if err == nil {
		_ = handle.Close() // nothing was read
	}
	return errors.Is(err, errSequential)
}
