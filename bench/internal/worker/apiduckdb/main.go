//go:build cgo

// Command apiduckdb is DuckDB's worker for the api suite. It appends with DuckDB's Appender, and
// reads through its database/sql driver.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/bench/internal/worker/apijobs"
)

type engine struct{ events []apijobs.Event }

func main() { apijobs.Main("duckdb", new(engine)) }

func (*engine) Open(path string, settings worker.Settings) (*sql.DB, error) {
	return sql.Open("duckdb", worker.DuckDBName(path, settings))
}

func (*engine) Close() error { return nil }

func (e *engine) Prepare(events []apijobs.Event) { e.events = events }

func (e *engine) Run(ctx context.Context, conn *sql.Conn, job string) (worker.Result, error) {
	if !strings.HasPrefix(job, "append") {
		return apijobs.Scan(ctx, conn)
	}
	return worker.Result{}, conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", "events")
		if err != nil {
			return err
		}
		for i := 0; i < len(e.events) && err == nil; i++ {
			event := &e.events[i]
			err = appender.AppendRow(event.ID, event.TS, event.Route, event.MS)
		}
		return errors.Join(err, appender.Close())
	})
}
