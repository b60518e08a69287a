package db

import (
	"context"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
)

// A Stmt is SQL that is run many times. It keeps its plans, and makes new ones when the schema, the
// settings or the arguments' types change. It is safe for concurrent use, and needs no closing.
type Stmt struct {
	scope      *scope
	statements []*statement
}

// Prepare parses one or more statements. Unknown names are found when they run.
func (s *scope) Prepare(sql string) (*Stmt, error) { return s.parse(context.Background(), sql, true) }

func (s *scope) parse(ctx context.Context, sql string, prepared bool) (*Stmt, error) {
	parsed, err := engine.ParseDialect(ctx, sql, prepared, s.conn != nil && s.conn.postgres.Load())
	if err != nil {
		if s.conn != nil {
			s.conn.transaction().noteFailure(err)
		}
		return nil, err
	}
	stmt := &Stmt{scope: s, statements: make([]*statement, len(parsed))}
	for i := range parsed {
		stmt.statements[i] = &statement{Statement: parsed[i]}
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

var errNeedsConn = sqlstate.FeatureNotSupported.New("a setting, a TEMP table or an open transaction would end with this call: use a Conn to keep it")

// run executes the statements in order on one connection, and returns the rows of the last.
func (s *Stmt) run(ctx context.Context, args arguments, mode resultMode) (rows *Rows, err error) {
	params, err := args.deal(s.statements)
	if err != nil || len(s.statements) == 0 {
		return new(Rows), sqlstate.Ensure(err, sqlstate.ProtocolViolation)
	}
	last, conn := len(s.statements)-1, s.scope.connection()
	if s.scope.conn == nil {
		if s.statements[last].NeedsConnection() {
			return nil, errNeedsConn
		}
		if last > 0 {
			conn.owner = conn.db.store.NewOwner()
			defer conn.Close()
		}
	}
	var begun *Tx // by these statements
	defer func() {
		// Left open, it would take in the connection's later writes, and never commit them.
		if err != nil && begun != nil {
			_ = begun.Rollback() // it may have ended
		}
	}()
	for i, st := range s.statements[:last] {
		if _, err := conn.execute(ctx, s.scope.tx, st, params[i], discardRows); err != nil {
			return nil, err
		}
		if st.Begins() {
			begun = conn.transaction()
		}
	}
	if last == 0 && mode == returnRows {
		if rows, err := conn.lookUp(ctx, s.scope.tx, s.statements[0], params[0]); rows != nil || err != nil {
			return rows, stated(err)
		}
	}
	rows, err = conn.execute(ctx, s.scope.tx, s.statements[last], params[last], mode)
	if err == nil && s.scope.conn == nil && conn.current != nil {
		return nil, errNeedsConn
	}
	return rows, err
}
