package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// lockDirectory locks a byte far past the end of the format file, which cannot be deleted while it is open.
// Windows locks no directories, and keeps readers from the bytes that are locked.
func lockDirectory(path string, shared bool) (io.Closer, error) {
	file, err := os.Open(filepath.Join(path, formatFile))
	if errors.Is(err, os.ErrNotExist) { // only Salvage gets here
		return io.NopCloser(nil), nil
	} else if err != nil {
		return nil, err
	}
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if !shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1}); errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		_ = file.Close()
		return nil, errLocked
	}
	return file, nil
}

// lockFile opens the file so that others can only read it. A writer, also one of v0.1.0, opens it for
// writing, and a reader does not share it with any that has.
func lockFile(path string, shared, create bool) (io.Closer, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	access, disposition := uint32(windows.GENERIC_READ), uint32(windows.OPEN_EXISTING)
	if !shared {
		access |= windows.GENERIC_WRITE
	}
	if create {
		disposition = windows.OPEN_ALWAYS
	}
	handle, err := windows.CreateFile(name, access, windows.FILE_SHARE_READ, nil, disposition, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errLocked
	} else if err != nil {
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// isLocked finds another process's writer, but not its readers: to ask for more would turn them away.
func isLocked(path string) bool {
	lock, err := lockFile(path, true, false)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, errLocked)
}
