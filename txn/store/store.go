// Package store keeps a database's bytes in Pebble: small records, written by group commit, and
// immutable segments, ingested in bulk. It knows nothing of tables. It is not for users.
//
// Pebble ends the process on many I/O errors. Here such an error fails the store instead: writes
// then return a *FailedError until the directory is opened again.
package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
)

// InMemory is the path of a database that is never written to disk.
const InMemory = ":memory:"

// The first bytes of the store's own keys. Those of its user lie between the last two.
const (
	lastIDPrefix  = '#'
	debrisPrefix  = '$'
	segmentPrefix = '~'
)

const (
	minMemTable = 1 << 20
	maxMemTable = 16 << 20
	blockBytes  = 32 << 10
)

// ErrClosed reports the use of a database after Close.
var ErrClosed = errors.New("the database is closed")

// FailedError reports that a write to the database's files went wrong, now or earlier.
type FailedError struct{ Cause error }

func (e *FailedError) Error() string {
	return "the database takes no more writes until it is reopened: " + e.Cause.Error()
}

func (e *FailedError) Unwrap() error { return e.Cause }

// FS is a file system.
type FS = vfs.FS

// Options configures a store. The zero value is valid.
type Options struct {
	// Memory is charged for Pebble's buffers, which scale with its limit.
	Memory *resource.Account
	Logger *slog.Logger
	// MustExist refuses to create a database.
	MustExist bool
	// FS replaces the operating system's files.
	FS FS
}

// A Store is an open database directory. It is safe for concurrent use.
type Store struct {
	host     FS // where backups go, also those of a database in memory
	dir      directory
	guard    *guard
	lock     io.Closer
	db       *pebble.DB
	unclosed atomic.Pointer[pebble.DB] // db, or what an open that failed went on to return
	options  *pebble.Options
	memory   *resource.Account
	log      commitLog
	direct   directReads
	lastID   atomic.Uint64
	damaged  sync.Map // SegmentID to error: Pebble takes seconds over each read of a bad block

	// using is held for reading by every operation, since Pebble panics if used after Close.
	using  sync.RWMutex
	closed bool
	// changingFiles holds a token while files are ingested or logs removed, which a backup must not overlap.
	changingFiles chan struct{}
}

// Open opens or creates the database in a directory, and removes what a crash left in it.
func Open(path string, options Options) (*Store, error) {
	host := cmp.Or(options.FS, vfs.Default)
	dir := directory{fs: host, path: path}
	if path == InMemory {
		dir, options.MustExist = directory{fs: vfs.NewMem(), path: "memory"}, false
	}
	anchored, err := dir.anchored()
	if err != nil {
		return nil, err
	}
	lock, err := dir.claim(options.MustExist) // its errors spell the path as the user did
	if err != nil {
		return nil, err
	}
	dir = anchored
	s := &Store{host: host, dir: dir, guard: newGuard(dir), lock: lock, memory: options.Memory.Child(), changingFiles: make(chan struct{}, 1)}
	s.options = s.pebbleOptions(cmp.Or(options.Logger, slog.New(slog.DiscardHandler)))
	if err := s.start(); err != nil {
		_ = s.Close() // the first error is the cause
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, nil
}

func (s *Store) pebbleOptions(logger *slog.Logger) *pebble.Options {
	memTable := int64(maxMemTable)
	if limit := s.memory.Limit(); limit > 0 {
		memTable = min(max(limit/128, minMemTable), maxMemTable)
	}
	options := &pebble.Options{
		FS:                 s.guard,
		FormatMajorVersion: pebble.FormatValueSeparation,
		MemTableSize:       uint64(memTable),
		CacheSize:          3 * memTable, // memtables count against it; segments have their own cache
		Logger:             pebbleLogger{logger, s.guard},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { logger.Error("background work in storage failed", "error", err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { logger.Error("damaged file", "path", info.Path) },
		},
	}
	// This is the default scheduler less its goroutine, which wakes ten times a second and which a failed
	// pebble.Open never stops. All that it does is watch for a rise in the number of compactions allowed,
	// and that is always one. Pebble exports no other constructor.
	options.Experimental.CompactionScheduler = pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	for i := range options.Levels {
		options.Levels[i].BlockSize = blockBytes
		options.Levels[i].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	}
	options.EnsureDefaults()
	s.memory.Charge(options.CacheSize)
	return options
}

func (s *Store) start() error {
	if err := s.dir.clearScratch(); err != nil {
		return err
	}
	db, err := await(s.guard, func() (*pebble.DB, error) {
		db, err := pebble.Open(s.dir.path, s.options)
		s.unclosed.Store(db)
		return db, err
	})
	if err != nil {
		return err
	}
	s.db = db
	s.log.start(s)
	err = s.Each(Prefix([]byte{lastIDPrefix}), func(_, value []byte) error {
		id, _ := binary.Uvarint(value)
		s.lastID.Store(id)
		return nil
	})
	if err != nil {
		return err
	}
	return s.sweep()
}

// NewID returns a number above zero that nothing stored has had.
func (s *Store) NewID() uint64 { return s.lastID.Add(1) }

// Err returns a *FailedError if the store has failed.
func (s *Store) Err() error { return s.guard.err() }

// use runs an operation unless the store is closed, and keeps it open meanwhile.
func (s *Store) use(operation func() error) (err error) {
	s.using.RLock()
	defer s.using.RUnlock()
	if s.closed {
		return ErrClosed
	}
	defer resource.Recover(&err)
	return operation()
}

// write is use for an operation in which Pebble may write to its files.
func (s *Store) write(operation func() error) error {
	return s.use(func() error { return s.guard.run(operation) })
}

// Each visits the records of a span in order. The slices are valid during the call.
func (s *Store) Each(span Span, visit func(key, value []byte) error) error {
	return s.use(func() (err error) {
		records, err := s.db.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, records.Close()) }()
		for ok := records.First(); ok; ok = records.Next() {
			value, err := records.ValueAndErr()
			if err != nil {
				return err
			}
			if err := visit(records.Key(), value); err != nil {
				return err
			}
		}
		return nil
	})
}

// DiskBytes returns the size of the database's files.
func (s *Store) DiskBytes() int64 { return s.dir.size() }

// Close waits for running operations and releases the directory. It reports a failure of the store.
func (s *Store) Close() error {
	s.using.Lock()
	wasClosed := s.closed
	s.closed = true
	s.using.Unlock()
	if wasClosed {
		return ErrClosed
	}
	var err error
	if s.db != nil {
		s.log.stop()
		err = s.guard.run(func() error { return errors.Join(s.flush(), s.unclosed.Swap(nil).Close()) })
	}
	s.guard.shut()
	s.windDown()
	s.memory.Close()
	return errors.Join(err, s.dir.clearScratch(), s.lock.Close())
}

// windDown stops a Pebble that has failed, once the calls that were waiting in it have returned. One
// that has called Fatalf never stops, so the wait is bounded.
func (s *Store) windDown() {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer resource.Recover(new(error))
		s.guard.calls.Wait()
		if s.log.exited != nil {
			<-s.log.exited
		}
		if db := s.unclosed.Swap(nil); db != nil {
			_ = db.Close() // the failure has been reported
		}
	}()
	select {
	case <-stopped:
	case <-time.After(time.Second):
	}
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
