package db

import (
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// The errors to test for with errors.Is.
var (
	// ErrClosed reports the use of a database or connection that has been closed.
	ErrClosed = txn.ErrClosed
	// ErrInUse reports that this or another process has the database open.
	ErrInUse = txn.ErrInUse
	// ErrNotDatabase reports a path that holds something else. It is left untouched.
	ErrNotDatabase = txn.ErrNotDatabase
	// ErrTxDone reports the use of a transaction that has ended.
	ErrTxDone = txn.ErrTxDone
	// ErrReadOnly reports a write to a read-only database, or in a read-only transaction.
	ErrReadOnly = txn.ErrReadOnly
)

// The errors to test for with errors.As, as pointers.
type (
	// SQLError is a fault in a statement, with its Line and Column.
	SQLError = engine.Error
	// RowError is a row of a text file that cannot be read, with its file and line.
	RowError = importexport.RowError
	// ConstraintError is a write that would have repeated a key or stored a forbidden NULL.
	ConstraintError = txn.ConstraintError
	// ConflictError is a commit that lost to a concurrent one. It changed nothing, and can be run again.
	ConflictError = txn.ConflictError
	// MemoryError is a statement that does not fit in the memory limit.
	MemoryError = resource.MemoryError
	// UnknownOutcomeError is a commit that met an I/O error. After a reopen it is there whole or not at all.
	UnknownOutcomeError = txn.UnknownOutcomeError
	// FailedError is a write that was refused because an earlier one met an I/O error.
	FailedError = txn.FailedError
	// DamageError is stored data that is missing or wrong, as Open, Check or a read has found it.
	DamageError = txn.DamageError
	// PanicError is a panic, in Cairn or in a Scanner or Valuer that it called, that was stopped.
	PanicError = resource.PanicError
)
