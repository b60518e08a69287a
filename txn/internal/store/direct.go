package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// minDirectBytes is the size of segment from which a direct read repays opening the file.
const minDirectBytes = 16 << 10

// directReads takes segments straight from their sstables, through buffers that are used again.
// Pebble's Get puts every block in new memory, whose page faults cost more than the read itself.
//
// A segment's keys are written once, so any file that has them has the right bytes. But Pebble may
// replace a file at any time, so whatever is not found here must be asked of Get.
type directReads struct {
	// tables has those that end in segments, by their last key. It is listed again after a miss.
	tables atomic.Pointer[[]pebble.SSTableInfo]
	// metDamage ends direct reads. Only Get is spared Pebble's slow search for the flipped bit.
	metDamage atomic.Bool
	// deviceReads counts the reads that took too long to have come from the system's cache.
	deviceReads atomic.Int64

	// idle is no sync.Pool, because under cgo a reader's buffers are C memory, which must be released.
	mu   sync.Mutex
	idle []*tableReader
}

// maxIdleReaders bounds what a burst of queries leaves behind, at about 300 KiB a reader.
const maxIdleReaders = 32

func (d *directReads) take() (r *tableReader) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idle) - 1; last >= 0 {
		r, d.idle = d.idle[last], d.idle[:last]
		return r
	}
	r = &tableReader{deviceReads: &d.deviceReads}
	r.buffers.Init(4)
	return r
}

func (d *directReads) put(r *tableReader) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) < maxIdleReaders {
		d.idle = append(d.idle, r)
	} else {
		r.buffers.Release()
	}
}

// release follows the last read.
func (d *directReads) release() {
	for _, r := range d.idle {
		r.buffers.Release()
	}
	d.idle = nil
}

// A tableReader serves one goroutine. It holds its file open only while it reads, so that space can return.
type tableReader struct {
	vfs.File
	path    string
	parsed  *sstable.Reader
	buffers block.BufferPool

	deviceReads *atomic.Int64
}

// Close is called by the parsed reader, which does not own the file.
func (*tableReader) Close() error { return nil }

var errMoved = errors.New("the segment is not in the file where it was expected")

// readDirectly reports whether it has filled data.
func (s *Store) readDirectly(id SegmentID, data []byte) bool {
	return s.directly(func(r *tableReader, tables []pebble.SSTableInfo) (err error) {
		for at := 0; at < len(data) && err == nil; {
			err = s.inTableWith(r, tables, id.fragmentKey(at), func(*pebble.SSTableInfo) (found bool, err error) {
				start := at
				at, err = r.readFragments(id, data, at)
				return at > start, err
			})
		}
		return err
	})
}

// directly gives some work a reader and the list of tables, and reports whether it has succeeded.
func (s *Store) directly(work func(*tableReader, []pebble.SSTableInfo) error) bool {
	if s.direct.metDamage.Load() {
		return false
	}
	var err error
	tables := s.direct.tables.Load()
	if tables == nil {
		if tables, err = s.listTables(); err != nil {
			return false
		}
		s.direct.tables.Store(tables)
	}
	r := s.direct.take()
	defer s.direct.put(r)
	if err = work(r, *tables); pebble.IsCorruptionError(err) {
		s.direct.metDamage.Store(true)
	}
	if err != nil {
		r.path = ""
		s.direct.tables.CompareAndSwap(tables, nil)
	}
	return err == nil
}

func (s *Store) listTables() (*[]pebble.SSTableInfo, error) {
	levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(segmentKeys.Start, segmentKeys.End))
	tables := slices.Concat(levels...)
	slices.SortFunc(tables, func(a, b pebble.SSTableInfo) int { return bytes.Compare(a.Largest.UserKey, b.Largest.UserKey) })
	return &tables, err
}

// inTableWith opens each table whose range has a key, until use has found it there.
func (s *Store) inTableWith(r *tableReader, tables []pebble.SSTableInfo, key []byte, use func(*pebble.SSTableInfo) (found bool, _ error)) (err error) {
	first, _ := slices.BinarySearchFunc(tables, key, func(t pebble.SSTableInfo, key []byte) int { return bytes.Compare(t.Largest.UserKey, key) })
	for i := first; i < len(tables); i++ {
		if bytes.Compare(tables[i].Smallest.UserKey, key) > 0 {
			continue
		}
		path, found := s.dir.join(sstableFiles.name(uint64(tables[i].BackingSSTNum))), false
		if r.File, err = s.dir.fs.Open(path); err != nil {
			return err
		}
		if err = s.parse(r, path); err == nil {
			found, err = use(&tables[i])
		}
		if err = cmp.Or(err, r.File.Close()); err != nil || found {
			return err
		}
	}
	return errMoved
}

// parse reads the file's footer, unless the reader was last used on it.
func (s *Store) parse(r *tableReader, path string) error {
	if r.path == path {
		return nil
	}
	readable, err := sstable.NewSimpleReadable(r)
	if err != nil {
		return err
	}
	if r.parsed, err = sstable.NewReader(context.Background(), readable, s.options.MakeReaderOptions()); err == nil {
		r.path = path
	}
	return err
}

// readFragments reads those from at on that the open table has, and returns where they end.
func (r *tableReader) readFragments(id SegmentID, data []byte, at int) (end int, err error) {
	fragments, err := r.parsed.NewPointIter(context.Background(), sstable.IterOptions{Env: sstable.ReadEnv{Block: block.ReadEnv{BufferPool: &r.buffers}}})
	if err != nil {
		return at, err
	}
	defer func() { err = cmp.Or(err, fragments.Close()) }()
	for fragment := fragments.SeekGE(id.fragmentKey(at), 0); fragment != nil && bytes.Equal(fragment.K.UserKey, id.fragmentKey(at)); fragment = fragments.Next() {
		value, _, err := fragment.Value(nil)
		if err != nil || len(value) != min(fragmentBytes, len(data)-at) {
			return at, cmp.Or(err, errMoved)
		}
		if at += copy(data[at:], value); at == len(data) {
			break
		}
	}
	return at, fragments.Error()
}
