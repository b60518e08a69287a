package store

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// A spillStore takes the segments of temporary tables where the store itself is read-only. It lies in the
// system's directory for temporary files, from its first use until the store closes.
type spillStore struct {
	mu    sync.Mutex
	store atomic.Pointer[Store]
	// Groups above storedIDs are its own.
	storedIDs uint64
}

// forLoads returns the store to which new segments go.
func (s *Store) forLoads() (_ *Store, err error) {
	if !s.readOnly {
		return s, nil
	}
	s.spill.mu.Lock()
	defer s.spill.mu.Unlock()
	if s.spill.store.Load() == nil {
		err = s.use(s.openSpill)
	}
	return s.spill.store.Load(), err
}

func (s *Store) openSpill() error {
	path, err := os.MkdirTemp("", "cairn-temp-*")
	if err != nil {
		return err
	}
	spill, err := Open(path, Options{Memory: s.memory, Logger: s.logger, OnFailure: s.onFailure, MaxOpenFiles: MinOpenFiles})
	if err != nil {
		return errors.Join(err, os.RemoveAll(path))
	}
	spill.lastID = s.lastID
	s.spill.store.Store(spill)
	return nil
}

// holderOf returns the store that has a segment.
func (s *Store) holderOf(id SegmentID) *Store {
	if spill := s.spill.store.Load(); spill != nil && id.Group() > s.spill.storedIDs {
		return spill
	}
	return s
}

func (s *spillStore) close() error {
	spill := s.store.Load()
	if spill == nil {
		return nil
	}
	_ = spill.Close() // nothing in it is needed any more
	return os.RemoveAll(spill.dir.path)
}
