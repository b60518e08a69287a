package plan

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
)

// A Statement is a bound SQL statement.
type Statement interface{ statement() }

// Query is a statement that runs within a transaction: first its Changes, then its plan.
type Query struct {
	// Changes alter the catalog. Reads see the tables as they were before, and writes as they are
	// after, so CREATE OR REPLACE TABLE AS is a change and an Insert.
	Changes []catalog.Change
	// Root may be absent.
	Root Node
	// Names are those of the result, one for each column of Root. A statement without has no result.
	Names []string
	// Export, if set, is the file that takes the result instead of the caller.
	Export *column.FileSpec
	// Lock, if set, is to be taken first.
	Lock *Lock
	// Namer has made all columns so far.
	Namer *expr.Namer
}

// Schema returns the names and types of the result.
func (q *Query) Schema() column.Schema {
	if len(q.Names) == 0 {
		return nil
	}
	schema := make(column.Schema, len(q.Names))
	for i, c := range q.Root.Columns() {
		schema[i] = column.Field{Name: q.Names[i], Type: c.Of}
	}
	return schema
}

type (
	// Explain shows the plan of a query; with Analyze it runs it and adds what each node did.
	Explain struct {
		Query   *Query
		Analyze bool
	}
	// Begin starts a transaction.
	Begin struct{ ReadOnly, Serializable, Immediate bool }
	// Commit commits the transaction.
	Commit struct{}
	// Rollback undoes the transaction.
	Rollback struct{}
	// Set changes a setting, whose name is in lower case. A NULL value resets it.
	Set struct {
		Name  string
		Value column.Value
	}
	// Checkpoint seals the tails; with Vacuum it also returns dead space to the file system.
	// With Erase it fails if deleted values remain.
	Checkpoint struct{ Vacuum, Erase bool }
)

func (*Query) statement()      {}
func (*Explain) statement()    {}
func (*Begin) statement()      {}
func (*Commit) statement()     {}
func (*Rollback) statement()   {}
func (*Set) statement()        {}
func (*Checkpoint) statement() {}
