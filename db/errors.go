package db

import (
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// SQLState returns the five-character code of an error, which is the one that PostgreSQL has for the same fault:
// 42P01 for an unknown table, 23505 for a repeated key, 57014 for an ended context. It returns "" for nil, and for an
// error that has no code. The database's errors also have a method SQLState() string, for errors.As.
func SQLState(err error) string { return string(sqlstate.Of(err, "")) }

// stated gives a code to an error of a running statement. Those that have none yet are about a value or a file.
func stated(err error) error { return sqlstate.Ensure(err, sqlstate.DataException) }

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
	// ErrLockTimeout reports a wait for another transaction's lock that ran out. The error is also a *ConflictError.
	ErrLockTimeout = txn.ErrLockTimeout
	// ErrNotErased reports that Erase, or VACUUM (ERASE), could not remove all deleted values from the files.
	ErrNotErased = txn.ErrNotErased
	// ErrTooManyOpenRows reports that Rows which are neither read nor closed have left no memory for another long result.
	ErrTooManyOpenRows = resource.ErrTooManyOpenRows
)

// The errors below are for errors.As, as pointers. They are defined where they arise, so each comment shows the
// fields, and a test holds those against the type.

// SQLError is a fault in a statement. Line and Column count from 1, and are 0 for a frame, which has no text.
//
//	Err    error
//	Line   int
//	Column int
type SQLError = engine.Error

// RowError is a row of a text file that cannot be read. Column is empty if the fault lies in no one column,
// and Record is the row's text.
//
//	File    string
//	Line    int64
//	Column  string
//	Problem string
//	Record  string
//	Cause   error
type RowError = importexport.RowError

// ConstraintError is a write that would have broken a constraint: "PRIMARY KEY", "UNIQUE", "NOT NULL", "CHECK" or
// "FOREIGN KEY". Values has the key, or what the CHECK read. The last two have a Name, and Detail is the CHECK's
// condition or the parent table. For a foreign key, Table is the child, whichever was written.
//
//	Table      string
//	Constraint txn.Constraint
//	Columns    []string
//	Values     []column.Value
//	Name       string
//	Detail     string
type ConstraintError = txn.ConstraintError

// ConflictError is a commit that lost to a concurrent one. It changed nothing, and can be run again. Object
// names the table, view or dictionary, and Reason says what the winner did to it.
//
//	Object string
//	Reason string
type ConflictError = txn.ConflictError

// MemoryError is a statement that does not fit in the memory limit. It needed more bytes than its Limit, which
// is what others have left of the Total.
//
//	Needed int64
//	Limit  int64
//	Total  int64
type MemoryError = resource.MemoryError

// UnknownOutcomeError is a commit that met an I/O error. After a reopen it is there whole or not at all.
//
//	Cause error
type UnknownOutcomeError = txn.UnknownOutcomeError

// FailedError is a write that was refused because an earlier one met an I/O error.
//
//	Cause error
type FailedError = txn.FailedError

// BackgroundError is a failure of work that no statement was waiting for, such as a merge.
//
//	Work  string
//	Time  time.Time
//	Cause error
type BackgroundError = txn.BackgroundError

// DamageError is stored data that is missing or wrong, as Open, Check or a read has found it. Each fault names
// a file, or a table, row group and column, or a dictionary.
//
//	Faults []error
type DamageError = txn.DamageError

// PanicError is a panic, in Cairn or in a Scanner or Valuer that it called, that was stopped.
//
//	Message string
//	Stack   []byte
type PanicError = resource.PanicError
