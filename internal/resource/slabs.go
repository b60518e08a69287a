package resource

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	slabBytes = 16 << 20
	// Smaller buffers share pages anyway, and larger ones would waste the ends of slabs.
	minSlabbedBytes = 4 << 10
	maxSlabbedBytes = hugePageBytes
)

// Slabs cuts long-lived buffers from huge pages, whose first touch costs a seventh of that of small
// ones. A slab is collected with the last buffer in it, so a budget bounds how many there are, and past
// that buffers come from the Go heap one by one. So do those of a nil Slabs. It is safe for concurrent use.
type Slabs struct {
	budget *atomic.Int64

	mu    sync.Mutex
	spare []byte
	asked int
}

// NewSlabs returns slabs of which at most that many bytes are alive at once.
func NewSlabs(budget int64) *Slabs {
	s := &Slabs{budget: new(atomic.Int64)}
	s.budget.Store(budget)
	return s
}

// Take returns n zero bytes that are aligned for words.
func (s *Slabs) Take(n int) []byte {
	if s != nil && n >= minSlabbedBytes && n <= maxSlabbedBytes {
		if buffer := s.cut(n); buffer != nil {
			return buffer
		}
	}
	buffer := Take[byte](nil, n)
	if s != nil {
		WillFill(unsafe.Pointer(unsafe.SliceData(buffer)), n)
	}
	return buffer
}

func (s *Slabs) cut(n int) []byte {
	const cacheLine = 64
	s.mu.Lock()
	defer s.mu.Unlock()
	size := (n + cacheLine - 1) &^ (cacheLine - 1)
	if s.asked += size; size > len(s.spare) {
		if s.asked <= hugePageBytes || s.budget.Load() < slabBytes { // a small database gets no slab
			return nil
		}
		s.budget.Add(-slabBytes)
		s.spare = make([]byte, slabBytes)
		adviseHugePages(s.spare)
		runtime.AddCleanup(&s.spare[0], func(budget *atomic.Int64) { budget.Add(slabBytes) }, s.budget)
	}
	buffer := s.spare[:n:n]
	s.spare = s.spare[size:]
	return buffer
}
