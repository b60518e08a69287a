package store

import (
	"context"
	"path/filepath"
	"testing"
)

func TestPurgeWaitsUntilAFileIsWorthRewriting(t *testing.T) {
	const segments, size = 32, 256 << 10
	path := filepath.Join(t.TempDir(), "db")
	reopen := func() *Store {
		s, err := Open(path, Options{})
		must(t, err)
		must(t, s.Recover())
		return s
	}
	s, group := reopen(), make([][]byte, segments)
	for i := range group {
		group[i] = make([]byte, size)
	}
	loader := s.NewLoader()
	id, err := loader.Add(group)
	must(t, err)
	must(t, loader.Finish())
	var b Batch
	b.Keep(loader)
	must(t, s.Commit(&b))
	purge := func(first, end int) {
		b.Reset()
		obsolete := Obsolete{Segment(id, first), Segment(id, end)}
		b.Discard(obsolete)
		must(t, s.Commit(&b))
		must(t, s.Purge([]Obsolete{obsolete}))
	}
	wantFirstStored := func(want int) {
		t.Helper()
		for slot := range segments {
			// ReadSegment could find a purged segment in the old file, which Pebble deletes in its own time.
			if err := s.ReadSegmentAt(make([]byte, 1), Segment(id, slot), 0, size); (err == nil) != (slot >= want) {
				t.Fatalf("reading segment %d gives %v, and the first should be %d", slot, err, want)
			}
		}
	}
	purge(0, 4)
	wantFirstStored(0)
	must(t, s.Close())
	s = reopen()
	wantFirstStored(0)
	purge(4, 9)
	wantFirstStored(9)
	purge(9, 10)
	wantFirstStored(9)
	must(t, s.Compact(context.Background()))
	wantFirstStored(10)
	must(t, s.Close())
}
