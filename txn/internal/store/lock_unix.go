//go:build unix

package store

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A heldFile is an open file with a lock.
type heldFile struct {
	file   *os.File
	unlock func(fd uintptr) error
}

// Close unlocks first, since a child process shares the open file between its fork and its exec.
func (h heldFile) Close() error {
	_ = h.unlock(h.file.Fd()) // closing does it too
	return h.file.Close()
}

func flock(fd uintptr, shared bool) error {
	if shared {
		return unix.Flock(int(fd), unix.LOCK_SH|unix.LOCK_NB)
	}
	return unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB)
}

func unflock(fd uintptr) error { return unix.Flock(int(fd), unix.LOCK_UN) }

func lockDirectory(path string, shared bool) (io.Closer, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// Some network file systems lock no directories. There the lock on the file has to do.
	if err := flock(dir.Fd(), shared); errors.Is(err, unix.EWOULDBLOCK) {
		_ = dir.Close()
		return nil, errLocked
	}
	return heldFile{dir, unflock}, nil
}

func lockFile(path string, shared, create bool) (io.Closer, error) {
	flag := os.O_RDWR
	if shared {
		flag = os.O_RDONLY
	} else if create {
		flag |= os.O_CREATE
	}
	file, err := os.OpenFile(path, flag, privateFile)
	if err != nil {
		return nil, err
	}
	if err := lockOpenFile(file.Fd(), shared); err != nil {
		_ = file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EACCES) {
			return nil, errLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return heldFile{file, unlockOpenFile}, nil
}

// isLocked asks without taking the lock, which might turn another process away.
func isLocked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	query := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) == nil && query.Type != unix.F_UNLCK
}
