package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// A session is a connection to a database that the command has opened, or that another process serves.
type session struct {
	// conn is to the database itself or, for one that is served, to an empty one through which results are read.
	conn   *db.Conn
	remote *pgwire.Client
}

// connect is open, but goes through the socket of a database that is in use.
func (a *app) connect(ctx context.Context, path string, mode openMode, work func(session) error) error {
	opened := false
	inUse := a.open(path, mode, func(store *db.DB) error {
		conn := store.Conn()
		defer conn.Close()
		opened = true
		return work(session{conn: conn})
	})
	if opened || !errors.Is(inUse, db.ErrInUse) {
		return inUse
	}
	readOnly := a.readOnly
	a.readOnly = false // the database in memory cannot be
	return a.open(db.InMemory, mayCreate, func(store *db.DB) error {
		conn := store.Conn()
		defer conn.Close()
		remote, err := pgwire.Dial(ctx, path, conn, readOnly || mode == onlyRead)
		if db.SQLState(err) == "53300" {
			return fmt.Errorf("%s is in use and served, but %w", path, err)
		} else if err != nil {
			return inUse
		}
		defer remote.Close()
		return work(session{conn, remote})
	})
}

// withSession connects for work, which Ctrl-C cancels.
func (a *app) withSession(ctx context.Context, path string, mode openMode, work func(context.Context, session) error) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	return a.connect(ctx, path, mode, func(s session) error { return work(ctx, s) })
}

func (s session) inTransaction() bool {
	if s.remote != nil {
		return s.remote.InTransaction()
	}
	return s.conn.InTransaction()
}

// findTable fails if there is none, with an error that quotes none of our SQL.
func (s session) findTable(ctx context.Context, table string) error {
	if s.remote == nil {
		_, err := db.SchemaOf(ctx, s.conn, query.Table(table))
		return err
	}
	err := s.remote.Script(ctx, "DESCRIBE "+engine.QuoteName(table), func(query.Frame) error { return nil })
	if db.SQLState(err) == "42P01" {
		return fmt.Errorf("there is no table %q", table)
	}
	return err
}

// script hands use the result of each statement.
func (s session) script(ctx context.Context, sql string, use func(*db.Rows) error) error {
	if s.remote != nil {
		return s.remote.Script(ctx, sql, func(frame query.Frame) error {
			rows, err := s.conn.Run(ctx, frame)
			if err != nil {
				return err
			}
			defer rows.Close()
			return use(rows)
		})
	}
	for rows, err := range s.conn.Script(ctx, sql) {
		if err == nil {
			err = use(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func collect[T any](ctx context.Context, s session, sql string) (all []T, err error) {
	err = s.script(ctx, sql, func(rows *db.Rows) (err error) {
		all, err = db.ScanAll[T](rows)
		return err
	})
	return all, err
}
