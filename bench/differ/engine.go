//go:build cgo

package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/cairn/cairn/internal/sqlgen"
)

// patience is how long a statement may take.
const patience = time.Minute

// An engine is two connections to Cairn or DuckDB, so that a transaction can span statements.
type engine struct {
	pool        *sql.DB
	conn, aside *sql.Conn
}

func connect(driver, dsn string) (engine, error) {
	pool, err := sql.Open(driver, dsn)
	if err != nil {
		return engine{}, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return engine{}, errors.Join(err, pool.Close())
	}
	aside, err := pool.Conn(context.Background())
	if err != nil {
		return engine{}, errors.Join(err, conn.Close(), pool.Close())
	}
	return engine{pool, conn, aside}, nil
}

func (e engine) close() {
	_ = e.conn.Close()
	_ = e.aside.Close()
	_ = e.pool.Close()
}

func (e engine) Exec(statement string) (int64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := e.conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (e engine) ExecAside(statement string) error {
	_, err := engine{conn: e.aside}.Exec(statement)
	return err
}

// Rows returns a statement's rows as text, with sqlgen.Null for NULL.
func (e engine) Rows(query string) (all [][]string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := e.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	names, err := result.Columns()
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for err == nil && result.Next() {
		err = result.Scan(targets...)
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
			if !cell.Valid {
				row[i] = sqlgen.Null
			}
		}
		all = append(all, row)
	}
	return all, errors.Join(err, result.Err())
}
