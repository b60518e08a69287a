package resource

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// A SpillDir is where work puts what does not fit in memory. It is safe for concurrent use.
type SpillDir struct {
	// Path is the directory; if empty, the system's one for temporary files.
	Path string

	files, bytes atomic.Int64
	closing      sync.WaitGroup
}

// Wait returns when the space of all closed files has gone back to the system.
func (d *SpillDir) Wait() { d.closing.Wait() }

// Totals returns how many files have been made, and how many bytes written to them.
func (d *SpillDir) Totals() (files, bytes int64) { return d.files.Load(), d.bytes.Load() }

// A SpillFile is a private temporary file that only grows. It is safe for concurrent use.
type SpillFile struct {
	dir    *SpillDir
	file   *os.File
	size   atomic.Int64
	linked bool
}

// Create returns a new file, to be closed by the caller.
func (d *SpillDir) Create() (*SpillFile, error) {
	if d.Path != "" {
		if err := os.MkdirAll(d.Path, 0o700); err != nil {
			return nil, spillError(err)
		}
	}
	file, err := os.CreateTemp(d.Path, "cairn-spill-*")
	if err != nil {
		return nil, spillError(err)
	}
	d.files.Add(1)
	// Where an open file can be removed, not even a crash leaves it behind.
	return &SpillFile{dir: d, file: file, linked: os.Remove(file.Name()) != nil}, nil
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spilling to disk what does not fit in memory: %w", err)
}

// Append writes data, and returns where it starts.
func (f *SpillFile) Append(data []byte) (offset int64, err error) {
	offset = f.size.Add(int64(len(data))) - int64(len(data))
	f.dir.bytes.Add(int64(len(data)))
	_, err = f.file.WriteAt(data, offset)
	return offset, spillError(err)
}

// ReadAt fills data from an offset.
func (f *SpillFile) ReadAt(data []byte, offset int64) error {
	_, err := f.file.ReadAt(data, offset)
	return spillError(err)
}

// Close removes the file. The system takes a tenth of a second to free a gigabyte, which nobody need wait for.
func (f *SpillFile) Close() {
	const quickBytes = 32 << 20
	if !f.linked && f.size.Load() > quickBytes {
		f.dir.closing.Go(func() { _ = f.file.Close() })
		return
	}
	_ = f.file.Close() // nothing in it is needed any more
	if f.linked {
		_ = os.Remove(f.file.Name()) // else the next open sweeps it
	}
}
