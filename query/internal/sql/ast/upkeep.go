package ast

import "github.com/cairn/cairn/column"

// Materialized is what CREATE MATERIALIZED VIEW has between the names and AS.
type Materialized struct {
	Zone         Ident
	KeepsExpired bool
	// Refreshed says that REFRESH MANUAL or REFRESH EVERY is declared. Every is the interval of the latter.
	Refreshed bool
	Every     Expr
}

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct {
	Pos
	View ObjectName
	// Yields makes it fail at once if another transaction is writing the view.
	Yields bool
}

// SetTTL is SET TTL, or DROP TTL if there is none.
type SetTTL struct {
	Pos
	TTL *Stored
}

// The statements below have no SQL. The engine builds them for its upkeep, with full names.

// Expire is the whole expiry of a table's rows. Its steps are KeepExpired and DeleteExpired.
type Expire struct {
	Pos
	Table string
}

// DeleteExpired deletes the expired rows of a table. With Surely, it may leave those that no zone map can show to have expired.
type DeleteExpired struct {
	Pos
	Table  string
	Surely bool
}

// KeepExpired adds the expired rows of a table to the stored totals of a rollup, if that reads this table.
type KeepExpired struct {
	Pos
	Table, View string
}

// RollupStates gives the keys and partial states of a rollup, over some Rows of its table or else over earlier States.
type RollupStates struct {
	Pos
	View   string
	Rows   column.Source
	States column.Chunk
}

func (*Refresh) statement()       {}
func (*Expire) statement()        {}
func (*DeleteExpired) statement() {}
func (*KeepExpired) statement()   {}
func (*RollupStates) statement()  {}
func (*SetTTL) alterAction()      {}
