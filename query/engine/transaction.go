package engine

import "github.com/cairn/cairn/query/internal/plan"

type (
	// Savepoint is a Control that sets the savepoint Name or, with Release or Rollback, ends it or returns to it.
	Savepoint = plan.Savepoint
	// Lock is a Control that locks Tables, and fails rather than wait with NoWait.
	Lock = plan.Lock
)

// Lock returns what the statement's FOR UPDATE asks for, or nil. The caller takes it before it runs the plan.
func (p *Plan) Lock() *Lock {
	if p.explain != nil && !p.explain.Analyze {
		return nil
	}
	return p.query.Lock
}
