package txn

import (
	"container/list"
	"sync"
	"time"
)

// snapshotTimes has the times at which the open transactions took their snapshots, oldest first.
type snapshotTimes struct {
	mu    sync.Mutex
	times list.List
}

func (s *snapshotTimes) add() *list.Element {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.times.PushBack(time.Now())
}

func (s *snapshotTimes) remove(taken *list.Element) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.times.Remove(taken)
}

// OldestSnapshot returns how long the oldest transaction has been open, or zero if there is none.
func (db *DB) OldestSnapshot() time.Duration {
	s := &db.snapshotTimes
	s.mu.Lock()
	defer s.mu.Unlock()
	if oldest := s.times.Front(); oldest != nil {
		return time.Since(oldest.Value.(time.Time))
	}
	return 0
}
