package importexport

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriting sets the disk to work on what has been written. It leaves any failure for a sync to report.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// dropCached takes a file's first bytes out of the system's cache. Their pages are cheaper to use
// again than new ones, and a long export should not push out what others have there.
func dropCached(file *os.File, bytes int64) {
	if bytes > 0 {
		_ = unix.Fadvise(int(file.Fd()), 0, bytes, unix.FADV_DONTNEED) // only a hint
	}
}
