package store

import "github.com/cairn/cairn/internal/sqlstate"

// SQLState returns 58030.
func (*FailedError) SQLState() string { return string(sqlstate.IOError) }

// SQLState returns XX001.
func (*DamageError) SQLState() string { return string(sqlstate.DataCorrupted) }

// SQLState returns 25006.
func (openReadOnlyError) SQLState() string { return string(sqlstate.ReadOnlyTransaction) }
