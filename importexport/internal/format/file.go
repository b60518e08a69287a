package format

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A File is bytes that can be read any number of times, in any order.
type File struct {
	// Name is the path as the user would know it, for messages.
	Name string
	Size int64
	Open func() (Handle, error)
	// Compression serves Stream. If it is Auto, the first bytes decide.
	Compression Compression
}

// A Handle is an open File. It is safe for concurrent use.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Compression says how a text file is compressed as a whole.
type Compression string

// The values of the compression option.
const (
	Auto Compression = "auto"
	None Compression = "none"
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
	// Bzip2 is read, but not written.
	Bzip2 Compression = "bzip2"
)

// A Stream is a file's bytes from the start, decompressed.
type Stream struct {
	io.Reader
	// Size is the number of bytes, or a guess if the file is compressed.
	Size int64

	handle Handle
	zstd   *zstd.Decoder
}

// Stream opens the file for reading in order.
func (f *File) Stream() (*Stream, error) {
	handle, err := f.Open()
	if err != nil {
		return nil, err
	}
	const usualRatio = 4
	raw := io.NewSectionReader(handle, 0, f.Size)
	s := &Stream{Size: usualRatio * f.Size, handle: handle}
	switch f.compression(raw) {
	case Gzip:
		s.Reader, err = gzip.NewReader(raw)
	case Bzip2:
		s.Reader = bzip2.NewReader(raw)
	case Zstd:
		s.zstd, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
		s.Reader = s.zstd
	default:
		s.Reader, s.Size = raw, f.Size
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), handle.Close())
	}
	return s, nil
}

func (f *File) compression(raw io.ReaderAt) Compression {
	if f.Compression != Auto && f.Compression != "" {
		return f.Compression
	}
	var magic [10]byte
	n, _ := raw.ReadAt(magic[:], 0) // an error comes again with the first Read
	switch {
	case bytes.HasPrefix(magic[:n], []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(magic[:n], []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case string(magic[:3]) == "BZh" && (string(magic[4:]) == "1AY&SY" || string(magic[4:]) == "\x17rE8P\x90"): // a block or the end
		return Bzip2
	}
	return None
}

// Close closes the file.
func (s *Stream) Close() error {
	if s.zstd != nil {
		s.zstd.Close()
	}
	return s.handle.Close()
}
