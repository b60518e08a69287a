package store

import (
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A serialScheduler lets Pebble run one compaction at a time. Pebble's own scheduler has a goroutine that
// wakes ten times a second, and that a failed pebble.Open never stops. It is also its own grant.
type serialScheduler struct {
	db pebble.DBForCompaction
	// Once the guard has failed, Pebble believes in files that were never written, and would try to compact them for ever.
	guard    *guard
	failures *compactionFailures

	// granting is held for reading during calls into db, none of which may follow Unregister.
	granting sync.RWMutex
	stopped  bool

	mu      sync.Mutex
	running bool
	refused bool // since the last release
}

func (s *serialScheduler) Register(_ int, db pebble.DBForCompaction) { s.db = db }

func (s *serialScheduler) Unregister() {
	s.granting.Lock()
	defer s.granting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}

func (s *serialScheduler) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running || s.stopped || s.guard.err() != nil {
		s.refused = true
		return false, nil
	}
	s.running = true
	return true, s
}

// Done keeps the grant for a while if compactions keep failing.
func (s *serialScheduler) Done() {
	if delay := s.failures.retryDelay(); delay > 0 {
		time.AfterFunc(delay, s.handOn)
	} else {
		s.handOn()
	}
}

// handOn gives the grant to a compaction that is waiting, or else gives it up.
func (s *serialScheduler) handOn() {
	s.granting.RLock()
	defer s.granting.RUnlock()
	for {
		if !s.stopped && s.guard.err() == nil {
			if waiting, _ := s.db.GetWaitingCompaction(); waiting && s.db.Schedule(s) {
				return
			}
		}
		if s.release() {
			return
		}
	}
}

// release gives the grant up, unless a compaction was refused since the last call, and so may have begun to wait.
func (s *serialScheduler) release() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.refused = s.refused, false
	return !s.running
}

func (*serialScheduler) UpdateGetAllowedWithoutPermission()                {}
func (*serialScheduler) Started()                                          {}
func (*serialScheduler) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*serialScheduler) CumulativeStats(pebble.CompactionGrantHandleStats) {}
