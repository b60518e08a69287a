// Command native is the harness's worker for all of Cairn's Go interfaces. A request's Via picks one.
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

// frames are the jobs of the interfaces suite, by name.
var frames = map[string]q.Frame{
	"point": q.Table("w").Filter(q.Col("id").Eq(777)).Select(q.Cols("num", "name", "dbl")...),
	"group": q.Table("w").GroupBy(q.Col("tag")).Agg(q.Count(), q.Col("dbl").Avg()),
	"join":  q.Table("w").Join(q.Table("d"), q.On("fk", "k")).GroupBy(q.Col("region")).Agg(q.Col("num").Max()),
	"rows":  q.Table("w").Filter(q.Col("tiny").Le(5)).Select(q.Cols("id", "num", "name", "dbl")...),
}

type server struct {
	store *db.DB
	pool  *sql.DB
	conn  *sql.Conn
}

func main() { worker.Serve("native", new(server).handle) }

func (s *server) handle(ctx context.Context, request worker.Request) (result worker.Result, err error) {
	switch request.Op {
	case worker.Open:
		return result, s.open(ctx, request.Path, request.Settings)
	case worker.Close:
		return result, errors.Join(s.conn.Close(), s.pool.Close(), s.store.Close())
	}
	var rows *db.Rows
	keep := request.Op == worker.Fetch
	switch request.Via {
	case "driver":
		return worker.Read(ctx, s.conn, request.SQL, keep)
	case "sql", "arrow":
		rows, err = s.store.Query(ctx, request.SQL)
	case "frame":
		rows, err = s.store.Run(ctx, frames[request.Job])
	default:
		err = fmt.Errorf("there is no interface %q", request.Via)
	}
	if err != nil {
		return result, err
	}
	defer rows.Close()
	for _, field := range rows.Schema() {
		result.Names, result.Types = append(result.Names, field.Name), append(result.Types, field.Type.String())
	}
	var cursor worker.Cursor = rows
	if request.Via == "arrow" {
		reader := rows.Arrow(nil)
		defer reader.Release()
		cursor = &arrowCursor{RecordReader: reader}
	}
	err = result.ScanRows(cursor, keep)
	return result, err
}

func (s *server) open(ctx context.Context, path string, settings worker.Settings) (err error) {
	options := db.Options{Threads: settings.Threads}
	if settings.MemoryLimit != "" {
		if options.MemoryLimit, err = db.ParseSize(settings.MemoryLimit); err != nil {
			return err
		}
	}
	if s.store, err = db.Open(path, &options); err != nil {
		return err
	}
	s.pool = sql.OpenDB(s.store.Connector())
	s.conn, err = s.pool.Conn(ctx)
	return err
}
