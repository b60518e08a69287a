//go:build unix && !linux

package store

// lockOpenFile takes a flock, which on macOS and the BSDs conflicts with the fcntl lock of v0.1.0.
func lockOpenFile(fd uintptr, shared bool) error { return flock(fd, shared) }

func unlockOpenFile(fd uintptr) error { return unflock(fd) }
