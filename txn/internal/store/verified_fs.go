package store

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A verifiedFS shows Pebble only bytes that we have verified. Pebble answers a wrong checksum with a search
// for the flipped bit, which takes time quadratic in the size of the block.
//
// Its locks do nothing. The store holds the real one, since a failed Pebble would never give it back.
type verifiedFS struct {
	vfs.FS
	// lengths cut off the files at these paths.
	lengths map[string]int64
}

func (s *survey) verifiedFS() verifiedFS {
	lengths := map[string]int64{}
	for _, file := range s.sound {
		lengths[s.dir.join(file.name)] = file.bytes
	}
	// An OPTIONS file has no checksum, and nothing that we need.
	for _, number := range optionsFiles.among(s.names) {
		lengths[s.dir.join(optionsFiles.name(number))] = 0
	}
	return verifiedFS{s.dir.fs, lengths}
}

func (verifiedFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (v verifiedFS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := v.FS.Open(path, options...)
	if err != nil {
		return nil, err
	}
	if length, ok := v.lengths[path]; ok {
		return prefixFile{file, io.LimitReader(file, length)}, nil
	}
	if sstableFiles.has(v.PathBase(path)) {
		return checkedSSTable{file}, nil
	}
	return file, nil
}

type prefixFile struct {
	vfs.File
	prefix io.Reader
}

func (f prefixFile) Read(p []byte) (int, error) { return f.prefix.Read(p) }

// A checkedSSTable verifies the large blocks that are read from it. Pebble reads a local sstable one
// block at a time, and a block ends with a checksum of the rest.
type checkedSSTable struct{ vfs.File }

// minCheckedBytes is more than a footer, which is no block, and leaves Pebble's search under a millisecond.
const minCheckedBytes = 512

func (f checkedSSTable) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.File.ReadAt(p, at)
	if end := n - 4; n == len(p) && n >= minCheckedBytes && checksum(p[:end]) != binary.LittleEndian.Uint32(p[end:]) {
		return n, badBlockError(at)
	}
	return n, err
}

type badBlockError int64

func (e badBlockError) Error() string {
	return fmt.Sprintf("the block at byte %d has a wrong checksum", int64(e))
}

func (badBlockError) Unwrap() error { return pebble.ErrCorruption }
