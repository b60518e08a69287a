package importexport

import (
	"os"

	"golang.org/x/sys/unix"
)

// writeBack sets the disk to work on what has been written. Unlike a sync, it lets more follow at once.
func writeBack(file *os.File) error {
	// This is only a hint, and it leaves any failure for the last sync to report.
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
	return nil
}
