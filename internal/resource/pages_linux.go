package resource

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Huge pages make the first touch of a large buffer, and random access to it, several times cheaper. But the
// advice to use them sticks to addresses, which Go will give to the host's objects next. So it covers only
// whole huge pages within our own buffers, and is taken back when we are done with them.

// mayAdvise holds where the kernel gives huge pages only on request. There MADV_NOHUGEPAGE restores the default.
var mayAdvise = sync.OnceValue(func() bool {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // without the file there are none
	return bytes.Contains(mode, []byte("[madvise]")) && !slices.Contains(strings.Split(os.Getenv("GODEBUG"), ","), "disablethp=1")
})

type pageRange struct{ start, end uintptr }

func pagesWithin(buffer []byte, pageBytes uintptr) pageRange {
	start := uintptr(unsafe.Pointer(&buffer[0]))
	return pageRange{(start + pageBytes - 1) &^ (pageBytes - 1), (start + uintptr(len(buffer))) &^ (pageBytes - 1)}
}

func (r pageRange) advise(advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, advice) // only a hint
}

var advised = struct {
	sync.Mutex
	ranges map[*pageRange]struct{}
}{ranges: map[*pageRange]struct{}{}}

// adviseHugePages lasts until the buffer, which is a whole allocation, is collected, or until WithdrawAdvice.
func adviseHugePages(buffer []byte) {
	r := new(pagesWithin(buffer, hugePageBytes))
	if r.start >= r.end || !mayAdvise() {
		return
	}
	advised.Lock()
	defer advised.Unlock()
	r.advise(unix.MADV_HUGEPAGE)
	advised.ranges[r] = struct{}{}
	runtime.AddCleanup(&buffer[0], func(r *pageRange) {
		advised.Lock()
		defer advised.Unlock()
		withdraw(r)
	}, r)
}

func withdraw(r *pageRange) {
	if _, ok := advised.ranges[r]; ok {
		r.advise(unix.MADV_NOHUGEPAGE)
		delete(advised.ranges, r)
	}
}

// WithdrawAdvice leaves no memory of the process marked for huge pages. Buffers keep those that they have.
func WithdrawAdvice() {
	advised.Lock()
	defer advised.Unlock()
	for r := range advised.ranges {
		withdraw(r)
	}
}

// populateHugePages gives a buffer its huge pages now, and leaves no advice behind.
func populateHugePages(buffer []byte) {
	if r := pagesWithin(buffer, hugePageBytes); r.start < r.end && mayAdvise() {
		r.advise(unix.MADV_HUGEPAGE)
		r.advise(unix.MADV_POPULATE_WRITE)
		r.advise(unix.MADV_NOHUGEPAGE)
	}
	runtime.KeepAlive(buffer)
}

// releasePages takes a dead buffer out of the resident set now, rather than after a collection.
func releasePages(buffer []byte) {
	pagesWithin(buffer, uintptr(os.Getpagesize())).advise(unix.MADV_DONTNEED)
	runtime.KeepAlive(buffer) // or the pages might be another's by now
}
