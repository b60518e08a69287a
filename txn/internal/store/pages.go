package store

import (
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A page is a small segment that is read at random, and whose size nobody keeps.

// pageBlockBytes gives each page a block of its own, and keeps the blocks of the sstable's index small.
const pageBlockBytes = 4 << 10

// NewPageLoader returns a loader for pages.
func (s *Store) NewPageLoader() *Loader { return &Loader{store: s, paged: true} }

// AppendPage appends a page. Its reader must check the length, since a lost fragment looks like the end.
func (s *Store) AppendPage(dst []byte, id SegmentID) ([]byte, error) {
	err := s.use(func() error {
		for at, length := 0, fragmentBytes; length == fragmentBytes; at += length {
			fragment, closer, err := s.db.Get(id.fragmentKey(at))
			switch missing := errors.Is(err, pebble.ErrNotFound); {
			case missing && at == 0:
				return Damaged("no sstable has the page")
			case missing:
				return nil
			case err != nil:
				return err
			}
			dst, length = append(dst, fragment...), len(fragment)
			if err := closer.Close(); err != nil {
				return err
			}
		}
		return nil
	})
	return dst, s.dir.asDamage(err)
}

// WholeGroups returns all segments of some groups as obsolete, in few ranges.
func WholeGroups(groups []uint64) (obsolete []Obsolete) {
	for _, group := range slices.Sorted(slices.Values(groups)) {
		whole, last := WholeGroup(group), len(obsolete)-1
		if last >= 0 && obsolete[last].End == whole.First && group%fileGroups != 0 {
			obsolete[last].End = whole.End
		} else {
			obsolete = append(obsolete, whole)
		}
	}
	return obsolete
}
