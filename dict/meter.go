package dict

import (
	"sync"

	"github.com/cairn/cairn/internal/resource"
)

// A meter charges an account for a dictionary's memory. The buffers cannot come from the pool, which would do the
// charging, since a snapshot may use them after the dictionary is gone.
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
	translationMemory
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
