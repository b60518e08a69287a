package dict

import (
	"sync"

	"github.com/cairn/cairn/internal/resource"
)

// Snapshots outlive any owner, so a dictionary's buffers are left to the
// collector and never return to the pool. A meter does the accounting instead.
type meter struct {
	mu      sync.Mutex
	account *resource.Account
	bytes   [memoryUses]int64
	closed  bool
}

type memoryUse int

const (
	entryMemory memoryUse = iota
	rankMemory
	encodingMemory
	memoryUses
)

func (m *meter) set(use memoryUse, bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.account.Release(m.bytes[use])
		m.account.Charge(bytes)
		m.bytes[use] = bytes
	}
}

func (m *meter) total() (bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.bytes {
		bytes += b
	}
	return bytes
}

// close releases everything, and ignores what old snapshots build later.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.bytes {
		m.account.Release(b)
	}
	m.bytes, m.closed = [memoryUses]int64{}, true
}
