package txn

import (
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
)

// SQLState returns 40001, or 55P03 after a wait that ran out, or 40P01 for a deadlock.
func (e *ConflictError) SQLState() string {
	switch e.Reason {
	case heldLock:
		return string(sqlstate.LockNotAvailable)
	case deadlocked:
		return string(sqlstate.DeadlockDetected)
	}
	return string(sqlstate.SerializationFailure)
}

// SQLState returns 08007.
func (*UnknownOutcomeError) SQLState() string { return string(sqlstate.TransactionResolutionLost) }

// SQLState returns 23502 for a NULL, 23503 for a foreign key, 23505 for a repeated key and 23514 for a CHECK.
func (e *ConstraintError) SQLState() string {
	switch e.Constraint {
	case NotNull:
		return string(sqlstate.NotNullViolation)
	case ForeignKey:
		return string(sqlstate.ForeignKeyViolation)
	case Check:
		return string(sqlstate.CheckViolation)
	default:
		return string(sqlstate.UniqueViolation)
	}
}

// codesOf returns the codes for an object that is missing, and for one that exists already.
func codesOf(kind catalog.Object) (undefined, duplicate sqlstate.Code) {
	switch kind {
	case catalog.ObjectTable, catalog.ObjectView:
		return sqlstate.UndefinedTable, sqlstate.DuplicateTable
	case catalog.ObjectIndex:
		return sqlstate.UndefinedObject, sqlstate.DuplicateTable
	default:
		return sqlstate.UndefinedObject, sqlstate.DuplicateObject
	}
}
