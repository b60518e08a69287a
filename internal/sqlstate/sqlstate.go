// Package sqlstate gives errors the five-character codes of the SQL standard, as PostgreSQL assigns them.
//
// An error gets its code where it arises, and keeps it when it is wrapped. Package db calls Ensure on what it returns.
package sqlstate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// A Code is a SQLSTATE. Its first two characters are its class.
type Code string

// The codes, by PostgreSQL's names.
const (
	Warning                      Code = "01000"
	ProtocolViolation            Code = "08P01"
	ConnectionDoesNotExist       Code = "08003"
	TransactionResolutionLost    Code = "08007" // transaction_resolution_unknown
	FeatureNotSupported          Code = "0A000"
	CardinalityViolation         Code = "21000"
	DataException                Code = "22000"
	NumericValueOutOfRange       Code = "22003"
	InvalidDatetimeFormat        Code = "22007"
	DatetimeFieldOverflow        Code = "22008"
	SequenceLimitExceeded        Code = "2200H"
	DivisionByZero               Code = "22012"
	InvalidParameterValue        Code = "22023"
	InvalidTextRepresentation    Code = "22P02"
	BadCopyFileFormat            Code = "22P04"
	NotNullViolation             Code = "23502"
	ForeignKeyViolation          Code = "23503"
	UniqueViolation              Code = "23505"
	CheckViolation               Code = "23514"
	InvalidTransactionState      Code = "25000"
	ActiveTransaction            Code = "25001"
	ReadOnlyTransaction          Code = "25006"
	NoActiveTransaction          Code = "25P01"
	InFailedTransaction          Code = "25P02"
	InvalidStatementName         Code = "26000"
	DependentObjectsStillExist   Code = "2BP01"
	InvalidSavepoint             Code = "3B001"
	InvalidCatalogName           Code = "3D000"
	InvalidSchemaName            Code = "3F000"
	SerializationFailure         Code = "40001"
	DeadlockDetected             Code = "40P01"
	RuleViolation                Code = "42000" // syntax_error_or_access_rule_violation
	InsufficientPrivilege        Code = "42501"
	SyntaxError                  Code = "42601"
	DuplicateColumn              Code = "42701"
	AmbiguousColumn              Code = "42702"
	UndefinedColumn              Code = "42703"
	UndefinedObject              Code = "42704"
	DuplicateObject              Code = "42710"
	DuplicateFunction            Code = "42723"
	GroupingError                Code = "42803"
	DatatypeMismatch             Code = "42804"
	WrongObjectType              Code = "42809"
	InvalidForeignKey            Code = "42830"
	CannotCoerce                 Code = "42846"
	UndefinedFunction            Code = "42883"
	GeneratedAlways              Code = "428C9"
	UndefinedTable               Code = "42P01"
	UndefinedParameter           Code = "42P02"
	DuplicateTable               Code = "42P07"
	InvalidColumnReference       Code = "42P10"
	InvalidTableDefinition       Code = "42P16"
	InvalidObjectDefinition      Code = "42P17"
	WindowingError               Code = "42P20"
	DiskFull                     Code = "53100"
	OutOfMemory                  Code = "53200"
	ProgramLimitExceeded         Code = "54000"
	StatementTooComplex          Code = "54001"
	ObjectNotInPrerequisiteState Code = "55000"
	ObjectInUse                  Code = "55006"
	LockNotAvailable             Code = "55P03"
	QueryCanceled                Code = "57014"
	IOError                      Code = "58030"
	UndefinedFile                Code = "58P01"
	DuplicateFile                Code = "58P02"
	InternalError                Code = "XX000"
	DataCorrupted                Code = "XX001"
)

// A Stater is an error that tells its own code, as those of the drivers for PostgreSQL do.
type Stater interface {
	error
	SQLState() string
}

type coded struct {
	error
	code Code
}

func (e *coded) SQLState() string { return string(e.code) }
func (e *coded) Unwrap() error    { return e.error }

// New is errors.New with a code.
func (c Code) New(message string) error { return &coded{errors.New(message), c} }

// Errorf is fmt.Errorf with a code, which hides that of any error that it wraps.
func (c Code) Errorf(format string, args ...any) error { return &coded{fmt.Errorf(format, args...), c} }

// Of returns the code of an error: the outermost in its chain, or else that of a standard error, or else fallback.
func Of(err error, fallback Code) Code {
	if stater, ok := errors.AsType[Stater](err); ok {
		return Code(stater.SQLState())
	}
	_, isSystems := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return QueryCanceled
	case errors.Is(err, fs.ErrNotExist):
		return UndefinedFile
	case errors.Is(err, fs.ErrExist):
		return DuplicateFile
	case errors.Is(err, fs.ErrPermission):
		return InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		return DiskFull
	case isSystems:
		return IOError
	}
	return fallback
}

// Ensure returns an error that is itself a Stater, with the code that Of finds. Nil stays nil, and the two errors of a
// context stay themselves, since programs compare them with ==.
func Ensure(err error, fallback Code) error {
	//nolint:errorlint // a wrapped one does need the method
	if _, ok := err.(Stater); ok || err == nil || err == context.Canceled || err == context.DeadlineExceeded {
		return err
	}
	return &coded{err, Of(err, fallback)}
}
