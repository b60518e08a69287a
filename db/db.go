// Package db opens Cairn databases and runs SQL and frames on them. Importing it also registers the
// database/sql driver "cairn".
//
// A [DB] is an open database, which a program keeps until it ends. A [Conn] adds the state of SQL's
// connections: settings, TEMP tables and BEGIN. A [Tx] is a transaction with snapshot isolation.
// All three are a [Querier], and are safe for concurrent use. A statement outside a transaction
// commits by itself, and is run again if it loses a conflict.
//
// [Rows] hold a snapshot and memory until they are read to the end or closed. [Collect], [All],
// [Insert] and [Appender] move Go structs instead; [CollectColumns] and [InsertColumns] move slices.
package db

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// InMemory is the path of a database that is never written to disk.
const InMemory = txn.InMemory

// A DB is an open database. Each call on it has a connection to itself, which ends with the call.
type DB struct {
	scope
	options   Options
	dir       string
	store     *txn.DB
	memory    *resource.Account
	gate      *resource.Gate
	spill     resource.SpillDir
	functions engine.Functions
	advisory  advisoryLocks
	upkeep    upkeep

	mu      sync.Mutex
	closed  bool
	running map[*operation]struct{}
	idle    sync.WaitGroup
	// transactions are the open ones. They and operations are numbered in one series.
	transactions map[*Tx]struct{}
	lastID       int64
}

var (
	errNoPath      = errors.New(`a database needs a path, or "` + InMemory + `"`)
	errNoDirectory = errors.New("a backup is restored to a directory")
)

// Open opens the database in a directory, or creates it there if the directory is missing or empty.
// Nil options are the defaults. One process at a time can have a database open for writing, once.
//
// If a file that the database needs is missing or damaged, Open changes nothing, and returns a *DamageError. See [Salvage].
func Open(path string, options *Options) (_ *DB, err error) {
	defer func() { err = sqlstate.Ensure(err, sqlstate.InvalidParameterValue) }()
	defer resource.Recover(&err)
	if path == "" {
		return nil, errNoPath
	}
	d := &DB{running: map[*operation]struct{}{}, transactions: map[*Tx]struct{}{}}
	if d.options, err = options.withDefaults(); err != nil {
		return nil, err
	}
	d.scope, d.memory = scope{db: d}, resource.NewAccount(d.options.MemoryLimit)
	d.gate = resource.NewGate(d.memory, d.options.MemoryLimit/2) // the rest is for caches, dictionaries and tails
	if path != InMemory && !d.options.ReadOnly {
		if d.dir, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		d.spill.Path = filepath.Join(d.dir, txn.ScratchDir)
	}
	d.store, err = txn.Open(path, txn.Options{
		Memory: d.memory.Child(), Threads: d.options.Threads, Logger: d.options.Logger, MustExist: d.options.MustExist,
		ReadOnly: d.options.ReadOnly, MaxOpenFiles: d.options.MaxOpenFiles,
	})
	if err != nil {
		return nil, err
	}
	d.upkeep.start(d)
	return d, nil
}

// Close stops the statements that are running, drops open transactions and releases the directory.
// They and all later calls get ErrClosed. Closing again does nothing. If background work has failed, and neither a
// logger nor BackgroundErr has told the program, Close still closes, and returns the *BackgroundError.
func (d *DB) Close() (err error) {
	defer resource.Recover(&err)
	d.mu.Lock()
	wasClosed := d.closed
	d.closed = true
	for op := range d.running {
		op.cancel(ErrClosed)
	}
	d.mu.Unlock()
	if wasClosed {
		return nil
	}
	d.idle.Wait()
	d.upkeep.stop()
	d.spill.Wait()
	defer resource.WithdrawAdvice()
	return d.store.Close()
}

// BackgroundErr returns the latest failure since Open of work that no statement waits for, such as a merge, or nil.
// It is a *BackgroundError. Stats counts them.
func (d *DB) BackgroundErr() error { return d.store.BackgroundErr() }

func (d *DB) isClosed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closed
}

// An operation is work that Close cancels and waits for.
type operation struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	id     int64
	job    *job // if it is a statement
}

func (d *DB) start(ctx context.Context, op *operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	op.ctx, op.cancel = context.WithCancelCause(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		op.cancel(nil)
		return ErrClosed
	}
	d.lastID++
	op.id, d.running[op] = d.lastID, struct{}{}
	d.idle.Add(1)
	return nil
}

// finish ends an operation. If we cancelled it ourselves, it replaces the error by the reason.
func (d *DB) finish(op *operation, err *error) {
	if errors.Is(*err, context.Canceled) {
		if cause := context.Cause(op.ctx); errors.Is(cause, errTimeLimit) || errors.Is(cause, ErrClosed) || errors.Is(cause, ErrTxDone) {
			*err = cause
		}
	}
	*err = stated(*err)
	op.cancel(nil)
	d.mu.Lock()
	delete(d.running, op)
	d.mu.Unlock()
	d.idle.Done()
}

func (d *DB) do(ctx context.Context, work func(context.Context) error) (err error) {
	var op operation
	if err := d.start(ctx, &op); err != nil {
		return err
	}
	defer d.finish(&op, &err)
	defer resource.Recover(&err)
	return work(op.ctx)
}

// Check reads every segment, dictionary and key, and returns a *DamageError that names what is wrong.
func (d *DB) Check(ctx context.Context) error { return d.do(ctx, d.store.Check) }
