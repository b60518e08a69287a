// Package txn keeps tables, and changes them in transactions with snapshot isolation.
//
// It uses multi-version concurrency control (MVCC), and validates optimistically at commit.
// A [DB] has a chain of immutable versions, which are its snapshots. A [Tx] pins one and edits a private copy, which shares
// all that it leaves alone; a commit replays those edits on the newest version, and the first
// committer wins. A table is a list of parts: encoded row groups in the store, and tails in memory
// that take small writes. A background merger compacts tails, and row groups with many deletes, into
// fresh row groups.
//
// The prefix of a file says what it is about:
//
//	mvcc_     versions, transactions, statements, commits, their conflicts and their waits
//	catalog_  definitions, and changing them
//	table_    parts, and writing them
//	dict_     the generations of dictionaries, and reading and storing them
//	scan_     reading parts, and their zone maps
//	index_    finding rows by key, and skipping indexes
//	compact_  merges and VACUUM
//	record_   the stored form of all but segments, which docs/format.md describes
//	salvage_  copying what is intact of a damaged database
//
// Programs use package db. This one has no promise of compatibility.
package txn

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// InMemory is the path of a database that is never written to disk.
const InMemory = store.InMemory

// MinOpenFiles is the least Options.MaxOpenFiles.
const MinOpenFiles = store.MinOpenFiles

// ScratchDir is the subdirectory of a database for temporary files, which each open empties.
const ScratchDir = store.ScratchDir

// Options configures a database. The zero value is valid.
type Options struct {
	// Memory is charged for caches, dictionaries, tails and temporary tables, which scale with its limit.
	Memory *resource.Account
	// Threads bounds the workers that merge and check keys. Zero means GOMAXPROCS.
	Threads int
	// Logger hears of errors in background work. Nil discards them.
	Logger *slog.Logger
	// MaxOpenFiles bounds the descriptors that the store keeps open. Zero means a part of the process's limit.
	MaxOpenFiles int
	// MustExist refuses to create a database.
	MustExist bool
	// ReadOnly changes nothing in the directory, and shares it with other readers. Temporary tables work.
	ReadOnly bool

	// fs replaces the operating system's files, for tests.
	fs store.FS
	// groupRows and temporaryBytes let tests reach, with few rows, what takes many.
	groupRows      int
	temporaryBytes int64
	// adjust changes the other limits, likewise.
	adjust func(*limits)
	// noMerges leaves the parts as they are.
	noMerges bool
}

func (o Options) forStore() store.Options {
	return store.Options{Memory: o.Memory, Logger: o.Logger, MaxOpenFiles: o.MaxOpenFiles, MustExist: o.MustExist, ReadOnly: o.ReadOnly, FS: o.fs}
}

// limits are the sizes at which storage changes its ways.
type limits struct {
	settlePeriod       time.Duration
	groupRows          int
	groupBytes         int   // unencoded, up to which the merger joins parts
	mergeBytes         int   // unencoded, of the parts that its workers hold at once
	smallRows          int   // fewer rows than this go to the tail
	smallBytes         int   // unless they are larger than this
	tailBytes          int   // of one tail
	allTailBytes       int64 // writers wait above this
	temporaryBytes     int64 // of the large parts of all temporary tables, in memory
	cacheBytes         int64
	dictionaryBytes    int64 // of one dictionary
	allDictionaryBytes int64 // the least used are evicted above this
	leastDeadBytes     int64 // keeps a small dictionary from being renewed at every delete
}

// Up to tightMemory the cache gets a quarter and not half: what it drops during long scans lingers as garbage.
const tightMemory = 512 << 20

func limitsFor(options Options) limits {
	memory := cmp.Or(options.Memory.Limit(), 4<<30)
	l := limits{
		settlePeriod:       settlePeriod,
		groupRows:          cmp.Or(options.groupRows, segment.MaxRows),
		groupBytes:         int(min(memory/16, column.ChunkBytes)),
		mergeBytes:         int(memory / 4),
		tailBytes:          int(min(memory/64, 16<<20)),
		allTailBytes:       memory / 16,
		temporaryBytes:     cmp.Or(options.temporaryBytes, memory/4),
		cacheBytes:         resource.HeapBytes(memory/4 + min(max(memory-tightMemory, 0), memory/4)),
		dictionaryBytes:    min(memory/16, dict.DefaultMaxBytes),
		allDictionaryBytes: memory / 4,
		leastDeadBytes:     32 << 10,
	}
	l.smallRows, l.smallBytes = l.groupRows/16, min(l.tailBytes, 1<<20)
	if options.adjust != nil {
		options.adjust(&l)
	}
	return l
}

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	store   *store.Store
	cache   *store.Cache[cached]
	pages   pageCache
	slabs   *resource.Slabs // for cached segments
	memory  *resource.Account
	logger  *slog.Logger
	threads int
	limits  limits

	readOnly, noMerges bool

	main    space
	locks   lockTable
	merger  merger
	indexer indexer
	closed  atomic.Bool

	upkeep    atomic.Pointer[Upkeep]
	committed chan struct{}

	snapshotTimes snapshotTimes
	failures      backgroundFailures

	temporaryMemory            *resource.Account
	dictionaryMemory           *resource.Account
	dictionaryPages            *dict.PageCache
	commits, conflicts, merges atomic.Int64
	fetchMisses                atomic.Int64
}

