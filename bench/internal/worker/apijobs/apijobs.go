// Package apijobs is what the two workers of the api suite share: the rows, and the jobs that go
// through database/sql.
package apijobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
)

// The statements of the suite.
const (
	Create = "CREATE TABLE events (id BIGINT NOT NULL, ts TIMESTAMP NOT NULL, route VARCHAR NOT NULL, ms DOUBLE NOT NULL)"
	Select = "SELECT id, ts, route, ms FROM events"
)

// An Event is a row of the table.
type Event struct {
	ID    int64
	TS    time.Time
	Route string
	MS    float64
}

// Events returns the same rows in every process.
func Events(rows int) []Event {
	random, moment := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	routes := make([]string, 1000)
	for i := range routes {
		routes[i] = fmt.Sprintf("/api/v1/items/%d", i)
	}
	events := make([]Event, rows)
	for i := range events {
		moment = moment.Add(time.Duration(random.IntN(5000)) * time.Microsecond)
		events[i] = Event{int64(i), moment, routes[random.IntN(len(routes))], float64(random.IntN(100_000)) / 100}
	}
	return events
}

// A Digest sums up rows in any order, cheaply enough to be timed with the reading of them.
type Digest uint64

// Add counts a row.
func (d *Digest) Add(e *Event) {
	route := uint64(len(e.Route))<<8 | uint64(e.Route[len(e.Route)-1])
	*d += Digest((2*uint64(e.ID) + 1) * (uint64(e.TS.UnixMicro()) ^ route<<48 ^ uint64(e.MS*1024)))
}

// Result is the digest as a worker's answer.
func (d Digest) Result() worker.Result {
	return worker.Result{Rows: [][]worker.Cell{{{Text: fmt.Sprint(d)}}}}
}

// Scan reads the table through database/sql.
func Scan(ctx context.Context, conn *sql.Conn) (worker.Result, error) {
	rows, err := conn.QueryContext(ctx, Select)
	if err != nil {
		return worker.Result{}, err
	}
	defer rows.Close()
	var e Event
	var digest Digest
	for rows.Next() {
		if err := rows.Scan(&e.ID, &e.TS, &e.Route, &e.MS); err != nil {
			return worker.Result{}, err
		}
		digest.Add(&e)
	}
	return digest.Result(), rows.Err()
}

// An Engine is a worker's own part.
type Engine interface {
	Open(path string, settings worker.Settings) (*sql.DB, error)
	// Prepare is given the rows that the jobs are to append.
	Prepare(events []Event)
	Run(ctx context.Context, conn *sql.Conn, job string) (worker.Result, error)
	Close() error
}

// Main serves the harness. A request that has Rows makes them; one that has a Job runs it.
func Main(name string, engine Engine) {
	var pool *sql.DB
	var conn *sql.Conn
	worker.Serve(name, func(ctx context.Context, request worker.Request) (result worker.Result, err error) {
		switch {
		case request.Op == worker.Open:
			if pool, err = engine.Open(request.Path, request.Settings); err == nil {
				conn, err = pool.Conn(ctx)
			}
		case request.Op == worker.Close:
			err = errors.Join(conn.Close(), pool.Close(), engine.Close())
		case request.Rows > 0:
			engine.Prepare(Events(request.Rows))
		case request.Job != "":
			return engine.Run(ctx, conn, request.Job)
		default:
			return worker.Read(ctx, conn, request.SQL, request.Op == worker.Fetch)
		}
		return result, err
	})
}
