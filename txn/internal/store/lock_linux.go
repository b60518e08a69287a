package store

import "golang.org/x/sys/unix"

// lockOpenFile takes an open file description lock, which conflicts with the fcntl lock of v0.1.0. A flock would not.
func lockOpenFile(fd uintptr, shared bool) error {
	if shared {
		return setLock(fd, unix.F_RDLCK)
	}
	return setLock(fd, unix.F_WRLCK)
}

func unlockOpenFile(fd uintptr) error { return setLock(fd, unix.F_UNLCK) }

func setLock(fd uintptr, kind int16) error {
	return unix.FcntlFlock(fd, unix.F_OFD_SETLK, &unix.Flock_t{Type: kind})
}
