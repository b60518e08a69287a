package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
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

// Discard notes that segments are obsolete. They stay readable until Purge or the next open, and perhaps longer.
func (b *Batch) Discard(d Obsolete) { b.Set(d.mark(), nil) }

// file names the range of ids that a load reserved for one sstable.
func (d Obsolete) file() uint64 { return d.First.Group() / fileGroups }

// listObsolete returns what is marked, but for what Purge has already chosen to leave for later.
func (s *Store) listObsolete() (obsolete []Obsolete, err error) {
	err = s.Each(Prefix([]byte{obsoletePrefix}), func(key, value []byte) error {
		if len(key) != len(Obsolete{}.mark()) {
			return Damaged("the record %q of obsolete segments has the wrong length", key)
		}
		d := Obsolete{SegmentID(binary.BigEndian.Uint64(key[1:])), SegmentID(binary.BigEndian.Uint64(key[9:]))}
		if len(value) == 0 {
			obsolete = append(obsolete, d)
		} else {
			s.postponed.add(d.file(), d)
		}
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

// postponed has, by file, the obsolete segments that are not yet worth rewriting it for.
type postponed struct {
	mu     sync.Mutex
	byFile map[uint64][]Obsolete
}

func (p *postponed) add(file uint64, obsolete ...Obsolete) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byFile == nil {
		p.byFile = map[uint64][]Obsolete{}
	}
	p.byFile[file] = append(p.byFile[file], obsolete...)
}

func (p *postponed) take(file uint64) []Obsolete {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.byFile, file)
	return p.byFile[file]
}

func (p *postponed) files() []uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.byFile))
}

// Purge removes discarded segments and returns their space to the file system, where that pays.
func (s *Store) Purge(obsolete []Obsolete) error {
	slices.SortFunc(obsolete, byFirst)
	for len(obsolete) > 0 {
		n := 1
		for n < len(obsolete) && obsolete[n].file() == obsolete[0].file() {
			n++
		}
		if err := s.holderOf(obsolete[0].First).purgeFile(obsolete[0].file(), obsolete[:n]); err != nil {
			return err
		}
		obsolete = obsolete[n:]
	}
	return nil
}

func byFirst(a, b Obsolete) int {
	return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.End, b.End))
}

// purgeFile removes some fresh obsolete segments with those that were postponed, or else postpones them too. With no fresh ones it always removes.
func (s *Store) purgeFile(file uint64, fresh []Obsolete) (err error) {
	earlier := s.postponed.take(file)
	defer func() {
		if err != nil {
			s.postponed.add(file, earlier...)
		}
	}()
	all := slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(earlier, fresh)), byFirst))
	if len(all) == 0 {
		return nil
	}
	if len(fresh) == 0 || s.paysToRewrite(file, all) {
		return s.purgeNeighbours(all)
	}
	var marks Batch
	for _, d := range fresh {
		marks.Set(d.mark(), []byte{1})
	}
	if _, err = s.Submit(&marks); err == nil {
		s.postponed.add(file, all...)
	}
	return err
}

// Removing segments rewrites the live ones of their file. So that an update of one column does not rewrite all,
// a file waits until a quarter of it is obsolete, unless so little is live that it costs no more than the syncs.
const (
	liveBytesPerObsolete = 3
	cheapRewriteBytes    = 1 << 20
)

func (s *Store) paysToRewrite(file uint64, obsolete []Obsolete) bool {
	var total, dead uint64
	err := s.use(func() (err error) {
		total, err = s.db.EstimateDiskUsage(Segment(file*fileGroups, 0).key(), Segment((file+1)*fileGroups, 0).key())
		for _, d := range disjoint(obsolete) {
			if err == nil && total > cheapRewriteBytes+(liveBytesPerObsolete+1)*dead {
				var bytes uint64
				bytes, err = s.db.EstimateDiskUsage(d.First.key(), d.End.key())
				dead += bytes
			}
		}
		return err
	})
	return err != nil || total <= cheapRewriteBytes+(liveBytesPerObsolete+1)*dead // the rewrite will report the error
}

// disjoint returns sorted ranges without their overlaps.
func disjoint(obsolete []Obsolete) (ranges []Obsolete) {
	for _, d := range obsolete {
		if last := len(ranges) - 1; last >= 0 && d.First <= ranges[last].End {
			ranges[last].End = max(ranges[last].End, d.End)
		} else {
			ranges = append(ranges, d)
		}
	}
	return ranges
}

// purgeNeighbours ingests the tombstones. Flushed from the memtable they would share a file with
// records, and compacting that file would rewrite every segment that sorts in between.
func (s *Store) purgeNeighbours(obsolete []Obsolete) error {
	file, err := s.newTableFile(false)
	if err != nil {
		return err
	}
	var marks Batch
	for _, d := range obsolete {
		marks.Delete(d.mark())
	}
	ranges := disjoint(obsolete)
	for _, d := range ranges {
		_ = file.writer.DeleteRange(d.First.key(), d.End.key()) // the writer keeps its first error for Close
	}
	end := ranges[len(ranges)-1].End
	if err := s.ingest(file); err != nil {
		return err
	}
	err = s.write(func() error { return s.compact(context.Background(), Obsolete{obsolete[0].First, end}.span()) })
	if err != nil {
		return err
	}
	return s.Commit(&marks)
}

// Compact returns the space of all that Purge was given, of deleted records and of spent logs to the file system.
func (s *Store) Compact(ctx context.Context) error {
	for _, file := range s.postponed.files() {
		if err := cmp.Or(ctx.Err(), s.purgeFile(file, nil)); err != nil {
			return err
		}
	}
	return s.write(func() error {
		if err := s.flush(); err != nil {
			return err
		}
		err := s.compact(ctx, recordKeys)
		// A read that began before the compaction keeps the old files for a moment.
		for waited := time.Duration(0); waited < time.Second && s.db.Metrics().Table.ZombieCount > 0; waited += time.Millisecond {
			time.Sleep(time.Millisecond)
		}
		s.db.TestOnlyWaitForCleaning() // the only way to wait until the old files are gone
		return err
	})
}

// compact gives up if the store fails, since the scheduler then grants no more compactions, or if others keep failing
// ahead of it.
func (s *Store) compact(ctx context.Context, span Span) error {
	watched, stop := s.failures.watch(ctx)
	defer stop()
	go func() {
		select {
		case <-s.guard.failed:
			stop()
		case <-watched.Done():
		}
	}()
	err := s.db.Compact(watched, span.Start, span.End, false)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		err = context.Cause(watched)
	}
	return cmp.Or(s.Err(), s.dir.asDamage(err))
}

// flush empties the memtable and removes the logs that held it, which Pebble would do only later.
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
