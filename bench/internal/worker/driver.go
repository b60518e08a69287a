package worker

import (
	"context"
	"database/sql"
	"errors"
)

// Main serves requests through a database/sql driver. dsn gives the driver's name for a database.
func Main(driver string, dsn func(path string, settings Settings) string) {
	var d Driver
	Serve(driver, func(ctx context.Context, request Request) (Result, error) {
		switch request.Op {
		case Open:
			pool, err := sql.Open(driver, dsn(request.Path, request.Settings))
			if err != nil {
				return Result{}, err
			}
			return Result{}, d.Use(ctx, pool)
		case Close:
			return Result{}, d.Close()
		}
		return d.Handle(ctx, request)
	})
}

// A Driver runs SQL through database/sql.
type Driver struct {
	pool *sql.DB
	conn *sql.Conn // one, since it owns the TEMP tables
}

// Use connects to a database.
func (d *Driver) Use(ctx context.Context, pool *sql.DB) (err error) {
	d.pool = pool
	d.conn, err = pool.Conn(ctx)
	return err
}

// Close undoes Use.
func (d *Driver) Close() error { return errors.Join(d.conn.Close(), d.pool.Close()) }

// Handle carries out a request that has SQL.
func (d *Driver) Handle(ctx context.Context, request Request) (Result, error) {
	switch request.Op {
	case Exec:
		_, err := d.conn.ExecContext(ctx, request.SQL)
		return Result{}, err
	case Repeat:
		return repeat(ctx, d.pool, request)
	}
	return Read(ctx, d.conn, request.SQL, request.Op == Fetch)
}