// Open opens the database in a directory, or creates it there if the directory is missing or empty.
func Open(path string, options Options) (*DB, error) {
	db := &DB{
		memory:  options.Memory.Child(),
		logger:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		threads: cmp.Or(options.Threads, runtime.GOMAXPROCS(0)),
		limits:  limitsFor(options),

		readOnly: options.ReadOnly, noMerges: options.ReadOnly || options.noMerges,
	}
	db.main.tailMemory, db.dictionaryMemory = db.memory.Child(), db.memory.Child()
	db.temporaryMemory = db.memory.Child()
	db.dictionaryPages = dict.NewPageCache(db.dictionaryMemory, db.limits.allDictionaryBytes)
	db.locks.closed, db.committed = make(chan struct{}), make(chan struct{}, 1)
	cacheMemory := db.memory.Child()
	db.pages.memory, db.pages.capacity = cacheMemory.Child(), db.limits.cacheBytes/2
	storeOptions := options.forStore()
	storeOptions.OnFailure = db.FailedInBackground
	var err error
	db.store, err = store.Open(path, storeOptions)
	if err != nil {
		return nil, err
	}
	loaded, err := db.load()
	if err == nil {
		db.slabs = resource.NewSlabs(db.limits.cacheBytes / 4)
		db.cache, err = store.NewCache[cached](db.limits.cacheBytes, cacheMemory)
	}
	if err != nil {
		_ = db.store.Close() // the first error is the cause
		db.memory.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	cacheMemory.Yield(func() {
		db.cache.Empty()
		db.pages.empty()
	})
	db.main.start(loaded, db.store.LastID(), db.merger.nudge)
	db.indexer.start(db)
	db.merger.start(db)
	return db, nil
}

// Close releases the directory. Transactions that are still open are lost, and get ErrClosed, as
// does a second Close. It returns a *BackgroundError of which the program has not heard.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return ErrClosed
	}
	db.merger.stop()
	db.indexer.stop()
	close(db.locks.closed)
	// Sealing long tails keeps the next open quick. Their rows are durable whether or not it works.
	if err := db.maintain(context.Background(), mergeAtClose); err != nil {
		db.FailedInBackground("merging at close", err)
	}
	if err := db.settleAtClose(); err != nil {
		db.FailedInBackground("merging at close", err)
	}
	if err := db.releaseReservations(); err != nil {
		db.FailedInBackground("storing the positions of sequences", err)
	}
	err := db.store.Close()
	db.cache.Close()
	db.pages.empty()
	db.memory.Close()
	_, unseen := db.failures.report()
	return cmp.Or(err, unseen)
}

// Checkpoint encodes the tails now, and joins small row groups.
func (db *DB) Checkpoint(ctx context.Context) error {
	if db.closed.Load() {
		return ErrClosed
	}
	if db.readOnly {
		return ErrOpenReadOnly
	}
	return db.maintain(ctx, mergeAtCheckpoint)
}

// TornLog returns where the newest log broke off when the database was opened, or nil.
func (db *DB) TornLog() *TornLog { return db.store.TornLog() }

// CheckOutside returns an error if a path, which need not exist, leads to an open database or into one.
func CheckOutside(path string) error { return store.CheckOutside(path) }

// Stats are measures of an open database. The counts start at Open.
type Stats struct {
	CacheBytes, CacheHits, CacheMisses int64
	DiskBytes                          int64
	RowGroups, TailRows, TailBytes     int64
	Commits, Conflicts, Merges         int64
	BackgroundFailures                 int64
}

// Stats returns the current measures.
func (db *DB) Stats() Stats {
	s := Stats{DiskBytes: db.store.DiskBytes(), Commits: db.commits.Load(), Conflicts: db.conflicts.Load(), Merges: db.merges.Load()}
	s.BackgroundFailures, _ = db.failures.report()
	s.CacheBytes, s.CacheHits, s.CacheMisses = db.cache.Stats()
	s.CacheHits, s.CacheMisses = s.CacheHits+db.pages.hits.Load(), s.CacheMisses+db.pages.misses.Load()
	for _, t := range db.main.visible.Load().tables.all() {
		s.RowGroups += int64(len(t.groups.list))
		for _, tail := range t.tails {
			s.TailRows += int64(tail.rows)
			s.TailBytes += int64(tail.bytes)
		}
	}
	return s
}
