package db

import (
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/parse"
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

// Exec runs one or more statements, and returns the number of rows that the last one changed.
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
	node, err := frame.Syntax()
	if err != nil {
		return nil, err
	}
	return s.runOne(ctx, newStatement(parse.Statement{Node: node}, false), returnRows)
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
			yield(nil, err)
		}
	}
}

func (r *Rows) yieldTo(yield func(*Rows, error) bool) bool {
	defer r.Close()
	return yield(r, nil)
}

// A Stmt is SQL that is run many times. It keeps its plans, and makes new ones when the schema, the
// settings or the arguments' types change. It is safe for concurrent use, and needs no closing.
type Stmt struct {
	scope      *scope
	statements []*statement
}

// Prepare parses one or more statements. Unknown names are found when they run.
func (s *scope) Prepare(sql string) (*Stmt, error) { return s.parse(context.Background(), sql, true) }

func (s *scope) parse(ctx context.Context, sql string, keepPlans bool) (*Stmt, error) {
	parsed, err := parse.ScriptUntil(ctx, sql)
	if err != nil {
		return nil, err
	}
	stmt := &Stmt{scope: s, statements: make([]*statement, len(parsed))}
	for i := range parsed {
		stmt.statements[i] = newStatement(parsed[i], keepPlans)
	}
	return stmt, nil
}

// On returns the same statement, with the same plans, for another connection or transaction.
func (s *Stmt) On(q Querier) *Stmt { return &Stmt{scope: q.base(), statements: s.statements} }

// Exec is like [DB.Exec].
func (s *Stmt) Exec(ctx context.Context, args ...any) (int64, error) {
	rows, err := s.runWith(ctx, args, discardRows)
	if err != nil {
		return 0, err
	}
	return rows.changed, nil
}

// Query is like [DB.Query].
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	return s.runWith(ctx, args, returnRows)
}

func (s *Stmt) runWith(ctx context.Context, given []any, mode resultMode) (*Rows, error) {
	args, err := argumentsOf(given)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, args, mode)
}

var errNeedsConn = errors.New("a setting, a TEMP table or an open transaction would end with this call: use a Conn to keep it")

func (s *Stmt) run(ctx context.Context, args arguments, mode resultMode) (rows *Rows, err error) {
	params, err := args.deal(s.statements)
	if err != nil || len(s.statements) == 0 {
		return new(Rows), err
	}
	last, conn := len(s.statements)-1, s.scope.conn
	if conn == nil {
		if setsState(s.statements[last].Node) {
			return nil, errNeedsConn
		}
		conn = &Conn{options: &s.scope.db.options}
		conn.scope = scope{db: s.scope.db, conn: conn}
		if last > 0 {
			conn.owner = conn.db.store.NewOwner()
			defer conn.Close()
		}
	}
	for i, st := range s.statements[:last] {
		if _, err := conn.execute(ctx, s.scope.tx, st, params[i], discardRows); err != nil {
			return nil, err
		}
	}
	if last == 0 && mode == returnRows {
		if rows, err := conn.lookUp(ctx, s.scope.tx, s.statements[0], params[0]); rows != nil || err != nil {
			return rows, err
		}
	}
	rows, err = conn.execute(ctx, s.scope.tx, s.statements[last], params[last], mode)
	if err == nil && s.scope.conn == nil && conn.current != nil {
		return nil, errNeedsConn
	}
	if err == nil {
		rows.threads = conn.options.Threads
	}
	return rows, err
}

// setsState reports whether a statement's only effect is on its connection.
func setsState(node ast.Statement) bool {
	switch node := node.(type) {
	case *ast.Set, *ast.Begin:
		return true
	case *ast.CreateTable:
		return node.Temporary
	case *ast.CreateView:
		return node.Temporary
	}
	return false
}

func (s *scope) runOne(ctx context.Context, st *statement, mode resultMode) (*Rows, error) {
	return (&Stmt{scope: s, statements: []*statement{st}}).run(ctx, arguments{}, mode)
}

// write runs a statement that is made anew for each attempt, from what the transaction sees.
func (s *scope) write(ctx context.Context, build builder) error {
	_, err := s.runOne(ctx, &statement{kind: writes, build: build}, discardRows)
	return err
}
