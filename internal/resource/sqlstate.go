package resource

import "github.com/cairn/cairn/internal/sqlstate"

// SQLState returns 53200.
func (*MemoryError) SQLState() string { return string(sqlstate.OutOfMemory) }

// SQLState returns XX000.
func (*PanicError) SQLState() string { return string(sqlstate.InternalError) }
