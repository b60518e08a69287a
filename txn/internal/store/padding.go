package store

import "github.com/cockroachdb/pebble/v2/vfs"

const (
	// A log is padded once it has had this many writes below smallWrite bytes.
	padAfterWrites = 64
	smallWrite     = 4 << 10
)

var padding [128 << 10]byte

// A paddedLog writes zeros ahead of a stream of small commits. Their syncs then change no metadata,
// which makes them about a quarter faster. Pebble takes the zeros for the end of the log.
type paddedLog struct {
	vfs.File
	smallWrites   int
	written, size int64
}

func (f *paddedLog) Write(p []byte) (int, error) {
	f.written += int64(len(p))
	if len(p) < smallWrite {
		if f.smallWrites++; f.smallWrites > padAfterWrites && f.written > f.size {
			if _, err := f.WriteAt(padding[:], f.written); err != nil {
				return 0, err
			}
			f.size = f.written + int64(len(padding))
		}
	}
	return f.File.Write(p)
}
