package bind

import (
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func savepoint(s *ast.Savepoint) *plan.Savepoint {
	return &plan.Savepoint{Name: fold(s.Name.Name), Release: s.Verb == ast.ReleaseSavepoint, Rollback: s.Verb == ast.RollbackToSavepoint}
}

// lockTablesOf adds the tables in the FROM of a query with FOR UPDATE to those that the statement locks.
func (b *binder) lockTablesOf(root plan.Node, clause *ast.Lock) {
	plan.Walk(root, func(node plan.Node) {
		switch node := node.(type) {
		case *plan.Reference:
			unsupported(clause, "FOR UPDATE over a named query of WITH")
		case *plan.Read:
			if node.Source != nil {
				return
			}
			if b.lock == nil {
				b.lock = new(plan.Lock)
			}
			b.lock.Tables, b.lock.NoWait = append(b.lock.Tables, node.Name), b.lock.NoWait || clause.NoWait
		}
	})
}
