package resource

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/cairn/cairn/internal/invariants"
)

// Buffers come in four sizes per power of two, so that rounding wastes at most a fifth.
const (
	minBufferBits = 8
	classesPerBit = 4
	hugePageBytes = 2 << 20
)

// slowAllocBytes is the size from which the runtime may take tens of milliseconds to clear a new buffer.
const slowAllocBytes = 16 << 20

// pools hold the idle buffers below largeBytes, by size class.
var pools [12 * classesPerBit]sync.Pool

func sizeClass(bytes int) (class, size int) {
	if bytes <= 1<<minBufferBits {
		return 0, 1 << minBufferBits
	}
	shift := bits.Len(uint(bytes-1)) - 3
	steps := (bytes-1)>>shift + 1
	return (shift+2-minBufferBits)*classesPerBit + steps - classesPerBit, steps << shift
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Alloc returns n elements with arbitrary contents, charged to a. T must hold no pointers and be
// at most 32 bytes long. A buffer that is never freed is collected like any other slice.
func Alloc[T any](a *Account, n int) []T { return alloc[T](a, n, nil) }

// AllocUnlessCancelled is Alloc, but may return nil once the account's work is cancelled. The runtime clears new
// memory in one go, which is slow for gigabytes, and a cancelled statement should not wait for that.
func AllocUnlessCancelled[T any](a *Account, n int) []T { return alloc[T](a, n, a.Context().Done()) }

func alloc[T any](a *Account, n int, cancelled <-chan struct{}) []T {
	class, size := sizeClass(n * sizeOf[T]())
	a.Charge(int64(size))
	var start *byte
	if size < largeBytes {
		start, _ = pools[class].Get().(*byte)
	} else {
		start = unsafe.SliceData(idle.take(size))
	}
	switch {
	case start != nil:
	case cancelled == nil || size < slowAllocBytes:
		start = newBuffer(size)
	default:
		if start = awaitBuffer(size, cancelled); start == nil {
			a.Release(int64(size))
			return nil
		}
	}
	invariants.Poison(unsafe.Slice(start, size))
	return unsafe.Slice((*T)(unsafe.Pointer(start)), size/sizeOf[T]())[:n]
}

func newBuffer(size int) *byte {
	buffer := Cast[byte](make([]uint64, size/8))
	if size >= hugePageBytes {
		adviseHugePages(buffer)
	}
	return &buffer[0]
}

// awaitBuffer runs newBuffer on another goroutine. If it is cancelled first it returns nil, and the buffer is
// left to the garbage collector.
func awaitBuffer(size int, cancelled <-chan struct{}) *byte {
	select {
	case <-cancelled:
		return nil
	default:
	}
	made := make(chan *byte, 1)
	go func() { made <- newBuffer(size) }()
	select {
	case start := <-made:
		return start
	case <-cancelled:
		return nil
	}
}

// AllocZeroed is Alloc with the elements cleared.
func AllocZeroed[T any](a *Account, n int) []T {
	buffer := Alloc[T](a, n)
	clear(buffer)
	return buffer
}

// Free gives back a buffer from Alloc, whose start and capacity must be unchanged. It ignores nil.
func Free[T any](a *Account, buffer []T) {
	if cap(buffer) == 0 {
		return
	}
	class, size := sizeClass(cap(buffer) * sizeOf[T]())
	a.Release(int64(size))
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(buffer)))
	invariants.Poison(unsafe.Slice(start, size))
	if size < largeBytes {
		pools[class].Put(start)
	} else {
		idle.put(unsafe.Slice(start, size), a.rootLimit())
	}
}

// Grow lengthens a buffer from Alloc, or nil, to n elements. The new ones have arbitrary contents.
func Grow[T any](a *Account, buffer []T, n int) []T {
	if n <= cap(buffer) {
		return buffer[:max(n, len(buffer))]
	}
	grown := Alloc[T](a, max(n, 2*cap(buffer)))[:n]
	copy(grown, buffer)
	Free(a, buffer)
	return grown
}

// GrowFilled is Grow with the new elements set to fill.
func GrowFilled[T any](a *Account, buffer []T, n int, fill T) []T {
	old := len(buffer)
	buffer = Grow(a, buffer, n)
	Fill(buffer[old:], fill)
	return buffer
}

// Fill sets every element to value.
func Fill[T any](buffer []T, value T) {
	if len(buffer) == 0 {
		return
	}
	buffer[0] = value
	for done := 1; done < len(buffer); {
		done += copy(buffer[done:], buffer[:min(done, 4096)])
	}
}

// WillFill says that all of a new allocation is about to be written, so that it may take fewer page faults.
func WillFill(start unsafe.Pointer, bytes int) {
	if bytes >= hugePageBytes {
		populateHugePages(unsafe.Slice((*byte)(start), bytes))
	}
}

// Cast views the memory of a pointer-free slice as elements of another pointer-free type.
func Cast[To, From any](s []From) []To {
	n := len(s) * sizeOf[From]() / sizeOf[To]()
	if n == 0 {
		return nil // there may be no room for even one element, and the race detector checks the pointer
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}
