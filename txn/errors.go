package txn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/store"
)

// The errors that carry no detail.
var (
	ErrClosed       = store.ErrClosed
	ErrInUse        = store.ErrInUse
	ErrNotDatabase  = store.ErrNotDatabase
	ErrTxDone       = sqlstate.NoActiveTransaction.New("the transaction has already ended")
	ErrReadOnly     = store.ErrReadOnly
	ErrOpenReadOnly = store.ErrOpenReadOnly
	// ErrLockTimeout is a kind of *ConflictError.
	ErrLockTimeout = errors.New("another transaction held a lock for too long")

	errNoStatement = errors.New("a write needs a running statement")
)

// FailedError reports a write that was refused, with nothing changed, after an I/O error.
type FailedError = store.FailedError

// DamageError reports stored data that is missing or wrong.
type DamageError = store.DamageError

// A TornLog says where the newest log broke off.
type TornLog = store.TornLog

// ConflictError reports a transaction that lost to a concurrent one. It changed nothing, and may
// well succeed if run again.
type ConflictError struct {
	// Object names the table, view or dictionary.
	Object string
	Reason string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("transaction conflict on %s: a concurrent transaction %s", textform.QuoteName(e.Object), e.Reason)
}

// Is tells a wait that has run out from other conflicts.
func (e *ConflictError) Is(target error) bool {
	return target == ErrLockTimeout && e.Reason == heldLock
}

// UnknownOutcomeError reports a commit that met an I/O error. After the database is reopened the
// transaction is there whole or not at all. It must not simply be run again.
type UnknownOutcomeError struct{ Cause error }

func (e *UnknownOutcomeError) Error() string {
	return "the outcome of the commit is unknown: " + e.Cause.Error()
}

func (e *UnknownOutcomeError) Unwrap() error { return e.Cause }

// Constraint is a kind of rule for the rows of a table.
type Constraint string

// The constraints.
const (
	NotNull    Constraint = "NOT NULL"
	PrimaryKey Constraint = "PRIMARY KEY"
	Unique     Constraint = "UNIQUE"
	Check      Constraint = "CHECK"
	ForeignKey Constraint = "FOREIGN KEY"
)

// ConstraintError reports a statement that would have broken a constraint.
type ConstraintError struct {
	Table      string
	Constraint Constraint
	Columns    []string
	// Values has the repeated key, the key that has no parent, or what a CHECK read.
	Values []column.Value
	// Name is that of a CHECK or a foreign key, and Detail the CHECK's condition or the parent's name.
	Name, Detail string
}

func (e *ConstraintError) Error() string {
	if e.Constraint == NotNull {
		return fmt.Sprintf("NOT NULL constraint failed: %s.%s", textform.QuoteName(e.Table), textform.QuoteName(e.Columns[0]))
	}
	parts := make([]string, len(e.Values))
	for i, value := range e.Values {
		parts[i] = fmt.Sprintf("%s = %.200s", textform.QuoteName(e.Columns[i]), value.SQL())
	}
	values, name, table := strings.Join(parts, ", "), textform.QuoteName(e.Name), textform.QuoteName(e.Table)
	switch e.Constraint {
	case Check:
		return fmt.Sprintf("a row with (%s) violates the CHECK constraint %s of %s: %s", values, name, table, e.Detail)
	case ForeignKey:
		return fmt.Sprintf("key (%s) violates the FOREIGN KEY constraint %s of %s: it would be in no row of %s", values, name, table, textform.QuoteName(e.Detail))
	}
	return fmt.Sprintf("duplicate key (%s) violates the %s constraint of %s", values, e.Constraint, table)
}

func notNullError(def *catalog.TableDef, index int) error {
	return &ConstraintError{Table: def.Name, Constraint: NotNull, Columns: []string{def.Columns[index].Name}}
}

func (h *handle) CheckError(check int, columns []int, values []column.Value) error {
	return checkError(h.Def(), check, columns, values)
}

func checkError(def *catalog.TableDef, check int, columns []int, values []column.Value) error {
	err := &ConstraintError{Table: def.Name, Constraint: Check, Values: values, Name: def.Checks[check].Name, Detail: def.Checks[check].Text}
	for _, index := range columns {
		err.Columns = append(err.Columns, def.Columns[index].Name)
	}
	return err
}

func duplicateError(def *catalog.TableDef, key int, values []*column.Vector, row int) error {
	err := &ConstraintError{Table: def.Name, Constraint: Unique}
	if def.Keys[key].Primary {
		err.Constraint = PrimaryKey
	}
	for i, index := range def.Keys[key].Columns {
		err.Columns = append(err.Columns, def.Columns[index].Name)
		err.Values = append(err.Values, values[i].Value(row))
	}
	return err
}
