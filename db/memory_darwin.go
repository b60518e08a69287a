package db

import "golang.org/x/sys/unix"

func systemMemory() int64 {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedMemory
	}
	return int64(bytes)
}
