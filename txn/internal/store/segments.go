package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
)

const (
	// fragmentBytes bounds a value, since Pebble's search for a flipped bit is quadratic in a block's size.
	fragmentBytes = 64 << 10
	fileBytes     = 32 << 20
	// fileGroups ids are reserved for each file, so that the files of concurrent loads never overlap.
	fileGroups = 1 << 10
	slotBits   = 17
)

// MaxSlots is the most segments in a group.
const MaxSlots = 1<<slotBits - 1

// A SegmentID names one of the segments that were added together as a group.
type SegmentID uint64

// Segment returns the id of a group's segment.
func Segment(group uint64, slot int) SegmentID { return SegmentID(group<<slotBits | uint64(slot)) }

// Group and Slot undo Segment.
func (id SegmentID) Group() uint64 { return uint64(id >> slotBits) }
func (id SegmentID) Slot() int     { return int(id & MaxSlots) }

func (id SegmentID) key() []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 13), segmentPrefix), uint64(id))
}

func (id SegmentID) fragmentKey(at int) []byte {
	return binary.BigEndian.AppendUint32(id.key(), uint32(at/fragmentBytes))
}

// ReadSegment returns a segment of a known size, in new memory that is aligned for words.
func (s *Store) ReadSegment(id SegmentID, size int) ([]byte, error) {
	data := resource.Take[byte](nil, size)
	return data, s.ReadSegmentInto(data, id)
}

// ReadSegmentInto fills data, which has the segment's size.
func (s *Store) ReadSegmentInto(data []byte, id SegmentID) error {
	s = s.holderOf(id)
	size := len(data)
	return s.dir.asDamage(s.use(func() error {
		if size >= minDirectBytes && s.readDirectly(id, data) {
			return nil
		}
		return s.getFragments(data, id, 0, size)
	}))
}

// ReadSegmentAt fills data from an offset in a segment of some size.
func (s *Store) ReadSegmentAt(data []byte, id SegmentID, offset, size int) error {
	s = s.holderOf(id)
	return s.dir.asDamage(s.use(func() error { return s.getFragments(data, id, offset, size) }))
}

func (s *Store) getFragments(data []byte, id SegmentID, offset, size int) error {
	for at := offset - offset%fragmentBytes; len(data) > 0; at += fragmentBytes {
		fragment, closer, err := s.db.Get(id.fragmentKey(at))
		if errors.Is(err, pebble.ErrNotFound) {
			return Damaged("no sstable has the segment")
		} else if err != nil {
			return err
		}
		length := len(fragment)
		data = data[copy(data, fragment[min(max(offset-at, 0), length):]):]
		if err := closer.Close(); err != nil {
			return err
		}
		if length != min(fragmentBytes, size-at) {
			return Damaged("the segment has the wrong length")
		}
	}
	return nil
}

// A Loader writes segments straight to files that Pebble adopts whole. They count as obsolete, so the
// next open removes them, until a batch keeps them. A Loader is safe for concurrent use.
type Loader struct {
	store *Store
	paged bool

	mu       sync.Mutex
	file     *tableFile // nil between files
	next     uint64     // the id of the next group, from the file's reserved range
	reserved []Obsolete
	err      error
	// ingesting will have the outcome for the last full file, which is synced and adopted in the background.
	ingesting chan error
}

// NewLoader returns a loader that has written nothing.
func (s *Store) NewLoader() *Loader { return &Loader{store: s} }

// Add writes a group of segments and returns its id, which NewID never returns. Segment i gets
// slot i, and can be read after Finish.
func (l *Loader) Add(segments [][]byte) (group uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		group, l.err = l.add(segments)
	}
	if l.err == nil && (l.file.bytes >= fileBytes || l.next%fileGroups == 0) && l.awaitIngest() == nil {
		outcome, full := make(chan error, 1), l.file
		l.file, l.ingesting = nil, outcome
		go func() {
			var err error
			defer func() { outcome <- err }()
			defer resource.Recover(&err)
			err = l.store.ingest(full)
		}()
	}
	return group, l.err
}

