// Command apicairn is Cairn's worker for the api suite.
package main

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/bench/internal/worker/apijobs"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

type eventColumns struct {
	ID    []int64
	TS    []time.Time
	Route []string
	MS    []float64
}

type engine struct {
	store   *db.DB
	events  []apijobs.Event
	columns eventColumns
}

func main() { apijobs.Main("cairn", new(engine)) }

func (e *engine) Open(path string, settings worker.Settings) (_ *sql.DB, err error) {
	options := db.Options{Threads: settings.Threads}
	if settings.MemoryLimit != "" {
		if options.MemoryLimit, err = db.ParseSize(settings.MemoryLimit); err != nil {
			return nil, err
		}
	}
	if e.store, err = db.Open(path, &options); err != nil {
		return nil, err
	}
	return sql.OpenDB(e.store.Connector()), nil
}

func (e *engine) Close() error { return e.store.Close() }

func (e *engine) Prepare(events []apijobs.Event) {
	var c eventColumns
	for _, event := range events {
		c = eventColumns{append(c.ID, event.ID), append(c.TS, event.TS), append(c.Route, event.Route), append(c.MS, event.MS)}
	}
	e.events, e.columns = events, c
}

func (e *engine) Run(ctx context.Context, conn *sql.Conn, job string) (none worker.Result, err error) {
	var digest apijobs.Digest
	switch job {
	case "append-rows":
		return none, e.store.Update(ctx, func(tx *db.Tx) error { return db.InsertSeq(ctx, tx, "events", slices.Values(e.events)) })
	case "append-slice":
		return none, db.Insert(ctx, e.store, "events", e.events)
	case "append-columns":
		return none, db.InsertColumns(ctx, e.store, "events", e.columns)
	case "read-structs":
		events, err := db.Collect[apijobs.Event](ctx, e.store, query.SQL(apijobs.Select))
		for i := range events {
			digest.Add(&events[i])
		}
		return digest.Result(), err
	case "read-columns":
		c, err := db.CollectColumns[eventColumns](ctx, e.store, query.SQL(apijobs.Select))
		for i := range c.ID {
			digest.Add(&apijobs.Event{ID: c.ID[i], TS: c.TS[i], Route: c.Route[i], MS: c.MS[i]})
		}
		return digest.Result(), err
	}
	return apijobs.Scan(ctx, conn)
}
