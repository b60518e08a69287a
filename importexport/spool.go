package importexport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
)

// spoolMemoryBytes is the most of a stream that is kept in memory.
const spoolMemoryBytes = 4 << 20

// A spool is a copy of input that can be read only once, such as a pipe. Types hold for the whole
// input, and a Parquet file ends with its schema, so reading takes more than one pass.
type spool struct {
	io.ReaderAt
	path string
	size int64
	file *os.File
}

// Close does nothing, since all readers share the spool.
func (*spool) Close() error { return nil }

func newSpool(ctx context.Context, path string, r io.Reader) (*spool, error) {
	r = cancellable{ctx, r}
	head, err := io.ReadAll(io.LimitReader(r, spoolMemoryBytes))
	if err != nil {
		return nil, err
	}
	s := &spool{ReaderAt: bytes.NewReader(head), path: path, size: int64(len(head))}
	if len(head) < spoolMemoryBytes {
		return s, nil
	}
	if s.file, err = os.CreateTemp("", "cairn-input-"); err != nil {
		return nil, err
	}
	_ = os.Remove(s.file.Name()) // where an open file can be unlinked, not even a crash leaves it behind
	s.ReaderAt = s.file
	if s.size, err = io.Copy(s.file, io.MultiReader(bytes.NewReader(head), r)); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *spool) remove() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name()) // it is usually gone already
	return err
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// spooled returns the copy of Config.Input or of a pipe, making it the first time.
func (o *Opener) spooled(ctx context.Context, path string) (*spool, error) {
	for _, s := range o.spools {
		if s.path == path {
			return s, nil
		}
	}
	r := o.config.Input
	if !o.isInput(path) {
		pipe, err := o.disk.read(path)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		r = pipe
	}
	s, err := newSpool(ctx, path, r)
	if err != nil {
		return nil, pathError(path, err)
	}
	o.spools = append(o.spools, s)
	return s, nil
}

func (o *Opener) isInput(path string) bool { return path == StreamPath && o.config.Input != nil }
