// Package store keeps a database's bytes in Pebble: small records, written by group commit, and
// immutable segments, ingested in bulk. It knows nothing of tables.
//
// pebble_assumptions_test.go lists what it assumes of Pebble beyond the documented API.
//
// Pebble ends the process on many I/O errors. Here such an error fails the store instead: writes
// then return a *FailedError until the directory is opened again.
package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// InMemory is the path of a database that is never written to disk.
const InMemory = ":memory:"

// The first bytes of the store's own keys. Those of its user lie between the last two.
const (
	lastIDPrefix   = '#'
	obsoletePrefix = '$'
	segmentPrefix  = '~'
)

// ErrClosed reports the use of a database after Close.
var ErrClosed = sqlstate.ConnectionDoesNotExist.New("the database is closed")

// ErrReadOnly reports a write in a read-only transaction. ErrOpenReadOnly, which wraps it, reports one to a read-only database.
var (
	ErrReadOnly           = sqlstate.ReadOnlyTransaction.New("the transaction is read-only")
	ErrOpenReadOnly error = openReadOnlyError{}
)

type openReadOnlyError struct{}

func (openReadOnlyError) Error() string { return "the database is open read-only" }
func (openReadOnlyError) Unwrap() error { return ErrReadOnly }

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
	// OnFailure, if set, hears of errors in work that has no caller.
	OnFailure func(work string, cause error)
	// MaxOpenFiles bounds the descriptors that are kept open. Zero means a part of the process's limit.
	MaxOpenFiles int
	// MustExist refuses to create a database.
	MustExist bool
	// ReadOnly changes nothing in the directory, and shares it with other readers.
	ReadOnly bool
	// FS replaces the operating system's files.
	FS FS
}

// A Store is an open database directory. It is safe for concurrent use.
type Store struct {
	host      FS // where backups go, also those of a database in memory
	dir       directory
	guard     *guard
	lock      *directoryLock
	readOnly  bool
	recovered bool
	replayed  bool
	torn      *TornLog
	spill     spillStore
	logger    *slog.Logger
	onFailure func(work string, cause error)
	files     fileAllowance
	format    atomic.Int64 // as the directory is marked
	db        *pebble.DB   // read-only until writable is set
	writable  atomic.Bool
	unclosed  atomic.Pointer[pebble.DB] // a writable db, or what an open that failed went on to return
	options   *pebble.Options
	memory    *resource.Account
	log       commitLog
	direct    directReads
	postponed postponed
	failures  compactionFailures
	backups   atomic.Int64   // that are running
	lastID    *atomic.Uint64 // shared with the spill store

	// using is held for reading by every operation, since Pebble panics if used after Close.
	using  sync.RWMutex
	closed bool
	// changingFiles holds a token while files are ingested or logs removed, which a backup must not overlap.
	changingFiles chan struct{}
}

// Open opens or creates the database in a directory. If its files are damaged it returns a *DamageError,
// and leaves them as they are. The caller reads the records, and then calls Recover.
func Open(path string, options Options) (*Store, error) {
	host := cmp.Or(options.FS, vfs.Default)
	dir, claim := directory{fs: host, path: path}, options
	if path == InMemory {
		dir, claim = directory{fs: vfs.NewMem(), path: "memory"}, Options{}
	}
	anchored, err := dir.anchored()
	if err != nil {
		return nil, err
	}
	lock, err := dir.claim(claim) // its errors spell the path as the user did
	if err != nil {
		return nil, err
	}
	s := &Store{
		host: host, dir: anchored, guard: newGuard(anchored), lock: lock, readOnly: options.ReadOnly, lastID: new(atomic.Uint64),
		memory: options.Memory.Child(), logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), changingFiles: make(chan struct{}, 1),
	}
	s.files, s.onFailure = allowFiles(options.MaxOpenFiles), options.OnFailure
	if s.onFailure == nil {
		s.onFailure = func(string, error) {}
	}
	s.options = s.pebbleOptions(s.logger)
	if err := s.start(); err != nil {
		_ = s.Close() // the first error is the cause
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, nil
}

func (s *Store) start() error {
	format, err := s.dir.readFormat() // again, now that it is locked
	s.format.Store(int64(format))
	if err == nil {
		err = s.openPebble()
	}
	s.log.start(s)
	if err != nil {
		return err
	}
	return s.Each(Prefix([]byte{lastIDPrefix}), func(_, value []byte) error {
		s.spill.storedIDs, _ = binary.Uvarint(value)
		s.lastID.Store(s.spill.storedIDs)
		return nil
	})
}

// Replayed reports whether the store was opened with logs, and so had not been closed.
func (s *Store) Replayed() bool { return s.replayed }

// TornLog returns where the newest log broke off when the store was opened, or nil.
func (s *Store) TornLog() *TornLog { return s.torn }

// NewID returns a number above zero that nothing stored has had.
func (s *Store) NewID() uint64 { return s.lastID.Add(1) }

// LastID returns the greatest number that has been given out.
func (s *Store) LastID() uint64 { return s.lastID.Load() }

// PassID makes NewID return numbers above one that came from another store. Only one goroutine may be using the store.
func (s *Store) PassID(id uint64) { s.lastID.Store(max(s.lastID.Load(), id)) }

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
	if err := s.allowWrites(); err != nil {
		return err
	}
	return s.use(func() error { return s.guard.run(operation) })
}

// Each visits the records of a span in order. The slices are valid during the call.
func (s *Store) Each(span Span, visit func(key, value []byte) error) error {
	return s.iterate(span, func(records *pebble.Iterator) error {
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
	s.log.stop()
	if s.db != nil {
		err = s.closePebble()
	}
	s.guard.shut()
	s.windDown()
	s.direct.release()
	s.files.release()
	err = errors.Join(err, s.spill.close())
	s.memory.Close()
	if s.recovered {
		err = errors.Join(err, s.dir.clearScratch())
	}
	return errors.Join(err, s.lock.Close())
}

// windDown stops a Pebble that has failed, once the calls that were waiting in it have returned. One
// that has called Fatalf never stops, so the wait is bounded.
func (s *Store) windDown() {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer resource.Recover(new(error))
		s.guard.calls.Wait()
		<-s.log.exited
		if db := s.unclosed.Swap(nil); db != nil {
			_ = db.Close() // the failure has been reported
		}
	}()
	select {
	case <-stopped:
	case <-time.After(time.Second):
	}
}
