package store

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	minMemTable = 1 << 20
	maxMemTable = 16 << 20
	// blockBytes is small, since reading a chunk of a dictionary or a short segment reads and checks its whole block.
	blockBytes      = 8 << 10
	indexBlockBytes = 32 << 10
	// maxManifestBytes is the size at which a MANIFEST starts again from a snapshot. Opening reads it all, at
	// about 20 ms a megabyte, and each start costs a few syncs.
	maxManifestBytes = 128 << 10
)

// pebbleOptions turns compression off, since segments have their own, and scales the memtable with the memory limit.
func (s *Store) pebbleOptions(logger *slog.Logger) *pebble.Options {
	memTable := int64(maxMemTable)
	if limit := s.memory.Limit(); limit > 0 {
		memTable = min(max(limit/128, minMemTable), maxMemTable)
	}
	options := &pebble.Options{
		FormatMajorVersion:      pebble.FormatValueSeparation,
		MaxManifestFileSize:     maxManifestBytes,
		MemTableSize:            uint64(memTable),
		CacheSize:               3 * memTable, // memtables count against it; segments have their own cache
		FS:                      s.guard,
		Cleaner:                 logDeleter{archiveCleaner: archiveCleaner{}},
		DisableConsistencyCheck: true, // verify has done it
		Logger:                  pebbleLogger{logger, s.guard},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) {
				s.onFailure("compacting or flushing files", s.dir.asDamage(err))
				s.failures.paceStatistics(err)
			},
			CompactionEnd:  s.failures.record,
			DataCorruption: func(info pebble.DataCorruptionInfo) { logger.Error("damaged file", "path", info.Path) },
		},
	}
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	for i := range options.Levels {
		options.Levels[i].BlockSize, options.Levels[i].IndexBlockSize = blockBytes, indexBlockBytes
		options.Levels[i].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	}
	options.EnsureDefaults()
	s.memory.Charge(options.CacheSize)
	return options
}

// A logDeleter has Pebble delete spent logs, of which it would keep three for reuse. Those would be most of a small database, and would
// hold deleted rows. Pebble reuses none for a cleaner that has ArchiveCleaner's unexported method. The nearer DeleteCleaner gives the other methods.
type logDeleter struct {
	pebble.DeleteCleaner
	archiveCleaner
}

type archiveCleaner struct{ pebble.ArchiveCleaner }

// openPebble verifies the files, and opens them read-only, with any logs replayed in memory. Opening for
// writing is left to the first write: it takes a dozen syncs, and deletes what it finds no use for.
func (s *Store) openPebble() error {
	found, err := s.dir.verify()
	if err != nil {
		return err
	}
	s.torn, s.replayed = found.torn, len(found.logs) > 0
	options := s.options.Clone()
	switch {
	case found.manifestName != "":
		options.ReadOnly, options.FS = true, found.verifiedFS()
	case s.readOnly:
		options.FS = vfs.NewMem() // stands in for a store whose creation was cut short
	default:
		if err := s.lock.complete(); err != nil {
			return err
		}
		return s.openForWriting()
	}
	if s.db, err = await(s.guard, func() (*pebble.DB, error) { return s.open(options) }); err != nil {
		return s.dir.asDamage(err)
	}
	return s.verifyIngests(found)
}

// openForWriting verifies the files again, since months may have passed.
func (s *Store) openForWriting() error {
	found, err := s.dir.verify()
	if err != nil {
		return err
	}
	s.guard.adopt(found)
	options := s.options.Clone()
	options.ErrorIfNotExists = s.db != nil
	db, err := await(s.guard, func() (*pebble.DB, error) {
		db, err := s.open(options)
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
	options.Experimental.CompactionScheduler = &serialScheduler{guard: s.guard, failures: &s.failures}
	options.FileCache = s.files.newFileCache()
	defer options.FileCache.Unref()
	return pebble.Open(s.dir.path, options)
}

// allowWrites replaces a read-only Pebble. If that fails, so does the store, but reads go on.
func (s *Store) allowWrites() error {
	if s.writable.Load() {
		return nil
	}
	if s.readOnly {
		return ErrOpenReadOnly
	}
	s.using.Lock()
	defer s.using.Unlock()
	if s.closed {
		return ErrClosed
	}
	if readOnly := s.db; !s.writable.Load() {
		if err := s.Err(); err != nil {
			return err
		}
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
