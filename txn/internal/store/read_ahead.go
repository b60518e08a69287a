package store

import (
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// deviceTime divides reads of a block: the system's cache answers in about 10 µs, and a fast SSD in about 100.
const deviceTime = 80 * time.Microsecond

// ReadAt counts the reads that have waited for the device.
func (r *tableReader) ReadAt(p []byte, at int64) (int, error) {
	began := time.Now()
	n, err := r.File.ReadAt(p, at)
	if time.Since(began) >= deviceTime {
		r.deviceReads.Add(1)
	}
	return n, err
}

// DeviceReads grows while segments come from the device and not from the system's cache. Now and then it also counts a
// thread that was descheduled.
func (s *Store) DeviceReads() int64 { return s.direct.deviceReads.Load() }

// ReadAhead asks the system to bring a segment of some size into its cache, and does not wait. It is only a hint.
func (s *Store) ReadAhead(id SegmentID, size int) {
	if s.holderOf(id) != s {
		return
	}
	key := id.fragmentKey(0)
	_ = s.use(func() error {
		s.directly(func(r *tableReader, tables []pebble.SSTableInfo) error {
			return s.inTableWith(r, tables, key, func(table *pebble.SSTableInfo) (bool, error) {
				// The blocks up to a key begin the file, so their size is where the block of the first fragment ends.
				end, err := r.parsed.EstimateDiskUsage(table.Smallest.UserKey, key, sstable.NoReadEnv)
				if err != nil {
					return false, err
				}
				const slack = 8 << 10 // for smaller values that share the blocks, and for the keys
				start := max(int64(end)-int64(min(size, fragmentBytes))-slack, 0)
				_ = r.Prefetch(start, int64(size)+2*slack) // not every file system takes hints
				return true, nil
			})
		})
		return nil
	})
}
