package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
)

type driverConn struct {
	conn *Conn
	// tx is the transaction of BeginTx, until database/sql ends it. If SQL text ends it sooner, later
	// statements must fail rather than commit by themselves.
	tx    *Tx
	owned *connector // if it serves this connection alone
}

var (
	_ driver.ConnBeginTx        = (*driverConn)(nil)
	_ driver.ConnPrepareContext = (*driverConn)(nil)
	_ driver.ExecerContext      = (*driverConn)(nil)
	_ driver.QueryerContext     = (*driverConn)(nil)
	_ driver.NamedValueChecker  = (*driverConn)(nil)
	_ driver.Pinger             = (*driverConn)(nil)
	_ driver.SessionResetter    = (*driverConn)(nil)
	_ driver.Validator          = (*driverConn)(nil)
	_ driver.StmtExecContext    = driverStmt{}
	_ driver.StmtQueryContext   = driverStmt{}
)

func (c *driverConn) Close() error {
	err := c.conn.Close()
	if c.owned != nil {
		err = errors.Join(err, c.owned.Close())
	}
	return err
}

// IsValid is called as the connection returns to the pool. A transaction that SQL text left open would take in
// the writes of the next user, and never commit them.
func (c *driverConn) IsValid() bool { return c.conn.abandon() }

// ResetSession keeps the settings and the TEMP tables.
func (c *driverConn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

// Native returns the connection beneath one of database/sql, with whatever transaction that has open. It takes the argument
// of [sql.Conn.Raw]'s function, and is valid within that. Do not close it.
func Native(raw any) (*Conn, error) {
	if c, ok := raw.(*driverConn); ok {
		return c.conn, nil
	}
	return nil, sqlstate.InvalidParameterValue.Errorf("a %T is not a connection of Cairn's driver", raw)
}

// CheckNamedValue lets every Go type through to column.ValueOf.
func (*driverConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *driverConn) Ping(ctx context.Context) error {
	_, err := c.conn.Exec(ctx, "SELECT 1")
	return err
}

func (c *driverConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *driverConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	level := sql.IsolationLevel(options.Isolation)
	if level > sql.LevelSerializable {
		return nil, sqlstate.FeatureNotSupported.Errorf("the isolation level %s is not supported", level)
	}
	// The levels below snapshot isolation get that, which is stronger.
	tx, err := c.conn.Begin(ctx, &TxOptions{ReadOnly: options.ReadOnly, Serializable: level == sql.LevelSerializable})
	if err != nil {
		return nil, err
	}
	c.tx = tx
	return driverTx{c, tx}, nil
}

type driverTx struct {
	conn *driverConn
	tx   *Tx
}

func (t driverTx) Commit() error {
	t.conn.tx = nil
	return t.tx.Commit()
}

func (t driverTx) Rollback() error {
	t.conn.tx = nil
	return t.tx.Rollback()
}

func (c *driverConn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *driverConn) PrepareContext(_ context.Context, text string) (driver.Stmt, error) {
	stmt, err := c.conn.Prepare(text)
	if err != nil {
		return nil, err
	}
	return driverStmt{c, stmt}, nil
}

func (c *driverConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.conn.parse(ctx, text, false)
	if err != nil {
		return nil, err
	}
	return driverStmt{c, stmt}.ExecContext(ctx, args)
}

func (c *driverConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.conn.parse(ctx, text, false)
	if err != nil {
		return nil, err
	}
	return driverStmt{c, stmt}.QueryContext(ctx, args)
}

type driverStmt struct {
	conn *driverConn
	stmt *Stmt
}

func (driverStmt) Close() error { return nil }

// NumInput leaves the count to be checked with the names.
func (driverStmt) NumInput() int { return -1 }

func (s driverStmt) ExecContext(ctx context.Context, named []driver.NamedValue) (driver.Result, error) {
	rows, err := s.run(ctx, named, discardRows)
	if err != nil {
		return nil, err
	}
	return driverResult(rows.changed), nil
}

func (s driverStmt) QueryContext(ctx context.Context, named []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.run(ctx, named, returnRows)
	if err != nil {
		return nil, err
	}
	result := &driverRows{rows: rows, postgres: s.conn.conn.postgres.Load()}
	if result.postgres {
		result.boxers = postgresBoxers(rows.schema, s.conn.conn.Zone())
	}
	return result, nil
}

func (s driverStmt) run(ctx context.Context, named []driver.NamedValue, mode resultMode) (*Rows, error) {
	args := arguments{values: make([]column.Value, len(named))}
	for i, arg := range named {
		if err := args.set(i, arg.Name, arg.Value); err != nil {
			return nil, err
		}
	}
	stmt := s.stmt
	if tx := s.conn.tx; tx != nil {
		stmt = stmt.On(tx)
	}
	rows, err := stmt.run(ctx, args, mode)
	if stater, ok := errors.AsType[sqlstate.Stater](err); ok && s.conn.conn.postgres.Load() {
		err = &postgresError{Code: stater.SQLState(), Message: err.Error(), cause: err}
	}
	return rows, err
}

func (s driverStmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(args))
}

func (s driverStmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(args))
}

func positional(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

type driverResult int64

func (r driverResult) RowsAffected() (int64, error) { return int64(r), nil }

func (driverResult) LastInsertId() (int64, error) {
	return 0, sqlstate.FeatureNotSupported.New("LastInsertId is not supported; use INSERT ... RETURNING")
}
