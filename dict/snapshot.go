package dict

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
)

// Snapshot returns an immutable view of the first length entries, as VARCHAR.
// It loads them if they are not in memory.
func (d *Dict) Snapshot(length int) (column.Dictionary, error) {
	r, t, err := d.loadUpTo(length)
	if err != nil {
		return nil, err
	}
	return r.snapshot(t, length), nil
}

// Latest is Snapshot for all the entries.
func (d *Dict) Latest() (column.Dictionary, error) {
	r, err := d.load()
	if err != nil {
		return nil, err
	}
	t := r.table.Load()
	return r.snapshot(t, len(t.spans)), nil
}

func (r *resident) snapshot(t *table, length int) *snapshot {
	if s := r.recent.Load(); s != nil && s.entries.Len == length {
		return s
	}
	s := &snapshot{resident: r}
	column.Wrap(&s.entries, column.Varchar, slices.Clip(t.spans[:length]))
	if length > 0 {
		s.entries.Heap = slices.Clip(t.heap[:t.spans[length-1].End()])
	}
	r.recent.Store(s)
	return s
}

// loadUpTo returns a table that has at least length entries.
func (d *Dict) loadUpTo(length int) (*resident, *table, error) {
	r, err := d.load()
	if err != nil {
		return nil, nil, err
	}
	t := r.table.Load()
	if length < 0 || length > len(t.spans) {
		return nil, nil, fmt.Errorf("%w: %d entries are needed, and it has %d", ErrDamaged, length, len(t.spans))
	}
	return r, t, nil
}

type snapshot struct {
	resident *resident
	entries  column.Vector
	ranked   sync.Once
	ranks    []uint32
}

func (s *snapshot) ID() column.DictionaryID { return s.resident.id }
func (s *snapshot) Entries() *column.Vector { return &s.entries }
func (s *snapshot) Unique() bool            { return true }

func (s *snapshot) Lookup(value []byte) (uint32, bool) {
	if code := s.resident.find(value); code < uint32(s.entries.Len) {
		return code, true
	}
	return 0, false
}

func (s *snapshot) Ranks() []uint32 {
	s.ranked.Do(func() { s.ranks = s.resident.ranksOf(s.entries.Len) })
	return s.ranks
}
