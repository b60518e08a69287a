// Command cairn is the harness's worker for Cairn. A request's Via picks one of the Go interfaces.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

type server struct {
	worker.Driver
	store *db.DB
}

func main() { worker.Serve("cairn", new(server).handle) }

func (s *server) handle(ctx context.Context, request worker.Request) (result worker.Result, err error) {
	switch {
	case request.Op == worker.Open:
		return result, s.open(ctx, request.Path, request.Settings)
	case request.Op == worker.Close:
		return result, errors.Join(s.Close(), s.store.Close())
	case request.Op != worker.Drain && request.Op != worker.Fetch, request.Via == "", request.Via == worker.ViaDriver:
		return s.Handle(ctx, request)
	}
	rows, err := s.run(ctx, request)
	if err != nil {
		return result, err
	}
	defer rows.Close()
	for _, field := range rows.Schema() {
		result.Names, result.Types = append(result.Names, field.Name), append(result.Types, field.Type.String())
	}
	if request.Via == worker.ViaArrow {
		err = s.readArrow(ctx, rows, &result, request.Op == worker.Fetch)
	} else {
		err = result.ScanRows(rows, request.Op == worker.Fetch)
	}
	return result, err
}

func (s *server) run(ctx context.Context, request worker.Request) (*db.Rows, error) {
	switch request.Via {
	case worker.ViaSQL, worker.ViaArrow:
		return s.store.Query(ctx, request.SQL)
	case worker.ViaFrame:
		if build := frames[request.Job]; build != nil {
			return s.store.Run(ctx, build())
		}
		return s.store.Run(ctx, q.SQL(request.SQL))
	}
	return nil, fmt.Errorf("there is no interface %q", request.Via)
}

func (s *server) open(ctx context.Context, path string, settings worker.Settings) (err error) {
	options := db.Options{Threads: settings.Threads, Files: settings.Files}
	if settings.MemoryLimit != "" {
		if options.MemoryLimit, err = db.ParseSize(settings.MemoryLimit); err != nil {
			return err
		}
	}
	if s.store, err = db.Open(path, &options); err != nil {
		return err
	}
	return s.Use(ctx, sql.OpenDB(s.store.Connector()))
}
