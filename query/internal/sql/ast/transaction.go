package ast

// SavepointVerb is what a statement does with a savepoint.
type SavepointVerb uint8

// The verbs.
const (
	SetSavepoint SavepointVerb = iota
	ReleaseSavepoint
	RollbackToSavepoint
)

// Savepoint is SAVEPOINT, RELEASE or ROLLBACK TO.
type Savepoint struct {
	Pos
	Verb SavepointVerb
	Name Ident
}

// Lock is the FOR UPDATE of a query.
type Lock struct {
	Pos
	NoWait bool
}

// LockTable is LOCK TABLE.
type LockTable struct {
	Lock
	Tables []ObjectName
}

func (*Savepoint) statement() {}
func (*LockTable) statement() {}
