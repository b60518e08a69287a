package resource

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages makes the first touch of a large buffer, and random access to it, several times cheaper.
func adviseHugePages(buffer []byte) {
	toPageStart := -uintptr(unsafe.Pointer(&buffer[0])) & uintptr(os.Getpagesize()-1)
	_ = unix.Madvise(buffer[toPageStart:], unix.MADV_HUGEPAGE) // only a hint
}
