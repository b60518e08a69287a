package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

// shell runs statements as they are typed. Ctrl-C drops what has been typed, or cancels what is running.
func (a *app) shell(ctx context.Context, store *db.DB, format outputFormat) error {
	conn := store.Conn()
	defer conn.Close()
	e := newEditor(conn.InTransaction, func() []string {
		names, _ := db.Collect[string](ctx, conn, query.SQL(namesQuery)) // on an error there is nothing to offer
		return names
	})
	a.note("End statements with a semicolon. Tab completes names; Ctrl-D leaves.")
	for {
		script, err := e.readStatements()
		if errors.Is(err, io.EOF) {
			if conn.InTransaction() {
				a.printError(errUncommitted)
			}
			return nil
		}
		if err != nil {
			return err
		}
		if strings.TrimSpace(script) == "" {
			continue
		}
		running, stop := interruptible(ctx)
		start := time.Now()
		if err := a.runScript(running, conn, script, format); err != nil {
			a.printError(err)
		} else {
			a.note("%s", time.Since(start).Round(10*time.Microsecond))
		}
		stop()
	}
}

const namesQuery = "SELECT table_name FROM information_schema.tables UNION SELECT column_name FROM information_schema.columns"
