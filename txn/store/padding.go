package store

import (
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// A log is padded once it has had this many writes below smallWrite bytes.
	padAfterWrites = 64
	smallWrite     = 4 << 10
)

var padding [128 << 10]byte

// isLog reports whether a file is one of Pebble's write-ahead logs.
func isLog(name string) bool {
	number, ok := strings.CutSuffix(name, ".log")
	_, err := strconv.ParseUint(number, 10, 64)
	return ok && err == nil
}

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