// awaitIngest returns the loader's error once nothing is in the background.
func (l *Loader) awaitIngest() error {
	if l.ingesting != nil {
		l.err, l.ingesting = cmp.Or(l.err, <-l.ingesting), nil
	}
	return l.err
}

func (l *Loader) add(segments [][]byte) (group uint64, err error) {
	if l.file == nil {
		if err := l.startFile(); err != nil {
			return 0, err
		}
	}
	group = l.next
	l.next++
	for slot, data := range segments {
		if err := l.file.add(Segment(group, slot), data); err != nil {
			return 0, err
		}
	}
	return group, nil
}

func (l *Loader) startFile() error {
	store, err := l.store.forLoads()
	if err != nil {
		return err
	}
	if store != l.store { // only before the first file, when nothing reads it in the background
		l.store = store
	}
	l.next = (l.store.lastID.Add(2*fileGroups) - fileGroups) / fileGroups * fileGroups
	obsolete := Obsolete{Segment(l.next, 0), Segment(l.next+fileGroups, 0)}
	var mark Batch
	mark.Discard(obsolete)
	marked, err := l.store.Submit(&mark)
	if err != nil {
		return err
	}
	l.reserved = append(l.reserved, obsolete)
	if l.file, err = l.store.newTableFile(l.paged); err == nil {
		l.file.marked = marked
	}
	return err
}

// Finish follows the last Add, and makes all segments readable.
func (l *Loader) Finish() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.awaitIngest() == nil && l.file != nil {
		l.err = l.store.ingest(l.file)
		l.file = nil
	}
	return l.err
}

// Abandon ends the load, finished or not, and returns what there is to purge.
func (l *Loader) Abandon() []Obsolete {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.awaitIngest() // what it has adopted is obsolete too
	if l.file != nil {
		_ = l.file.writer.Close() // the file is unwanted, whole or not
		l.store.removeScratch(l.file.path)
	}
	obsolete := l.reserved
	l.file, l.reserved, l.err = nil, nil, errors.New("the load was abandoned")
	return obsolete
}

// Keep makes the segments of a finished load outlive the process.
func (b *Batch) Keep(l *Loader) {
	for _, obsolete := range l.reserved {
		b.Delete(obsolete.mark())
	}
}

// A tableFile is an sstable in the making. An error in writing it does not fail the store.
type tableFile struct {
	path   string
	writer *sstable.Writer
	bytes  int
	marked *Receipt // of the record that calls its contents obsolete, if they are
}

func (s *Store) newTableFile(paged bool) (f *tableFile, err error) {
	f = new(tableFile)
	err = s.use(func() error {
		if f.path, err = s.dir.scratch(s.NewID()); err != nil {
			return err
		}
		file, err := s.dir.create(f.path)
		if err != nil {
			return err
		}
		// Writing back early keeps the last sync short, and with it those of concurrent commits.
		file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 1 << 20})
		options := s.options.MakeWriterOptions(0, s.db.TableFormat())
		if paged {
			options.BlockSize, options.IndexBlockSize = pageBlockBytes, pageBlockBytes
		}
		f.writer = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *tableFile) add(id SegmentID, data []byte) error {
	for at := 0; at < len(data); at += fragmentBytes {
		if err := f.writer.Set(id.fragmentKey(at), data[at:min(at+fragmentBytes, len(data))]); err != nil {
			return err
		}
	}
	f.bytes += len(data)
	return nil
}

func (s *Store) ingest(f *tableFile) error {
	err := f.writer.Close()
	if f.marked != nil {
		err = cmp.Or(err, f.marked.Wait())
	}
	if err == nil {
		err = s.write(func() error {
			s.changingFiles <- struct{}{}
			defer func() { <-s.changingFiles }()
			return s.db.Ingest(context.Background(), []string{f.path})
		})
	}
	s.removeScratch(f.path) // Pebble leaves it after an error, and if it has no keys
	return err
}

// removeScratch leaves to the next open what it cannot remove.
func (s *Store) removeScratch(path string) {
	_ = s.use(func() error { return s.dir.fs.RemoveAll(path) })
}
