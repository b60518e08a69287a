package resource

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages makes the first touch of a large buffer, and random access to it, several times cheaper.
// It takes in the huge pages at both ends, which could else be half of the buffer. Go maps its heap in
// aligned pieces that are larger, so they are part of that.
func adviseHugePages(buffer []byte) {
	start := uintptr(unsafe.Pointer(&buffer[0]))
	advise(start&^(hugePageBytes-1), (start+uintptr(len(buffer))+hugePageBytes-1)&^(hugePageBytes-1), unix.MADV_HUGEPAGE)
}

// releasePages takes a dead buffer out of the resident set now, rather than after a collection.
// It applies to the pages that lie wholly within it.
func releasePages(buffer []byte) {
	start, page := uintptr(unsafe.Pointer(&buffer[0])), uintptr(os.Getpagesize())
	advise((start+page-1)&^(page-1), (start+uintptr(len(buffer)))&^(page-1), unix.MADV_DONTNEED)
	runtime.KeepAlive(buffer) // or the pages might be another's by now
}

func advise(start, end, advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, advice) // only a hint
}
