package convert

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
)

// SQLState returns the code that a cast would have for the same fault.
func (m *Misfit) SQLState() string {
	if m.reason == errRange {
		return string(OverflowCode(m.To))
	}
	return string(InvalidCode(m.To))
}

// OverflowCode returns the code for a value that is out of a type's range.
func OverflowCode(t column.Type) sqlstate.Code {
	if t.IsTemporal() {
		return sqlstate.DatetimeFieldOverflow
	}
	return sqlstate.NumericValueOutOfRange
}

// InvalidCode returns the code for text, or another value, that is no value of a type.
func InvalidCode(t column.Type) sqlstate.Code {
	if t.IsTemporal() {
		return sqlstate.InvalidDatetimeFormat
	}
	return sqlstate.InvalidTextRepresentation
}
