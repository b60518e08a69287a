package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/cairn/cairn/db"
)

// runThreads groups with more threads than the memory limit has room for.
func runThreads(ctx context.Context, s *setup) error {
	const threads = 32
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads)) // as on a machine with that many cores
	rows := s.scaled(8_000_000)
	load := fmt.Sprintf(`CREATE TABLE t AS SELECT i, hash(i %% %[2]d) AS k, md5((i %% %[2]d)::VARCHAR) AS s FROM range(%[1]d) r(i)`, rows, rows/2)
	return s.usingTight(ctx, threads, "", func(store *db.DB) error {
		s.logf("load")
		faults := s.withinBound(func() error { return statement("load", load).run(ctx, store) })
		for _, q := range []struct{ name, sql string }{
			{"numbers", "SELECT k, count(*), sum(i) FROM t GROUP BY k"},
			{"text", "SELECT s, count(*), sum(i) FROM t GROUP BY s"},
			{"states that grow", "SELECT s, max(s || i), median(i) FROM t GROUP BY s"},
		} {
			if !s.wants(q.name) {
				continue
			}
			s.logf("group: %s", q.name)
			faults = errors.Join(faults, s.withinBound(func() error { return wantCount(ctx, store, rows/2, q.sql) }))
		}
		return faults
	})
}

func wantCount(ctx context.Context, on db.Querier, want int, sql string) error {
	got, err := countRows(ctx, on, sql)
	if err == nil && got != want {
		err = fmt.Errorf("got %d rows, want %d, from %s", got, want, sql)
	}
	return err
}
