package importexport

import (
	"os"

	"golang.org/x/sys/unix"
)

// writeBack sets the disk to work on what has been written. Unlike a sync, it lets more follow at once.
// It drops the first bytes from the system's cache: their pages are cheaper to use again than new
// ones, and a long export should not push out what others have there.
func writeBack(file *os.File, drop int64) error {
	fd := int(file.Fd())
	// This is only a hint, and it leaves any failure for the last sync to report.
	if hinted := unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE) == nil; !hinted || drop <= 0 {
		return nil
	}
	if err := unix.SyncFileRange(fd, 0, drop, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT); err != nil {
		return err // no later sync would report it again
	}
	_ = unix.Fadvise(fd, 0, drop, unix.FADV_DONTNEED) // only a hint
	return nil
}
