package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/cairn/cairn/column"
)

type driverConn struct {
	conn  *Conn
	owned *connector // if it serves this connection alone
}

var (
	_ driver.ConnBeginTx        = (*driverConn)(nil)
	_ driver.ConnPrepareContext = (*driverConn)(nil)
	_ driver.ExecerContext      = (*driverConn)(nil)
	_ driver.QueryerContext     = (*driverConn)(nil)
	_ driver.NamedValueChecker  = (*driverConn)(nil)
	_ driver.Pinger             = (*driverConn)(nil)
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
		return nil, fmt.Errorf("the isolation level %s is not supported", level)
	}
	// The levels below snapshot isolation get that, which is stronger.
	tx, err := c.conn.Begin(ctx, &TxOptions{ReadOnly: options.ReadOnly, Serializable: level == sql.LevelSerializable})
	if err != nil {
		return nil, err
	}
	return tx, nil
}

func (c *driverConn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *driverConn) PrepareContext(_ context.Context, text string) (driver.Stmt, error) {
	stmt, err := c.conn.Prepare(text)
	if err != nil {
		return nil, err
	}
	return driverStmt{stmt}, nil
}

func (c *driverConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.conn.parse(ctx, text, false)
	if err != nil {
		return nil, err
	}
	return driverStmt{stmt}.ExecContext(ctx, args)
}

func (c *driverConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.conn.parse(ctx, text, false)
	if err != nil {
		return nil, err
	}
	return driverStmt{stmt}.QueryContext(ctx, args)
}

type driverStmt struct{ stmt *Stmt }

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
	return &driverRows{rows: rows}, nil
}

func (s driverStmt) run(ctx context.Context, named []driver.NamedValue, mode resultMode) (*Rows, error) {
	args := arguments{values: make([]column.Value, len(named))}
	for i, arg := range named {
		if err := args.set(i, arg.Name, arg.Value); err != nil {
			return nil, err
		}
	}
	return s.stmt.run(ctx, args, mode)
}

var errNeedsContext = errors.New("use the method that takes a context")

// Exec and Query complete driver.Stmt. database/sql calls them only where the two above are missing.
func (driverStmt) Exec([]driver.Value) (driver.Result, error) { return nil, errNeedsContext }
func (driverStmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errNeedsContext }

type driverResult int64

func (r driverResult) RowsAffected() (int64, error) { return int64(r), nil }

func (driverResult) LastInsertId() (int64, error) {
	return 0, errors.New("LastInsertId is not supported; use INSERT ... RETURNING")
}
