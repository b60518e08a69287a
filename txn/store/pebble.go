package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	minMemTable = 1 << 20
	maxMemTable = 16 << 20
	blockBytes  = 32 << 10
)

func (s *Store) pebbleOptions(logger *slog.Logger) *pebble.Options {
	memTable := int64(maxMemTable)
	if limit := s.memory.Limit(); limit > 0 {
		memTable = min(max(limit/128, minMemTable), maxMemTable)
	}
	options := &pebble.Options{
		FormatMajorVersion: pebble.FormatValueSeparation,
		MemTableSize:       uint64(memTable),
		CacheSize:          3 * memTable, // memtables count against it; segments have their own cache
		FS:                 s.guard,
		Logger:             pebbleLogger{logger, s.guard},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { logger.Error("background work in storage failed", "error", err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { logger.Error("damaged file", "path", info.Path) },
		},
	}
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	for i := range options.Levels {
		options.Levels[i].BlockSize = blockBytes
		options.Levels[i].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	}
	options.EnsureDefaults()
	s.memory.Charge(options.CacheSize)
	return options
}

// openPebble opens it read-only if it was closed in good order, which leaves no log. Opening for
// writing takes a dozen syncs, and each may wait for whatever else is being written to the disk.
func (s *Store) openPebble() error {
	names, err := s.dir.list()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, isLog) || !slices.ContainsFunc(names, isManifestMarker) {
		return s.openForWriting()
	}
	options := s.options.Clone()
	options.ReadOnly, options.FS = true, unlocked{s.dir.fs}
	s.db, err = await(s.guard, func() (*pebble.DB, error) { return s.open(options) })
	return err
}

func isManifestMarker(name string) bool { return strings.HasPrefix(name, "marker.manifest.") }

func (s *Store) openForWriting() error {
	db, err := await(s.guard, func() (*pebble.DB, error) {
		db, err := s.open(s.options.Clone())
		s.unclosed.Store(db)
		if err == nil && s.db != nil {
			// With no log to replay Pebble has begun no manifest, and its Checkpoint would copy an empty one.
			err = db.Flush()
		}
		return db, err
	})
	if err == nil {
		s.db = db
		s.writable.Store(true)
	}
	return err
}

func (s *Store) open(options *pebble.Options) (*pebble.DB, error) {
	// This is the default scheduler less its goroutine, which wakes ten times a second and which a failed
	// pebble.Open never stops. All that it does is watch for a rise in the number of compactions allowed,
	// and that is always one. Pebble exports no other constructor.
	options.Experimental.CompactionScheduler = pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()
	return pebble.Open(s.dir.path, options)
}

// allowWrites replaces a read-only Pebble. If that fails, so does the store, but reads go on.
func (s *Store) allowWrites() error {
	if s.writable.Load() {
		return nil
	}
	s.using.Lock()
	defer s.using.Unlock()
	if s.closed {
		return ErrClosed
	}
	if readOnly := s.db; !s.writable.Load() {
		if err := s.openForWriting(); err != nil {
			s.guard.fail(err)
			return s.Err()
		}
		_ = readOnly.Close() // it has written nothing
	}
	return nil
}

// closePebble leaves no log behind, unless the store has failed.
func (s *Store) closePebble() error {
	if !s.writable.Load() {
		return cmp.Or(s.Err(), s.db.Close())
	}
	return s.guard.run(func() error {
		if err := errors.Join(s.flush(), s.unclosed.Swap(nil).Close()); err != nil {
			return err
		}
		names, err := s.dir.list()
		s.removeLogs(names)
		return err
	})
}

// unlocked is a file system whose locks do nothing. The store holds the real one, since a failed Pebble
// would never give it back.
type unlocked struct{ vfs.FS }

func (unlocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

type pebbleLogger struct {
	logger *slog.Logger
	guard  *guard
}

func (l pebbleLogger) Infof(format string, args ...any) { l.logger.Debug(fmt.Sprintf(format, args...)) }

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Error(fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble would report a failed commit as done. The guard keeps write errors from
// Pebble, so only a broken invariant of its own leads here.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.guard.fail(fmt.Errorf(format, args...))
	select {}
}
