package db

import (
	"context"
	"iter"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query"
)

// A Querier runs statements. It is a *DB, a *Conn or a *Tx.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (int64, error)
	Query(ctx context.Context, sql string, args ...any) (*Rows, error)
	Run(ctx context.Context, frame query.Frame) (*Rows, error)
	base() *scope
}

// A scope says where statements run, and has the methods that the three Queriers share.
type scope struct {
	db   *DB
	conn *Conn // nil for a new one each call
	tx   *Tx   // nil for whichever the connection has
}

func (s *scope) base() *scope { return s }

func tagsOf(q Querier) gostruct.Tags { return gostruct.Tags{DB: q.base().db.options.DBTags} }

// Exec runs one or more statements, and returns the number of rows that the last one changed.
// If one fails, a transaction that an earlier one began is rolled back.
//
// The arguments are the Go values of [column.ValueOf]. They fill the ? or $1 parameters of the
// statements in order or, as [database/sql.NamedArg], the $name parameters.
func (s *scope) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	stmt, err := s.parse(ctx, sql, false)
	if err != nil {
		return 0, err
	}
	return stmt.Exec(ctx, args...)
}

// Query is Exec, but returns the rows of the last statement.
func (s *scope) Query(ctx context.Context, sql string, args ...any) (*Rows, error) {
	stmt, err := s.parse(ctx, sql, false)
	if err != nil {
		return nil, err
	}
	return stmt.Query(ctx, args...)
}

// Run returns the rows of a frame.
func (s *scope) Run(ctx context.Context, frame query.Frame) (*Rows, error) {
	return s.runFrame(ctx, frame, nil)
}

// Script runs statements one by one, and yields the result of each. What has not been read of one is
// dropped when the next begins. An error is the last item; after a syntax error nothing has run.
func (c *Conn) Script(ctx context.Context, sql string) iter.Seq2[*Rows, error] {
	return func(yield func(*Rows, error) bool) {
		stmt, err := c.parse(ctx, sql, false)
		if err == nil {
			_, err = new(arguments).deal(stmt.statements)
		}
		for i := 0; err == nil && i < len(stmt.statements); i++ {
			var rows *Rows
			if rows, err = c.runOne(ctx, stmt.statements[i], returnRows); err == nil && !rows.yieldTo(yield) {
				return
			}
		}
		if err != nil {
			yield(nil, sqlstate.Ensure(err, sqlstate.ProtocolViolation))
		}
	}
}

func (r *Rows) yieldTo(yield func(*Rows, error) bool) bool {
	defer r.Close()
	return yield(r, nil)
}

// runOne runs a statement that has no parameters.
func (s *scope) runOne(ctx context.Context, st *statement, mode resultMode) (*Rows, error) {
	return s.connection().execute(ctx, s.tx, st, nil, mode)
}

// connection returns the scope's, or else one that has no TEMP tables and needs no closing.
func (s *scope) connection() *Conn {
	if s.conn != nil {
		return s.conn
	}
	conn := &Conn{options: &s.db.options}
	conn.scope = scope{db: s.db, conn: conn}
	return conn
}

// write runs a statement that is made anew for each attempt, from what the transaction sees.
func (s *scope) write(ctx context.Context, build builder) error {
	_, err := s.runOne(ctx, &statement{build: build}, discardRows)
	return err
}
