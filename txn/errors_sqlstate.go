package txn

import (
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
)

// SQLState returns 40001.
func (*ConflictError) SQLState() string { return string(sqlstate.SerializationFailure) }

// SQLState returns 08007.
func (*UnknownOutcomeError) SQLState() string { return string(sqlstate.TransactionResolutionLost) }

// SQLState returns 23502 for a NULL, and 23505 for a repeated key.
func (e *ConstraintError) SQLState() string {
	if e.Constraint == NotNull {
		return string(sqlstate.NotNullViolation)
	}
	return string(sqlstate.UniqueViolation)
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
