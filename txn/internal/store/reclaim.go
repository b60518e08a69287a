package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// Obsolete is the segments from First up to End, all from one file of a load, which are to be removed.
type Obsolete struct{ First, End SegmentID }

// WholeGroup returns all segments of a group as obsolete.
func WholeGroup(group uint64) Obsolete { return Obsolete{Segment(group, 0), Segment(group+1, 0)} }

func (d Obsolete) span() Span { return Span{d.First.key(), d.End.key()} }

func (d Obsolete) mark() []byte {
	key := binary.BigEndian.AppendUint64([]byte{obsoletePrefix}, uint64(d.First))
	return binary.BigEndian.AppendUint64(key, uint64(d.End))
}

// Discard notes that segments are obsolete. They stay readable until Purge or the next open.
func (b *Batch) Discard(d Obsolete) { b.Set(d.mark(), nil) }

func (s *Store) listObsolete() (obsolete []Obsolete, err error) {
	err = s.Each(Prefix([]byte{obsoletePrefix}), func(key, _ []byte) error {
		if len(key) != len(Obsolete{}.mark()) {
			return Damaged("the record %q of obsolete segments has the wrong length", key)
		}
		obsolete = append(obsolete, Obsolete{SegmentID(binary.BigEndian.Uint64(key[1:])), SegmentID(binary.BigEndian.Uint64(key[9:]))})
		return nil
	})
	return obsolete, err
}

// Recover ends the opening of a store, once its user has read the records and found them sound. Until
// then no file has changed. It removes what a crash left behind.
func (s *Store) Recover() error {
	if s.torn != nil {
		s.logger.Warn(s.torn.String(), "file", s.torn.File, "offset", s.torn.Offset)
	}
	if s.readOnly {
		return nil
	}
	obsolete, err := s.listObsolete()
	if err == nil {
		err = s.lock.complete()
	}
	if err != nil {
		return err
	}
	s.recovered = true
	if err := s.dir.clearScratch(); err != nil {
		return err
	}
	// Segments that cannot be purged, for a full disk or a damaged neighbour, must not lock the user out.
	if err := s.Purge(obsolete); err != nil {
		s.onFailure("removing obsolete segments", err)
	}
	return s.Err()
}

// Purge removes discarded segments and returns their space to the file system.
func (s *Store) Purge(obsolete []Obsolete) error {
	slices.SortFunc(obsolete, func(a, b Obsolete) int { return cmp.Compare(a.First, b.First) })
	for len(obsolete) > 0 {
		n := 1
		for n < len(obsolete) && obsolete[n].First.group()/fileGroups == obsolete[0].First.group()/fileGroups {
			n++
		}
		if err := s.holderOf(obsolete[0].First).purgeNeighbours(obsolete[:n]); err != nil {
			return err
		}
		obsolete = obsolete[n:]
	}
	return nil
}

// purgeNeighbours ingests the tombstones. Flushed from the memtable they would share a file with
// records, and compacting that file would rewrite every segment that sorts in between.
func (s *Store) purgeNeighbours(obsolete []Obsolete) error {
	file, err := s.newTableFile()
	if err != nil {
		return err
	}
	var marks Batch
	var end SegmentID
	for _, d := range obsolete {
		if d.End > end {
			// The writer keeps its first error for Close.
			_ = file.writer.DeleteRange(max(d.First, end).key(), d.End.key())
			end = d.End
		}
		marks.Delete(d.mark())
	}
	if err := s.ingest(file); err != nil {
		return err
	}
	err = s.write(func() error { return s.db.Compact(context.Background(), obsolete[0].First.key(), end.key(), false) })
	if err != nil {
		return err
	}
	return s.Commit(&marks)
}

// Compact returns the space of deleted records, and of spent logs, to the file system.
func (s *Store) Compact(ctx context.Context) error {
	return s.write(func() error {
		if err := s.flush(); err != nil {
			return err
		}
		err := s.db.Compact(ctx, recordKeys.Start, recordKeys.End, false)
		s.db.TestOnlyWaitForCleaning() // the only way to wait until the old files are gone
		return err
	})
}

// flush empties the memtable and removes the logs that held it, which Pebble would keep for reuse.
func (s *Store) flush() error {
	s.changingFiles <- struct{}{}
	defer func() { <-s.changingFiles }()
	names, err := s.dir.list()
	if err != nil {
		return err
	}
	if err := s.db.Flush(); err != nil {
		return err
	}
	s.removeLogs(names)
	return nil
}

func (s *Store) removeLogs(names []string) {
	for _, name := range names {
		if logFiles.has(name) {
			_ = s.guard.Remove(s.dir.join(name)) // Pebble may have been faster
		}
	}
}
