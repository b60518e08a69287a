package resource

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages makes the first touch of a large buffer, and random access to it, several times cheaper.
func adviseHugePages(buffer []byte) { advise(buffer, unix.MADV_HUGEPAGE) }

// releasePages takes a dead buffer out of the resident set now, rather than after a collection.
func releasePages(buffer []byte) { advise(buffer, unix.MADV_DONTNEED) }

// advise applies to the pages that lie wholly within a buffer.
func advise(buffer []byte, advice int) {
	page := os.Getpagesize()
	buffer = buffer[-uintptr(unsafe.Pointer(&buffer[0]))&uintptr(page-1):]
	_ = unix.Madvise(buffer[:len(buffer)/page*page], advice) // only a hint
}
