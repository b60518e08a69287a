//go:build unix

package store

import (
	"math"

	"golang.org/x/sys/unix"
)

func processFileLimit() int {
	limit := unix.Rlimit{Cur: math.MaxInt32}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it fails only for a bad argument
	return int(min(limit.Cur, math.MaxInt32))
}
