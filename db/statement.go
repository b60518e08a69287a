package db

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// A statement is one of the engine's, or a way to build one, with what a job needs to know beside it.
type statement struct {
	*engine.Statement
	// build, if set, stands in for Statement. It makes a write anew for each attempt, from what the transaction sees.
	build builder
	// act, if set, is all that the job does.
	act func(*job) error
	// label, unless empty, is shown in the place of the text.
	label string
	// expires marks the expiry of rows.
	expires bool
	// consume, if set, reads the rows of RETURNING while an error can still undo the write.
	consume func(*Rows) error
	// transfer is set for an import or export that the program asked for itself.
	transfer *transfer
	// describes says that it is only to be bound.
	describes bool
	// spendsInput says that its rows come from a reader that cannot start again.
	spendsInput bool
	// fewRows says that the results so far had at most one batch; manyRows that one had more.
	fewRows, manyRows atomic.Bool
}

type builder func(j *job, catalog catalog.Catalog) (*engine.Statement, error)

func (s *statement) effect() engine.Effect {
	if s.build != nil {
		return engine.Writes
	}
	return s.Effect()
}

// maxShownBytes is how much of a statement's text the log and cairn_activity give.
const maxShownBytes = 2000

// text returns the start of the SQL or, in brackets, what kind of call the statement stands for.
func (s *statement) text() string {
	switch {
	case s.label != "":
		return s.label
	case s.transfer != nil && s.transfer.importing:
		return "(import)"
	case s.transfer != nil:
		return "(export)"
	case s.build != nil:
		return "(write from Go)"
	case len(s.Text()) > maxShownBytes:
		return strings.ToValidUTF8(s.Text()[:maxShownBytes], "") + "..."
	}
	return cmp.Or(strings.ToValidUTF8(s.Text(), "\uFFFD"), "(frame)")
}

// runFrame runs a frame's query, or the statement that derive makes of it.
func (s *scope) runFrame(ctx context.Context, frame query.Frame, derive func(*engine.Statement) *engine.Statement) (*Rows, error) {
	st, err := frame.Statement()
	if err != nil {
		return nil, sqlstate.Ensure(err, sqlstate.RuleViolation)
	}
	if derive != nil {
		st = derive(st)
	}
	return s.runOne(ctx, &statement{Statement: st}, returnRows)
}
